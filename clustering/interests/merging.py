"""Makes one interest of those that are the same on several of a user's days."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from math import hypot
from typing import NamedTuple

import numpy as np

from clustering.interests.interest import Interest, Keyword
from clustering.interests.labels import MAX_KEYWORDS, free_label
from clustering.interests.meaning import MAIN_WORDS
from clustering.interests.naming import best_names
from clustering.meaning.categories import Calibration
from clustering.meaning.spaces import as_vectors
from clustering.meaning.sure_categories import mean_chances, sure_categories
from clustering.meaning.taxonomy import deliverable, name
from clustering.text.clean import caseless
from clustering.text.scripts import CJK

# No keyword names a merged interest if the best has less than this share of its days' votes.
_MIN_SUPPORT = 1 / 3
# A category may then name it, if it is more likely than not.
_EVEN_CHANCE = 0.5
# The taxonomy has its names in these languages.
_CATEGORY_LANGUAGES = ("en", "ja")


class Occurrence(NamedTuple):
    """An interest on one of a user's days."""

    day: str
    """In ISO format."""
    interest: Interest
    pages: float
    """The number of its distinct pages. A single page counts half."""
    evidence: float
    """How much it says about the user now: more with its pages, and less with its age."""


class MergedInterest(Interest, frozen=True):
    """An interest over several days."""

    occurrences: list[Occurrence]
    """The days' interests that it is made of, the one with the most evidence first."""

    @property
    def first_day(self) -> str:
        return min(each.day for each in self.occurrences)

    @property
    def last_day(self) -> str:
        return max(each.day for each in self.occurrences)

    @property
    def days(self) -> int:
        """The number of days on which the user had it."""
        return len({each.day for each in self.occurrences})

    @property
    def pages(self) -> int:
        """The sum of its distinct pages on each day."""
        return sum(max(1, round(each.pages)) for each in self.occurrences)


def merge(
    occurrences: list[Occurrence], id: int, weight: float, taken: Collection[str]
) -> MergedInterest:
    """Merge occurrences, of which the heaviest is first. The label avoids those `taken`."""
    total = sum(each.evidence for each in occurrences)
    shares = [(each.interest, each.evidence / total) for each in occurrences]
    mean = _mean(shares) if len(shares) > 1 else occurrences[0].interest
    names = (
        _names(occurrences, mean) if len(shares) > 1 else [mean.label, *best_names(mean.keywords)]
    )
    label = free_label(names, taken, caseless)
    fields = dict(mean, id=id, label=label, weight=weight, occurrences=occurrences)
    return MergedInterest.model_validate(fields)


def _names(occurrences: Sequence[Occurrence], mean: Interest) -> list[str]:
    """Return what a merged interest may be called, the best first.

    Each day votes with its pages, however old it is, so that the label seldom changes. A vote for
    "trail shoes" is one for "shoes" too. If the days agree on no keyword, the category names them.
    """
    pages = sum(each.pages for each in occurrences)
    votes = _sums((_votes(each.interest), each.pages / pages) for each in occurrences)
    support = _support([keyword.term for keyword in mean.keywords], votes)
    names = [*_heaviest(support, len(support)), *(each.interest.label for each in occurrences)]
    sure = [each for each in mean.categories if each.weight >= _EVEN_CHANCE]
    is_nameless = max(support.values(), default=0) < _MIN_SUPPORT
    if sure and is_nameless and mean.language in _CATEGORY_LANGUAGES:
        names.insert(0, name(sure[0].id, mean.language))
    return names


def _votes(interest: Interest) -> dict[str, float]:
    """Return each keyword's chance to be the name. Earlier releases stored only the label."""
    votes = {each.term: each.naming for each in interest.keywords if each.naming}
    return votes or {interest.label: 1}


def _support(terms: Sequence[str], votes: Mapping[str, float]) -> dict[str, float]:
    """Add up for each term the votes for it, and for the terms that end in it.

    In a script with spaces, they must end in it as a whole word.
    """
    spaced = [(f" {caseless(other)}", vote) for other, vote in votes.items()]
    support = {}
    for term in terms:
        ending = kind if CJK.match(kind := caseless(term)) else f" {kind}"
        support[term] = sum(vote for other, vote in spaced if other.endswith(ending))
    return support


def _mean(shares: Sequence[tuple[Interest, float]]) -> Interest:
    """Return the mean of interests, each of which comes with its share."""
    chances = mean_chances((each.categories, share) for each, share in shares)
    words = _heaviest(_sums((each.words, share) for each, share in shares), MAIN_WORDS)
    length = hypot(*words.values())
    vectors = [np.array(each.vector) * share for each, share in shares if each.vector]
    all_keywords = []
    if any(each.all_keywords for each, _ in shares):
        all_keywords = _keywords([(each.matching_keywords, share) for each, share in shares])
    # What one day avoided and other days read about is not avoided.
    avoided = {stem: None for each, _ in shares for stem in each.avoided if stem not in words}
    return Interest(
        keywords=_keywords([(each.keywords, share) for each, share in shares]),
        all_keywords=all_keywords,
        # An ordinary category may lie below a special one, which is then surer than it.
        categories=deliverable(sure_categories(chances, Calibration.load().min_chance)),
        vector=as_vectors(np.sum(vectors, axis=0)).tolist() if vectors else [],
        words={word: weight / length for word, weight in words.items()},
        language=shares[0][0].language,
        avoided=list(avoided),
        shopping_share=sum(each.shopping_share * share for each, share in shares),
    )


def _keywords(shares: Sequence[tuple[list[Keyword], float]]) -> list[Keyword]:
    """Return the mean of lists of keywords. Spellings with the same stems are one keyword."""
    spellings: dict[str, Keyword] = {}
    weights = []
    for keywords, share in shares:
        by_stems = {keyword.stems or caseless(keyword.term): keyword for keyword in keywords}
        spellings = by_stems | spellings
        weights.append(({stems: keyword.weight for stems, keyword in by_stems.items()}, share))
    best = _heaviest(_sums(weights), MAX_KEYWORDS)
    top = max(best.values(), default=1)
    return [spellings[s].model_copy(update={"weight": round(best[s] / top, 3)}) for s in best]


def _sums(shares: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    """Add up each key's weights, each times the share of its mapping."""
    totals: dict[str, float] = {}
    for weights, share in shares:
        for key, weight in weights.items():
            totals[key] = totals.get(key, 0) + weight * share
    return totals


def _heaviest(weights: Mapping[str, float], most: int) -> dict[str, float]:
    return {key: weights[key] for key in nlargest(most, weights, key=weights.__getitem__)}
