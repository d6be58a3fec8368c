"""Defines tags, by which an interest and an item are compared.

A tag is a word's stem, a category, a kind of goods, a market or a platform. Each is held as a
64-bit hash, so that the tags of many interests and items are compared in a few operations on
arrays.
"""

from functools import lru_cache
from hashlib import blake2b

import numpy as np

from clustering.arrays import Flags, Integers

_CACHED_TAGS = 2**16
# A screen looks at so many of a tag's bits, which rules out nearly all that it lacks.
_SCREEN_BITS = 15


@lru_cache(_CACHED_TAGS)
def word_tag(stem: str) -> int:
    digest = blake2b(stem.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def category_tag(id: str) -> int:
    return named_tag("category", id)


def named_tag(sort: str, name: str) -> int:
    """Return the tag of anything but a word. No stem has a line break, so it is no word's tag."""
    return word_tag(f"{sort}\n{name}")


class TagFinder:
    """Finds which of many tags are among some known ones, faster than a binary search alone."""

    def __init__(self, known: Integers) -> None:
        self._order = known.argsort()
        self._sorted = known[self._order]
        self._screen = screen_of(known)

    def find(self, tags: Integers) -> tuple[Integers, Integers]:
        """Return the positions of the known tags among these, and their places as known ones."""
        maybe = passing(self._screen, tags)
        wanted = tags[maybe]
        places = self._sorted[:-1].searchsorted(wanted)
        is_known = self._sorted[places] == wanted
        return maybe[is_known], self._order[places[is_known]]


def screen_of(known: Integers) -> Flags:
    """Return a Bloom filter of one hash for some tags."""
    screen = np.zeros(2**_SCREEN_BITS, bool)
    screen[known & (len(screen) - 1)] = True
    return screen


def passing(screen: Flags, tags: Integers) -> Integers:
    """Return the positions of all tags that a screen was made of, and of a few others."""
    return np.flatnonzero(screen[tags & (len(screen) - 1)])


def ranges(starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """Return all the positions in some ranges, and for each the number of its range."""
    lengths = ends - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(owners)) + (ends - lengths.cumsum())[owners], owners
