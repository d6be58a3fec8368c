"""Finds the tags that interests share with items, and adds them up for each pair of the two."""

import numpy as np
from numpy.typing import ArrayLike

from clustering.arrays import Flags, Floats, Integers
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_tags import ItemTags, Place
from clustering.matching.tags import passing, ranges, screen_of

_PLACES = np.array(list(Place), np.uint8)


class SharedTags:
    """Each case of a tag that one of the interests and one of the items both have.

    The sums that it gives have a row for each interest and a column for each item.
    """

    def __init__(self, interests: InterestTable, tags: ItemTags, items: Integers) -> None:
        rows, columns = ranges(tags.starts[items], tags.starts[items + 1])
        wanted, known = tags.rows["tag"][rows], np.ascontiguousarray(interests.tags["tag"])
        maybe = passing(screen_of(known), wanted)
        wanted = wanted[maybe]
        theirs, ours = ranges(known.searchsorted(wanted), known.searchsorted(wanted, "right"))
        ours = maybe[ours]

        self.of_interest = interests.tags.take(theirs)
        """For each case, the interest's row for the tag."""
        self.of_item = tags.rows.take(rows[ours])
        """For each case, the item's row for the tag."""
        self._shape = len(interests.rows), len(items)
        self._pairs = self.of_interest["interest"] * np.intp(len(items)) + columns[ours]
        self._is_at = self.of_item["place"] == _PLACES[:, None]

    def at(self, place: Place) -> Flags:
        """Tell for each case whether the item has the tag in this place."""
        return np.asarray(self._is_at[place.value])

    def in_whole(self, place: Place, counts: Flags) -> Flags:
        """Tell for each case whether it is a word of a keyword all of whose words count."""
        cases = self.at(place) & counts
        if (are_parts := cases & (self.of_item["phrase_words"] > 1)).any():
            own = self.of_item[are_parts]
            keywords = self._pairs[are_parts] << 16 | own["phrase"]
            _, numbers, words = np.unique(keywords, return_inverse=True, return_counts=True)
            cases[are_parts] = words[numbers] == own["phrase_words"]
        return cases

    def total(self, values: ArrayLike) -> Floats:
        """Add up a value of each case."""
        sums = np.bincount(self._pairs, values, self._shape[0] * self._shape[1])
        return sums.astype(float, copy=False).reshape(self._shape)

    def any(self, cases: Flags) -> Flags:
        """Tell for each pair whether it has one of these cases."""
        flags = np.zeros(self._shape, bool)
        flags.reshape(-1)[self._pairs[cases]] = True
        return flags

    def highest(self, cases: Flags, values: Floats) -> Floats:
        """Return the highest value of these cases, or 0 for a pair without any."""
        highest = np.zeros(self._shape)
        np.maximum.at(highest.reshape(-1), self._pairs[cases], values[cases].astype(float))
        return highest
