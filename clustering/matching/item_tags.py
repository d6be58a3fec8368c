"""Holds the tags of a catalog's items: their words, keywords and categories."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache, partial
from math import hypot
from typing import NamedTuple

import numpy as np

from clustering.arrays import totals
from clustering.interests.interest import Keyword
from clustering.matching.kinds import Words
from clustering.matching.platforms import platform_tag, platforms_in, rivals_of
from clustering.matching.regions import REGION_WORDS, Regions, regions_in
from clustering.matching.tags import category_tag, word_tag
from clustering.text.analyser import Analyser
from clustering.text.rarity import RARE_ENOUGH

# Only the start of a description is read. The rest is mostly specifications and small print.
_DESCRIPTION_CHARS = 300
# A word that is no rarer than this ("price", "online") says nothing of an item's subject.
_GENERIC_RARITY = 200
# One that is this rare ("tent") counts in full as a keyword.
_TELLING_RARITY = 300
# In telling an item's kind, a word of its description counts this much of one of its title.
_DESCRIPTION_WEIGHT = 0.3

_TAG_ROW = np.dtype(
    [
        ("tag", "i8"),
        ("place", "u1"),
        ("weight", "f4"),  # The squares of a title's weights add up to 1 at most.
        ("rarity", "f4"),  # From 0 for a generic word to 1 for a rare one.
        ("phrase", "u2"),  # The number of the item's keyword that it is a word of.
        ("phrase_words", "u2"),
    ]
)
_MAX_PHRASES = 2**16


class Place(IntEnum):
    """Where an item has a tag."""

    TITLE = 0
    """The words of its keywords stand here too."""
    DESCRIPTION = 1
    KEYWORD = 2
    NEGATIVE_KEYWORD = 3
    CATEGORY = 4
    NEGATIVE_CATEGORY = 5
    PLATFORM = 6
    """Its title or keywords name this platform."""
    RIVAL_PLATFORM = 7
    """They name only others of this platform's field."""


class ItemText(NamedTuple):
    """All that matching reads of an item."""

    title: str
    description: str = ""
    keywords: Sequence[str] = ()
    negative_keywords: Sequence[str] = ()
    categories: Sequence[str] = ()
    """Ids of the taxonomy. Each stands for those below it too."""
    negative_categories: Sequence[str] = ()
    is_exact: bool = False
    """If so, only words speak for it."""
    min_strength: float = 0

    @property
    def gist(self) -> str:
        """The text that its vector is made from."""
        return ", ".join(filter(None, [*self.keywords, self.title, self.description]))


_Row = tuple[int, Place, float, float, int, int]
# Such a function gives a text's stems with their rarities, once for each language that it may be.
Stems = Callable[[str], list[dict[str, int]]]


class ItemTags:
    """The tags of all items, item by item.

    Items go through the pages' own analyser, so that words match and mere letters do not.
    """

    def __init__(self, items: Sequence[ItemText], stems: Stems) -> None:
        by_item = [np.array(list(_rows(item, stems)), _TAG_ROW) for item in items]
        self.rows = np.concatenate([np.empty(0, _TAG_ROW), *by_item])
        self.starts = totals(np.array(list(map(len, by_item)), dtype=int))
        """An item's rows reach from its start to the next item's."""
        self.title_words = np.array([max(map(len, stems(e.title)), default=0) for e in items])
        regions = [regions_in(_rarities([item.title, *item.keywords], stems)) for item in items]
        self.regions: Regions = np.array(regions, np.uint64).reshape(-1, REGION_WORDS)
        """The regions that each item's title and keywords name."""

    def keywords_in(self, item: int, keywords: Sequence[Keyword]) -> list[str]:
        """Return the keywords that an item's text has whole, or that its own keywords share in."""
        wanted = [set(map(word_tag, keyword.stems.split())) for keyword in keywords]
        rows = self.rows[self.starts[item] : self.starts[item + 1]]
        in_text, phrases = set(), defaultdict(set)
        for tag, place, _, _, phrase, _ in rows.tolist():
            if place <= Place.DESCRIPTION:
                in_text.add(tag)
            elif place == Place.KEYWORD:
                phrases[phrase].add(tag)
        all_wanted = set[int]().union(*wanted)
        chosen = {tag for phrase in phrases.values() if phrase <= all_wanted for tag in phrase}
        return [
            keyword.term
            for keyword, tags in zip(keywords, wanted, strict=True)
            if tags and (tags <= in_text or tags & chosen)
        ]


def stem_finder(analyser: Analyser) -> Stems:
    return cache(partial(analyser.word_keys, mark_avoided=True))


def words_of(item: ItemText, stems: Stems) -> Words:
    """Return the words by which an item's kind is told. Vague ones are left out."""
    described = _rarities([item.description[:_DESCRIPTION_CHARS]], stems)
    titled = _rarities([item.title, *item.keywords], stems)
    weights = {stem: _DESCRIPTION_WEIGHT for stem, rarity in described.items() if rarity}
    return Words(weights | {stem: 1 for stem, rarity in titled.items() if rarity})


def _rarities(texts: Sequence[str], stems: Stems) -> dict[str, int]:
    readings = (reading for text in texts for reading in stems(text))
    return {stem: min(own[stem], RARE_ENOUGH) for own in readings for stem in own}


def _rows(item: ItemText, stems: Stems) -> Iterator[_Row]:
    titled = _rarities([item.title, *item.keywords], stems)
    yield from _words(Place.TITLE, titled)
    yield from _words(Place.DESCRIPTION, _rarities([item.description[:_DESCRIPTION_CHARS]], stems))
    yield from _phrases(Place.KEYWORD, item.keywords, stems)
    yield from _phrases(Place.NEGATIVE_KEYWORD, item.negative_keywords, stems)
    for id in () if item.is_exact else item.categories:
        yield category_tag(id), Place.CATEGORY, 1, 1, 0, 0
    for id in item.negative_categories:
        yield category_tag(id), Place.NEGATIVE_CATEGORY, 1, 1, 0, 0
    platforms = platforms_in(titled)
    for place, own in ((Place.PLATFORM, platforms), (Place.RIVAL_PLATFORM, rivals_of(platforms))):
        yield from ((platform_tag(platform), place, 1, 1, 0, 0) for platform in sorted(own))


def _words(place: Place, rarities: dict[str, int]) -> Iterator[_Row]:
    """Yield a row for each of these words, weighted by its rarity. A generic one has 0."""
    length = hypot(*rarities.values())
    for stem, rarity in rarities.items():
        weight = rarity / length if rarity > _GENERIC_RARITY else 0
        yield word_tag(stem), place, weight, _scaled(rarity), 0, 0


def _phrases(place: Place, keywords: Sequence[str], stems: Stems) -> Iterator[_Row]:
    """Yield a row for each word of each keyword. A keyword counts only with all of its words."""
    readings = [reading for keyword in keywords for reading in stems(keyword)]
    for number, reading in enumerate(readings[:_MAX_PHRASES]):
        rarity = _scaled(sum(reading.values()))
        for stem in reading:
            yield word_tag(stem), place, 1, rarity, number, len(reading)


def _scaled(rarity: int) -> float:
    return min(1, max(0, rarity - _GENERIC_RARITY) / (_TELLING_RARITY - _GENERIC_RARITY))
