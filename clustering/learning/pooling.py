"""Pools the items that few people were shown, so that a fit cannot tell them apart.

Otherwise the weights of the vectors would show how each such item did, and so what one of its few
people chose. The method is called microaggregation.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from clustering.arrays import Floats, Integers

# Like items are looked for among about so many at a time, since the cost goes with the square.
_BATCH_ITEMS = 1000


def pooled(vectors: Floats, people: csr_array, min_users: int) -> Floats:
    """Replace each vector by the mean of a pool of like ones, which `min_users` people were shown.

    `people` has a row for each item, with an entry for each person who was shown it. An item that
    is left over gets a vector of 0. Like items should stand near each other.
    """
    of_item, means = np.split(people.indices, people.indptr[1:-1]), np.zeros_like(vectors)
    batches = np.array_split(np.arange(len(vectors)), len(vectors) // _BATCH_ITEMS + 1)
    for pool in chain.from_iterable(_pools(each, vectors, of_item, min_users) for each in batches):
        means[pool] = vectors[pool].mean(axis=0)
    return means


def _pools(
    items: Integers, vectors: Floats, people: list[Integers], min_users: int
) -> Iterator[Integers]:
    """Yield pools, each of an item and its nearest free neighbours."""
    cosines, is_free = vectors[items] @ vectors[items].T, np.ones(len(items), bool)
    for first in filter(is_free.item, range(len(items))):
        free, seen = np.flatnonzero(is_free), set[int]()
        nearest = free[np.argsort(-cosines[first, free], kind="stable")]
        for size, place in enumerate(nearest, 1):
            seen.update(people[items[place]].tolist())
            if len(seen) >= min_users:
                is_free[nearest[:size]] = False
                yield items[nearest[:size]]
                break
        else:
            return
