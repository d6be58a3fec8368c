"""The words of some pages, as arrays with a row for each word."""

from functools import cached_property

import numpy as np

from clustering.arrays import Integers
from clustering.text.languages.words import FACTS, Word, WordKind


class WordTable:
    """Each sentence ends in END. Change `kind` and `sensitive` before you ask for `runs`."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.facts = np.frombuffer(b"".join([word.facts for word in words]), FACTS)
        self.kind = self.facts["kind"].copy()
        self.sensitive = np.zeros(len(words), dtype=bool)
        self._sentence_ends = np.flatnonzero(self.kind == WordKind.END)

    @cached_property
    def runs(self) -> tuple[Integers, Integers]:
        """Where the runs of nouns and their affixes start and end, as in a slice."""
        edges = np.flatnonzero(np.diff(self.kind < WordKind.LINK, prepend=False))
        return edges[::2], edges[1::2]

    def sentence_of(self, places: Integers | int) -> Integers:
        return np.asarray(self._sentence_ends.searchsorted(places))
