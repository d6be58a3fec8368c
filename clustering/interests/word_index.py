"""What the words of a catalog's items say for an interest, found through inverted indexes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import filterfalse
from math import hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from clustering.arrays import Integers, Scores
from clustering.interests.interest import Keyword
from clustering.text.analyser import Analyser
from clustering.text.rarity import RARE_ENOUGH, rarity
from clustering.text.scripts import KATAKANA

# How far a keyword of weight 1 speaks for an item, by where the item has it.
_IN_KEYWORDS = 0.8
_IN_TITLE = 0.6
_IN_DESCRIPTION = 0.3
# Weights that suit the order of keywords fall too steeply for evidence.
_FLATTENING = 0.5
# A word alone counts for less if it is generic ("price"). So does a common one ("set"), unless the
# item has it as a keyword or the interest as its first.
_GENERIC_RARITY, _GENERIC = 200, 0.4
_COMMON_RARITY, _COMMON = 260, 0.6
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
    chosen: Integers
    """The items that have one of them among their own keywords."""
    vetoed: Integers
    terms: list[str]
    matched: NDArray[np.uint16]
    """For each item, a bit for each of `terms` that speaks for it."""

    def keywords_for(self, item: int) -> list[str]:
        bits = self.matched.item(item)
        return [term for number, term in enumerate(self.terms) if bits >> number & 1]


class _Index:
    """For sets of words, the items that have them."""

    def __init__(self, entries: Iterable[tuple[Words, int]]) -> None:
        items: defaultdict[Words, list[int]] = defaultdict(list)
        for words, item in entries:
            if items[words][-1:] != [item]:  # Two of its keywords may have the same words.
                items[words].append(item)
        self.items = {words: np.array(positions) for words, positions in items.items()}
        # A set is filed under one pair of its words, so a common word has no long list.
        self._filed: defaultdict[tuple[str, str], list[Words]] = defaultdict(list)
        for words in self.items:
            self._filed[min(words), max(words)].append(words)

    def within(self, words: Words) -> list[Words]:
        ordered = sorted(words) if self.items else []
        pairs = ((low, high) for start, low in enumerate(ordered) for high in ordered[start:])
        return [own for pair in pairs for own in self._filed.get(pair, ()) if own <= words]

    def having_any(self, sets: Iterable[Words]) -> Integers:
        return np.concatenate([_NO_ITEMS, *map(self.items.__getitem__, sets)])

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
        self._rows, self._weights = _weighted(
            [each for text in (item.title, *item.keywords) for each in word_keys(text)]
            for item in items
        )

    def cosines(self, words: Mapping[str, float], factor: float) -> Scores:
        """Of an interest's weighted words with those of each item's title and keywords, scaled."""
        loanwords = filter(_LOANWORD.fullmatch, words)
        heads = {head: words[word] * _HEAD for word in loanwords for head in _heads(word)}
        known = {
            self._rows[word]: w for word, w in {**heads, **words}.items() if word in self._rows
        }
        weights = np.array(list(known.values()), np.float32) * np.float32(factor)
        return np.asarray(weights @ self._weights[list(known)])

    def evidence(self, keywords: Sequence[Keyword]) -> WordEvidence:
        words = frozenset(word for keyword in keywords for word in keyword.stems.split())
        # An item's keyword counts only whole: "running shoes" asks for both words.
        wanted = self._keywords.within(words)
        doubt, matched = np.ones(self._size, np.float32), np.zeros(self._size, np.uint16)
        for number, keyword in enumerate(keywords):
            bit = np.uint16(1 << number)
            # Of one keyword's evidence for an item, the best counts.
            found = sorted(self._evidence(keyword, wanted), key=lambda each: -each[0])
            for rank, (value, items) in enumerate(found):
                fresh = items[matched.take(items) < bit] if rank else items
                np.multiply.at(doubt, fresh, np.float32(1 - value))
                np.add.at(matched, fresh, bit)
        chosen = self._keywords.having_any(wanted)
        vetoed = self._negatives.having_any(self._negatives.within(words))
        return WordEvidence(doubt, chosen, vetoed, [each.term for each in keywords], matched)

    def _evidence(self, keyword: Keyword, wanted: list[Words]) -> Iterator[tuple[float, Integers]]:
        own, weight = frozenset(keyword.stems.split()), keyword.weight**_FLATTENING
        for tag in filterfalse(own.isdisjoint, wanted):
            # The item's 箱根 is half of the interest's 箱根温泉, and counts for a quarter less.
            value = weight * _IN_KEYWORDS * (1 + len(tag & own) / len(own)) / 2
            # "Car" is generic, but not to someone who read about cars above all.
            is_chosen = tag == own and keyword.weight == 1
            trust = 1 if is_chosen else self._trust(tag, may_be_common=True)
            yield value * trust, self._keywords.items[tag]
        for value, index in ((_IN_TITLE, self._titles), (_IN_DESCRIPTION, self._descriptions)):
            if len(items := index.having_each(own)):
                trust = self._trust(own, may_be_common=keyword.weight == 1)
                yield weight * value * trust, items

    def _trust(self, words: Words, *, may_be_common: bool) -> float:
        if len(words) > 1:
            return 1
        if (own := self._rarities[min(words)]) <= _GENERIC_RARITY:
            return _GENERIC
        return _COMMON if own <= _COMMON_RARITY and not may_be_common else 1


def _heads(word: str) -> list[str]:
    """キャンプ, of ソロキャンプ. A word in common use is whole: アイスクリーム is no クリーム."""
    if rarity(word, "ja") < RARE_ENOUGH:
        return []
    cuts = range(2, len(word) - 2)
    return [word[cut:] for cut in cuts if rarity(word[:cut], "ja") < RARE_ENOUGH]


def _weighted(items: Iterable[list[dict[str, int]]]) -> tuple[dict[str, int], csr_array]:
    """A row for each word that is not generic, with its weight in each item."""
    rows: dict[str, int] = {}
    places, weights, starts = [], [], [0]
    for readings in items:
        own = {word: min(each[word], RARE_ENOUGH) for each in readings for word in each}
        length = hypot(*own.values())
        for word, weight in own.items():
            if weight > _GENERIC_RARITY:
                places.append(rows.setdefault(word, len(rows)))
                weights.append(weight / length)
        starts.append(len(places))
    by_item = csr_array((weights, places, starts), (len(starts) - 1, len(rows)), np.float32)
    return rows, by_item.T.tocsr()
