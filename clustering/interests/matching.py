"""Matches an interest with the items of a catalog: by words, by meaning and by category."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from clustering.arrays import Integers, Scores
from clustering.interests.interest import Interest
from clustering.interests.word_index import ItemText, WordEvidence, WordIndex
from clustering.meaning.item_index import ItemIndex, ItemMeanings
from clustering.meaning.taxonomy import lineage
from clustering.text.analyser import Analyser

# A minor keyword alone is no match, and neither is a generic word or any one word of a description.
_MIN_STRENGTH = 0.33
_MAX_DOUBT = 1 - _MIN_STRENGTH
# Beside meaning, which tells when shared words mislead: what is left of a match by words that none
# of the item's keywords is part of, and how far the cosine of all the words of both counts.
_UNCHOSEN_WORDS = 0.2
_ALL_WORDS = 0.95
# A title that heaps up features is somewhat like any other. Past this many words, its cosines lose
# this much for each factor of e in its length.
_PLAIN_TITLE, _HEAPED = 7, 0.1
# What a category that is certain adds to _MIN_STRENGTH.
_IN_CATEGORIES = 0.3
# What it counts that an item's text names the interest's category. Too little to match alone.
_NAMES_CATEGORY = 0.25
# From this strength on, each is named among the grounds. Below both, there is no match.
_NAMED_WORDS, _NAMED_MEANING = 0.1, 0.25
# Most callers want only the first few matches, so cosines are worked out a band of doubt at a time.
_BANDS = (-1, 0.25, 0.35, 0.42, 0.49, 0.56, _MAX_DOUBT)

Ground = Literal["words", "meaning", "category"]


class Match(NamedTuple):
    item: int
    """The item's position in the catalog."""
    strength: float
    """From 0 to 1."""
    keywords: list[str]
    """The interest's keywords that matched."""
    by: list[Ground]


class Matcher:
    """Each kind of evidence leaves some doubt, and a match's strength is 1 less their product.

    It depends on the interest and the item alone, never on the other items.
    """

    def __init__(
        self, items: Sequence[ItemText], analyser: Analyser, meanings: ItemMeanings | None = None
    ) -> None:
        """`meanings` are those of the items' gists. Without them, only words count."""
        self._words = WordIndex(items, analyser)
        handicaps = _HEAPED * np.log(np.maximum(1, self._words.title_lengths / _PLAIN_TITLE))
        self._meanings = None if meanings is None else ItemIndex(meanings, handicaps)
        self._is_exact = np.array([item.is_exact for item in items], dtype=bool)
        targeting: defaultdict[str, list[int]] = defaultdict(list)
        for number, item in enumerate(items):
            for id in () if item.is_exact else item.categories:
                targeting[id].append(number)
        self._targeting = {id: np.array(numbers) for id, numbers in targeting.items()}

    def match(self, interest: Interest) -> Iterator[Match]:
        """The items that suit an interest: the strongest first, and equals in catalog order."""
        if interest.is_tragic:
            return
        words = self._words.evidence(interest.keywords)
        if interest.vector and self._meanings:
            yield from self._with_meaning(interest, words, self._meanings)
            return
        doubt = _with_vetoes(words.doubt, words)
        for item in _in_order(np.flatnonzero(doubt <= _MAX_DOUBT), doubt):
            yield Match(item, round(1 - doubt.item(item), 6), words.keywords_for(item), ["words"])

    def _with_meaning(
        self, interest: Interest, words: WordEvidence, index: ItemIndex
    ) -> Iterator[Match]:
        # 1. Words. A match through a keyword that the advertiser chose stands whole.
        of_words = 1 - _UNCHOSEN_WORDS * (1 - words.doubt)
        for items in words.chosen:
            sure = items[words.doubt[items] <= _MAX_DOUBT]
            of_words[sure] = words.doubt[sure]
        of_words *= 1 - _ALL_WORDS * self._words.cosines(interest.words)

        # 2. Categories. Of an item's, the likeliest counts.
        targeted = np.zeros_like(of_words)
        for category in reversed(interest.categories):
            for id in self._targeting.keys() & lineage(category.id):
                targeted[self._targeting[id]] = _MIN_STRENGTH + _IN_CATEGORIES * category.weight
        of_name = 1 - _NAMES_CATEGORY * index.naming(interest.categories)
        others = of_words * (1 - targeted) * of_name

        # 3. Vectors. An item waits in the band of the least doubt that it may have.
        vector = np.array(interest.vector, dtype=np.int8)
        doubt = others * (1 - index.ceilings(vector))
        np.copyto(doubt, words.doubt, where=self._is_exact)
        doubt, cosines = _with_vetoes(doubt, words), np.zeros_like(doubt)
        for low, high in pairwise(_BANDS):
            items = np.flatnonzero((doubt > low) & (doubt <= high))
            broad = items[~self._is_exact[items]]
            cosines[broad] = index.cosines(vector, broad)
            doubt[broad] = np.maximum(doubt[broad], others[broad] * (1 - cosines[broad]))
            for item in _in_order(items[doubt[items] <= high], doubt):
                keywords = words.keywords_for(item)
                speaks: dict[Ground, bool] = {
                    "words": bool(keywords) or of_words[item] <= 1 - _NAMED_WORDS,
                    "meaning": (1 - cosines[item]) * of_name[item] <= 1 - _NAMED_MEANING,
                    "category": targeted[item] > 0,
                }
                by = [ground for ground in speaks if speaks[ground]]
                by = ["words"] if self._is_exact[item] else by
                yield Match(item, round(1 - doubt.item(item), 6), keywords, by)


def _with_vetoes(doubt: Scores, words: WordEvidence) -> Scores:
    for items in words.vetoed:
        doubt[items] = 1
    return doubt


def _in_order(items: Integers, doubt: Scores) -> Iterator[int]:
    return map(int, items[np.argsort(doubt[items], kind="stable")])
