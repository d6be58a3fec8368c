"""Matches a day's interests with the items of a catalog."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import NamedTuple

from clustering.labels import Keyword
from clustering.text.terms import Analyser

# How far a keyword of weight 1 speaks for an item, by where the item has it.
_IN_KEYWORDS = 0.8
_IN_TITLE = 0.6
_IN_DESCRIPTION = 0.3
# A minor keyword alone is no match, and neither is any one word of a description.
_MIN_STRENGTH = 0.35

Words = frozenset[str]


class ItemText(NamedTuple):
    title: str
    description: str = ""
    keywords: Sequence[str] = ()
    negative_keywords: Sequence[str] = ()


class Match(NamedTuple):
    item: int
    """The item's position in the catalog."""
    strength: float
    """From 0 to 1."""
    keywords: list[str]
    """The interest's keywords that matched."""


class _Item(NamedTuple):
    title: Words
    description: Words
    keywords: list[Words]
    negative_keywords: list[Words]


class Matcher:
    """Items go through the pages' own analyser, so words match and mere letters do not."""

    def __init__(self, items: Iterable[ItemText], analyser: Analyser) -> None:
        self._items = [_analyse(item, analyser.word_keys) for item in items]
        self._items_with: defaultdict[str, list[int]] = defaultdict(list)
        for position, item in enumerate(self._items):
            for word in item.title.union(item.description, *item.keywords):
                self._items_with[word].append(position)

    def match(self, keywords: Sequence[Keyword]) -> list[Match]:
        """The items that suit an interest with these keywords, in catalog order."""
        interest = {keyword: frozenset(keyword.key.split()) for keyword in keywords}
        words = frozenset[str]().union(*interest.values())
        matches = []
        for position in sorted({p for word in words for p in self._items_with.get(word, ())}):
            item = self._items[position]
            if any(negative <= words for negative in item.negative_keywords):
                continue
            # An item's keyword counts only whole: "running shoes" asks for both words.
            wanted = frozenset[str]().union(*(tag for tag in item.keywords if tag <= words))
            evidence = {k: k.weight * _evidence(own, wanted, item) for k, own in interest.items()}
            strength = 1 - prod(1 - value for value in evidence.values())
            if strength >= _MIN_STRENGTH:
                matched = [keyword.spelling for keyword, value in evidence.items() if value]
                matches.append(Match(position, strength, matched))
        return matches


def _analyse(item: ItemText, words: Callable[[str], Words]) -> _Item:
    return _Item(
        words(item.title),
        words(item.description),
        list(filter(None, map(words, item.keywords))),
        list(filter(None, map(words, item.negative_keywords))),
    )


def _evidence(keyword: Words, wanted: Words, item: _Item) -> float:
    # The item's 箱根 is half of the interest's 箱根温泉, and counts for a quarter less.
    share = len(keyword & wanted) / len(keyword)
    return max(
        _IN_KEYWORDS * (1 + share) / 2 if share else 0,
        _IN_TITLE * (keyword <= item.title),
        _IN_DESCRIPTION * (keyword <= item.description),
    )
