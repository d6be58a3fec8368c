"""What the words of a catalog's items say for an interest, found through inverted indexes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from math import hypot
from typing import NamedTuple

import numpy as np

from clustering.arrays import Integers, Scores
from clustering.interests.interest import Keyword
from clustering.text.analyser import Analyser
from clustering.text.rarity import rarity
from clustering.text.scripts import KATAKANA

# How far a keyword of weight 1 speaks for an item, by where the item has it.
_IN_KEYWORDS = 0.8
_IN_TITLE = 0.6
_IN_DESCRIPTION = 0.3
# A word alone counts for less if it is generic ("price"). So does a common one ("set"), unless the
# item has it as a keyword or the interest as its first.
_GENERIC_RARITY, _GENERIC = 200, 0.4
_COMMON_RARITY, _COMMON = 260, 0.6
# Past this rarity a word says no more for being more obscure.
_RARE_ENOUGH = 380
# The last part of a loanword is weak evidence, which meaning must bear out.
_HEAD = 0.4
_LOANWORD = re.compile(f"[{KATAKANA}]{{5,}}")

_NO_ITEMS = np.array([], dtype=np.intp)

Words = frozenset[str]


class ItemText(NamedTuple):
    title: str
    description: str = ""
    keywords: Sequence[str] = ()
    negative_keywords: Sequence[str] = ()
    categories: Sequence[str] = ()
    """Ids of the taxonomy. Each stands for those below it too."""
    is_exact: bool = False
    """If so, only words speak for it."""

    @property
    def gist(self) -> str:
        """What its vector is made from."""
        return ", ".join(filter(None, [*self.keywords, self.title, self.description]))


class WordEvidence(NamedTuple):
    doubt: Scores
    """For each item, what the interest's keywords leave."""
    chosen: list[Integers]
    """The items that have one of them among their own keywords."""
    vetoed: list[Integers]
    by_keyword: dict[str, list[tuple[float, Integers]]]

    def keywords_for(self, item: int) -> list[str]:
        found = self.by_keyword
        return [term for term in found if any(_has(items, item) for _, items in found[term])]


class _Index:
    """For sets of words, the items that have them."""

    def __init__(self, entries: Iterable[tuple[Words, int]]) -> None:
        items: defaultdict[Words, list[int]] = defaultdict(list)
        for words, item in entries:
            items[words].append(item)
        self.items = {words: np.array(positions) for words, positions in items.items()}
        # A set is filed under one pair of its words, so a common word has no long list.
        self._filed: defaultdict[tuple[str, str], list[Words]] = defaultdict(list)
        for words in self.items:
            self._filed[min(words), max(words)].append(words)

    def within(self, words: Words) -> list[Words]:
        ordered = sorted(words)
        pairs = ((low, high) for start, low in enumerate(ordered) for high in ordered[start:])
        return [own for pair in pairs for own in self._filed.get(pair, ()) if own <= words]

    def having_each(self, words: Words) -> Integers:
        """For an index of single words."""
        lists = (self.items.get(frozenset([word]), _NO_ITEMS) for word in words)
        return reduce(partial(np.intersect1d, assume_unique=True), lists)


