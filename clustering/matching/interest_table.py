"""Holds interests as arrays, in which form they are compared with items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags, totals
from clustering.interests.interest import Interest
from clustering.matching.kinds import Words, shipped_kinds
from clustering.matching.platforms import platform_tag, platforms_in
from clustering.matching.regions import REGION_WORDS, Regions, regions_in
from clustering.matching.tags import category_tag, word_tag
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.taxonomy import lineage
from clustering.text.terms.avoided import avoided_key

# An interest has the tags of so many of its likeliest kinds,
_KINDS = 8
# and of so many markets.
_MARKETS = 12

# Both layouts are stored in tastes, so a change to either needs a migration.
INTEREST_ROW = np.dtype(
    [
        ("vector", "i1", DIMENSIONS),  # All zeros if the interest has none.
        ("weight", "<f4"),
        ("shopping_share", "<f2"),
        ("is_passing", "?"),
        ("unsold", "<f2"),  # The chance that it is reading for which nobody advertises.
        ("certainty", "<f2"),  # The chance of its likeliest market.
        ("travel", "<f2"),  # The chance that it is about a trip, a stay or an outing.
        ("regions", "<u8", REGION_WORDS),  # Those that its keywords name.
    ]
)
TAG_ROW = np.dtype(
    [
        ("tag", "<i8"),
        ("interest", "<u2"),
        ("weight", "<f2"),  # As a main word, or a category's, kind's, market's or platform's.
        ("keyword", "<f2"),  # The weight of the best keyword of which it is a word.
        ("part", "<f2"),  # Likewise, but each keyword's weight is split among its words.
        ("name", "<f2"),  # Its share of the first keyword's words.
        ("is_avoided", "?"),
    ]
)

_Columns = dict[str, Mapping[int, float]]
"""For some columns of `TAG_ROW`, one interest's values by tag. Those that it lacks are 0."""


class InterestTable(NamedTuple):
    """Some interests: a row for each, and a row for each of their tags."""

    rows: NDArray[np.void]
    tags: NDArray[np.void]
    """They are sorted by tag."""

    @classmethod
    def of(cls, interests: Sequence[Interest]) -> Self:
        rows = np.array(list(map(_row, interests)), INTEREST_ROW)
        words = list(map(words_of, interests))
        weights = [{word_tag(stem): own for stem, own in each.weights.items()} for each in words]
        if known := np.flatnonzero(rows["vector"].any(axis=1)).tolist():
            own = [words[number] for number in known]
            found = shipped_kinds().classify(
                rows["vector"][known], own, kinds=_KINDS, markets=_MARKETS
            )
            for number, each in zip(known, found, strict=True):
                weights[number] |= each.kinds | each.markets | each.departments
            rows["unsold"][known] = [each.unsold for each in found]
            rows["certainty"][known] = [max(each.markets.values()) for each in found]
            rows["travel"][known] = [each.travel for each in found]
        return cls(rows, _tag_rows(list(map(_tag_columns, interests, weights))))

    @classmethod
    def from_bytes(cls, rows: bytes, tags: bytes) -> Self:
        return cls(np.frombuffer(rows, INTEREST_ROW), np.frombuffer(tags, TAG_ROW))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """Return one table with the interests of all these, of which there must be one."""
        tags = np.concatenate([each.tags for each in tables])
        firsts = totals(np.array([len(each.rows) for each in tables]))[:-1].astype(np.uint16)
        tags["interest"] += firsts.repeat([len(each.tags) for each in tables])
        order = tags["tag"].argsort(kind="stable")
        return cls(np.concatenate([each.rows for each in tables]), tags.take(order))

    def only(self, is_kept: Flags) -> Self:
        """Return the table of some of the interests."""
        tags = self.tags[is_kept[self.tags["interest"]]]
        tags["interest"] = (is_kept.cumsum() - 1)[tags["interest"]]
        return type(self)(self.rows[is_kept], tags)

    def single(self, position: int) -> Self:
        """Return the table of the one interest at this position."""
        return self.only(np.arange(len(self.rows)) == position)


def words_of(interest: Interest) -> Words:
    """Return an interest's main words."""
    return Words(interest.words, _name(interest))


def _row(interest: Interest) -> tuple[object, ...]:
    """Return an interest's values for `INTEREST_ROW`, with zeros where its kinds will tell."""
    known = interest.vector or 0, interest.weight, interest.shopping_share, interest.is_passing
    return *known, 0, 0, 0, _regions(interest)


def _regions(interest: Interest) -> Regions:
    return regions_in({stem for each in interest.matching_keywords for stem in each.stems.split()})


def _name(interest: Interest) -> set[str]:
    """Return the stems of the first keyword's words."""
    return {stem for each in interest.matching_keywords[:1] for stem in each.stems.split()}


def _tag_columns(interest: Interest, known: Mapping[int, float]) -> _Columns:
    """Return an interest's values. `known` has the weights of its words, kinds and markets."""
    weights = defaultdict(float, known)
    for category in interest.categories:
        for tag in map(category_tag, lineage(category.id)):
            weights[tag] = max(weights[tag], category.weight)
    keywords: defaultdict[int, float] = defaultdict(float)
    parts: defaultdict[int, float] = defaultdict(float)
    for keyword in interest.matching_keywords:
        for tag in map(platform_tag, platforms_in(keyword.stems.split())):
            weights[tag] = max(weights[tag], keyword.weight)
        for tag in (own := list(map(word_tag, keyword.stems.split()))):
            keywords[tag] = max(keywords[tag], keyword.weight)
            parts[tag] = max(parts[tag], keyword.weight / len(own))
    # Such a word meets an advertiser's keyword like "gluten-free".
    keywords.update((word_tag(avoided_key(stem)), 1) for stem in interest.avoided)
    name = _name(interest)
    return {
        "weight": weights,
        "keyword": keywords,
        "part": parts,
        "name": dict.fromkeys(map(word_tag, name), 1 / max(1, len(name))),
        "is_avoided": dict.fromkeys(map(word_tag, interest.avoided), True),
    }


def _tag_rows(interests: Sequence[_Columns]) -> NDArray[np.void]:
    """Return the sorted rows of the interests' tags. Filling whole columns is the quickest way."""
    tags = [list(set[int]().union(*columns.values())) for columns in interests]
    rows = np.zeros(sum(map(len, tags)), TAG_ROW)
    rows["tag"] = np.fromiter(chain.from_iterable(tags), np.int64, len(rows))
    rows["interest"] = np.repeat(np.arange(len(tags)), list(map(len, tags)))
    for name in interests[0] if interests else ():
        pairs = zip(interests, tags, strict=True)
        values = chain.from_iterable(map(each[name].get, own, repeat(0.0)) for each, own in pairs)
        rows[name] = np.fromiter(values, float, len(rows))
    return rows.take(rows["tag"].argsort(kind="stable"))
