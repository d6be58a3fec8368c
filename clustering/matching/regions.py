"""Tells which regions a text names, so that a trip to one is not offered for a trip to another.

A region is a prefecture of Japan, a part of the United States, or one country or a few. A set of
regions is a number with one bit for each.
"""

from collections.abc import Collection
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags
from clustering.matching.listed_names import ListedNames

PLACES = ListedNames(files("clustering.matching") / "regions.json")
"""It has each place's stems, with the first and the last of the regions that the place covers."""
REGION_WORDS = 2
"""A set of regions is stored as so many words of 64 bits."""

Regions = NDArray[np.uint64]


def regions_in(stems: Collection[str]) -> Regions:
    """Return the regions of the places that some words name. "Kyoto, Japan" is only Kyoto."""
    named = {(2 << last) - (1 << first) for first, last in PLACES.values_in(stems)}
    bits = 0
    for regions in named:
        if not any(other != regions and other & regions == other for other in named):
            bits |= regions
    return np.frombuffer(bits.to_bytes(8 * REGION_WORDS, "little"), "<u8")


def are_apart(rows: Regions, columns: Regions) -> Flags:
    """Tell for each pair of two lists of sets whether both have regions, and none in common."""
    are_named = np.outer(rows.any(axis=1), columns.any(axis=1))
    first, second = are_named.nonzero()
    are_named[first, second] = ~(rows[first] & columns[second]).any(axis=1)
    return are_named