class WordIndex:
    """Items go through the pages' own analyser, so words match and mere letters do not."""

    def __init__(self, items: Sequence[ItemText], analyser: Analyser) -> None:
        self._size = len(items)
        self._rarities: dict[str, int] = {}
        word_keys = cache(analyser.word_keys)

        @cache
        def readings(text: str) -> list[Words]:
            found = word_keys(text)
            for each in found:
                self._rarities.update(each)
            return [frozenset(each) for each in found]

        def words(text: str) -> Words:
            return frozenset[str]().union(*readings(text))

        def by_word(texts: Iterable[str]) -> _Index:
            return _Index((frozenset([w]), n) for n, text in enumerate(texts) for w in words(text))

        def whole(lists: Iterable[Sequence[str]]) -> _Index:
            return _Index((w, n) for n, own in enumerate(lists) for k in own for w in readings(k))

        self.title_lengths = np.array([len(words(item.title)) for item in items])
        self._titles = by_word(item.title for item in items)
        self._descriptions = by_word(item.description for item in items)
        self._keywords = whole(item.keywords for item in items)
        self._negatives = whole(item.negative_keywords for item in items)
        self._weighted = _weighted(
            [each for text in (item.title, *item.keywords) for each in word_keys(text)]
            for item in items
        )

    def cosines(self, words: Mapping[str, float]) -> Scores:
        """Of an interest's weighted words with those of each item's title and keywords."""
        shared = np.zeros(self._size, dtype=np.float32)
        heads = {head: words[word] * _HEAD for word in words for head in _heads(word)}
        for word, weight in {**heads, **words}.items():
            if found := self._weighted.get(word):
                shared[found[0]] += weight * found[1]
        return shared

    def evidence(self, keywords: Sequence[Keyword]) -> WordEvidence:
        words = frozenset(word for keyword in keywords for word in keyword.stems.split())
        # An item's keyword counts only whole: "running shoes" asks for both words.
        wanted = self._keywords.within(words)
        evidence = {
            keyword.term: found
            for keyword in keywords
            if (found := sorted(self._evidence(keyword, wanted), key=lambda each: -each[0]))
        }
        doubt = np.ones(self._size, dtype=np.float32)
        last_keyword = np.zeros(self._size, dtype=np.int8)
        for number, found in enumerate(evidence.values(), start=1):
            for value, items in found:  # Of one keyword's evidence for an item, the best counts.
                fresh = items[last_keyword[items] != number]
                doubt[fresh] *= 1 - value
                last_keyword[fresh] = number
        chosen = [self._keywords.items[tag] for tag in wanted]
        vetoed = [self._negatives.items[negative] for negative in self._negatives.within(words)]
        return WordEvidence(doubt, chosen, vetoed, evidence)

    def _evidence(self, keyword: Keyword, wanted: list[Words]) -> Iterator[tuple[float, Integers]]:
        own = frozenset(keyword.stems.split())
        for tag in wanted:
            if shared := tag & own:
                # The item's 箱根 is half of the interest's 箱根温泉, and counts for a quarter less.
                value = keyword.weight * _IN_KEYWORDS * (1 + len(shared) / len(own)) / 2
                # "Car" is generic, but not to someone who read about cars above all.
                is_chosen = tag == own and keyword.weight == 1
                yield (
                    value * (1 if is_chosen else self._trust(tag, may_be_common=True)),
                    self._keywords.items[tag],
                )
        for value, index in ((_IN_TITLE, self._titles), (_IN_DESCRIPTION, self._descriptions)):
            if len(items := index.having_each(own)):
                trust = self._trust(own, may_be_common=keyword.weight == 1)
                yield keyword.weight * value * trust, items

    def _trust(self, words: Words, *, may_be_common: bool) -> float:
        if len(words) > 1:
            return 1
        if (own := self._rarities[min(words)]) <= _GENERIC_RARITY:
            return _GENERIC
        return _COMMON if own <= _COMMON_RARITY and not may_be_common else 1


def _heads(word: str) -> list[str]:
    """キャンプ, of ソロキャンプ. A word in common use is whole: アイスクリーム is no クリーム."""
    if not _LOANWORD.fullmatch(word) or rarity(word, "ja") < _RARE_ENOUGH:
        return []
    cuts = range(2, len(word) - 2)
    return [word[cut:] for cut in cuts if rarity(word[:cut], "ja") < _RARE_ENOUGH]


def _weighted(items: Iterable[list[dict[str, int]]]) -> dict[str, tuple[Integers, Scores]]:
    """For each word that is not generic, the items that have it, and its weight in each."""
    positions: defaultdict[str, list[int]] = defaultdict(list)
    weights: defaultdict[str, list[float]] = defaultdict(list)
    for number, readings in enumerate(items):
        own = {word: min(each[word], _RARE_ENOUGH) for each in readings for word in each}
        length = hypot(*own.values())
        for word, weight in own.items():
            if weight > _GENERIC_RARITY:
                positions[word].append(number)
                weights[word].append(weight / length)
    return {w: (np.array(positions[w]), np.array(weights[w], np.float32)) for w in positions}


def _has(positions: Integers, item: int) -> bool:
    place = positions.searchsorted(item)
    return bool(place < len(positions) and positions[place] == item)
