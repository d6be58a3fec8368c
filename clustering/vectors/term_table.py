"""The terms of many pages, as arrays with a row for each term of each page."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from clustering.arrays import Flags, Floats, Integers, totals
from clustering.text.memo import Memo
from clustering.text.reading import AVOIDED, NUMBERS, SEPARATOR, Reading


@dataclass(frozen=True)
class TermTable:
    """A table with a row for each term of each page, kept as one array for each field.

    Each distinct term also has a number, its column in `matrix`. `len` counts the pages.
    """

    readings: Sequence[Reading]
    """The reading of each page."""
    left_out: Sequence[Collection[int]]
    """For each page, the sentences that do not count."""
    keys: list[str]
    """The term of each column."""
    sizes: Integers
    """The number of words in each column's term."""

    # The other arrays have a value for each row.
    page: Integers
    column: Integers
    position: Integers
    """The term's place among the terms of the page's reading, which are in order of first use."""
    times: Integers
    """How often the page uses the term."""
    rarity: Integers
    """How rare the term is in its language, in hundredths."""
    traits: Integers
    """The term's form and flags, as `clustering.text.reading` defines them."""

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        """Return the table of these pages."""
        # A term that is met for the first time gets the next column.
        columns: defaultdict[str, int] = defaultdict(count().__next__)
        column: list[int] = []
        rarities, traits, times = bytearray(), bytearray(), []
        for reading in readings:  # Only once: a collection unpacks each as it is asked for.
            if reading.keys:
                column += map(columns.__getitem__, reading.keys.split(SEPARATOR))
            rarities += reading.rarities
            traits += reading.traits
            times.append(_times(reading, ()))
        lengths = _integers(map(len, times))
        page = np.repeat(np.arange(len(readings), dtype=np.int32), lengths)
        starts = lengths.cumsum(dtype=np.int32) - lengths
        return cls(
            readings,
            [()] * len(readings),
            keys=list(columns),
            sizes=_integers(map(str.count, columns, repeat(" "))) + 1,
            page=page,
            column=_integers(column),
            position=np.arange(len(page), dtype=np.int32) - starts[page],
            times=np.concatenate([_integers(()), *times]),
            rarity=np.frombuffer(rarities, NUMBERS).astype(np.int32),
            traits=np.frombuffer(traits, np.uint8).astype(np.int32),
        )

    def __len__(self) -> int:
        return len(self.readings)

    def rows_of(self, page: int) -> slice:
        """Return the rows that hold a page's terms."""
        return slice(self._starts[page], self._starts[page + 1])

    def spellings(self, rows: Integers) -> list[str]:
        """Return the term of each of these rows as its page spells it."""
        places = zip(self.page[rows].tolist(), self.position[rows].tolist(), strict=True)
        return [self._spellings[page][position] for page, position in places]

    def without(self, sentences: Sequence[Collection[int]]) -> Self:
        """Return the table with the given sentences of each page left out."""
        times = self.times.copy()
        for page, left_out in enumerate(sentences):
            if left_out:
                rows = self.rows_of(page)
                times[rows] = _times(self.readings[page], left_out)[self.position[rows]]
        return replace(self, left_out=sentences, times=times)._rows(times > 0)

    def only(self, pages: Sequence[int]) -> Self:
        """Return the table of only these pages, which come in rising order, numbered anew."""
        if len(pages) == len(self):
            return self
        numbers = np.full(len(self), -1, dtype=np.int32)
        numbers[pages] = range(len(pages))
        return replace(
            self,
            readings=[self.readings[page] for page in pages],
            left_out=[self.left_out[page] for page in pages],
            page=numbers[self.page],
        )._rows(numbers[self.page] >= 0)

    def matrix(self, values: NDArray[Any]) -> csr_array:
        """Lay out a value for each row of the table as a sparse matrix of pages by terms."""
        cells = values != 0
        starts = totals(cells)[self._starts].astype(np.int32)
        matrix = csr_array((values[cells], self.column[cells], starts), (len(self), len(self.keys)))
        matrix.sort_indices()
        return matrix

    def sum_by_page(self, values: NDArray[Any]) -> Floats:
        """Add up a value for each row of the table, page by page."""
        return np.bincount(self.page, values, len(self)).astype(np.float64)

    @cached_property
    def is_word(self) -> Flags:
        """Whether each row's term is a single word, and not a compound."""
        return np.asarray(self.sizes[self.column] == 1)

    @cached_property
    def in_headline(self) -> Flags:
        """Whether each row's term stands in its page's headline."""
        return self.position < _integers(each.headline_terms for each in self.readings)[self.page]

    @cached_property
    def is_avoided(self) -> Flags:
        """Whether each row's page does without its term."""
        return np.asarray(self.traits & AVOIDED > 0)

    @cached_property
    def spread(self) -> Integers:
        """The number of pages that have each row's term."""
        return np.bincount(self.column)[self.column].astype(np.int32)

    @cached_property
    def salience(self) -> Floats:
        """How much each row's term stands out on its page: (1 + ln times) × rarity."""
        return np.asarray((1 + np.log(self.times)) * self.rarity / 100)

    @cached_property
    def _starts(self) -> list[int]:
        """The first row of each page, and then the number of all rows."""
        starts: list[int] = self.page.searchsorted(np.arange(len(self) + 1)).tolist()
        return starts

    @cached_property
    def _spellings(self) -> Memo[int, list[str]]:
        readings = self.readings  # A reference to the table would keep it from being freed.
        return Memo(lambda page: readings[page].spellings.split(SEPARATOR))

    def _rows(self, kept: Flags) -> Self:
        """Return the table with only the rows that are `kept`."""
        names = ("page", "column", "position", "times", "rarity", "traits")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})


def _integers(values: Any) -> Integers:
    return np.fromiter(values, dtype=np.int32)


def _times(reading: Reading, left_out: Collection[int]) -> Integers:
    """Count how often each of a reading's terms is used outside the sentences left out."""
    uses = np.frombuffer(reading.uses, NUMBERS)
    if left_out:
        counted = [sentence not in left_out for sentence in reading.sentences]
        uses = uses[np.repeat(counted, reading.sentence_sizes)]
    return np.bincount(uses, minlength=len(reading.traits)).astype(np.int32)
