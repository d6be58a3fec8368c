"""Two numbers in one, so that one sort both groups pairs and finds the distinct ones.

The second is mostly a user. The first is a theme, a category or an item: the key.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Pairs = Numbers
_BITS = 32
NONE: Numbers = np.empty(0, np.int64)


def numbers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, np.int64)


def paired(keys: Numbers | int, users: Numbers) -> Pairs:
    return np.asarray(keys << _BITS | users)


def keys_of(pairs: Pairs) -> Numbers:
    return pairs >> _BITS


def users_of(pairs: Pairs) -> Numbers:
    return np.asarray(pairs & 2**_BITS - 1)


def distinct(parts: Iterable[Pairs]) -> Pairs:
    """In order."""
    pairs = np.concatenate([NONE, *parts])
    pairs.sort()
    is_first = np.ones(len(pairs), dtype=bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    return pairs[is_first]


def with_key(ordered: Pairs, key: int) -> Pairs:
    start, end = ordered.searchsorted([key << _BITS, key + 1 << _BITS])
    return ordered[start:end]


def users_by_key(parts: Iterable[Pairs], size: int = 0) -> Numbers:
    """Indexed by key: as far as the last that has users, and at least `size` long."""
    return np.bincount(keys_of(distinct(parts)), minlength=size)


def ranked(values: Numbers, is_shown: NDArray[np.bool_]) -> list[int]:
    keys = np.flatnonzero(is_shown)
    return list(keys[np.argsort(-values[keys], kind="stable")].tolist())
