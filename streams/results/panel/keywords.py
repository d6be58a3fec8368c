"""Finds the interests that have a keyword: all of its words, as for an item's keyword."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial, reduce
from itertools import chain
from threading import Lock
from typing import NamedTuple

import numpy as np

from clustering.interests.themes import fold
from clustering.text.kana import in_katakana
from storage.errors import decoding
from storage.results.panel import PanelStore
from streams.results.panel.counts import Snapshot
from streams.results.panel.pairs import NONE, Numbers, Pairs, distinct, numbers, paired

WordKeys = Callable[[str], Iterable[Mapping[str, int]]]
"""A short text's stems, once for each language that it may be in."""


class Postings(NamedTuple):
    """Words are held as hashes, so that none outlives the erasure of its reader.

    They are those of UTF-8: Python gives the texts 水 and 4l one hash.
    """

    hashes: Numbers
    starts: np.ndarray
    interests: np.ndarray

    @classmethod
    def of(cls, words: list[list[bytes]]) -> "Postings":
        hashes = numbers(map(hash, chain.from_iterable(words)))
        order = np.argsort(hashes)
        owners = np.repeat(np.arange(len(words), dtype=np.int32), numbers(map(len, words)))
        starts = np.flatnonzero(np.diff(hashes := hashes[order], prepend=hashes[:1] - 1))
        return cls(hashes[starts], np.append(starts, len(hashes)).astype(np.int32), owners[order])

    def having(self, word: str) -> np.ndarray:
        place = int(self.hashes.searchsorted(wanted := hash(word.encode(errors="replace"))))
        if place == len(self.hashes) or self.hashes[place] != wanted:
            return NONE
        return self.interests[self.starts[place] : self.starts[place + 1]]


class DayWords(NamedTuple):
    version: int
    interests: Pairs
    terms: Postings
    stems: Postings

    def spelled(self, keyword: str) -> Pairs:
        """With just this keyword, in any width, case or kana."""
        return np.asarray(self.interests[self.terms.having(loosely(keyword))])

    def having(self, keyword: str, readings: Iterable[Iterable[str]]) -> Pairs:
        whole = (reduce(np.intersect1d, map(self.stems.having, own)) for own in readings)
        return distinct([self.spelled(keyword), *(self.interests[each] for each in whole)])


class Keywords:
    def __init__(self) -> None:
        self._days: dict[str, DayWords] = {}
        self._lock = Lock()

    def of(
        self, days: Iterable[str], snapshot: Snapshot, store: PanelStore, word_keys: WordKeys
    ) -> list[DayWords]:
        with self._lock:
            self._days = {
                day: held
                for day, held in self._days.items()
                if day in snapshot.days and snapshot.days[day].version == held.version
            }
            for day in (days := list(days)):
                if day not in self._days:
                    self._days[day] = _load(day, snapshot, store, word_keys)
            return [self._days[day] for day in days]


def loosely(text: str) -> str:
    return in_katakana(" ".join(fold(text).split()))


def stems_of(term: str, word_keys: WordKeys) -> str:
    """For the days of release 0.1, which kept none."""
    return " ".join(dict.fromkeys(chain.from_iterable(word_keys(term))))


def _load(day: str, snapshot: Snapshot, store: PanelStore, word_keys: WordKeys) -> DayWords:
    rows = [row for row in store.words_of_day(day) if row[1] in snapshot.users]
    guess, terms, stems = cache(partial(stems_of, word_keys=word_keys)), [], []
    for _, _, own, known in rows:
        if known is None:
            with decoding():
                spelled = [term for term, _ in json.loads(own)]
            own, known = fold("\n".join(spelled)), " ".join(map(guess, spelled))
        terms.append(in_katakana(own).encode().strip().split(b"\n"))
        stems.append(known.encode().split())
    interests = paired(numbers(r[0] for r in rows), numbers(snapshot.users[r[1]] for r in rows))
    return DayWords(snapshot.days[day].version, interests, Postings.of(terms), Postings.of(stems))
