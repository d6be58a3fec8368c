"""The vectors of a catalog's items, and their cosines with an interest's."""

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Integers, Scores
from clustering.meaning.spaces import VECTOR_LENGTH, Vectors

# Three times the standard error of a cosine that is estimated from signs.
_SLACK = 0.24


class ItemIndex:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._signs = _signs(vectors).T.copy()

    def ceilings(self, vector: Vectors) -> Scores:
        """For each item, a cosine that it is all but sure not to pass. A tenth of the work.

        The share of coordinates whose signs differ estimates the angle (Charikar's SimHash).
        """
        differing = np.zeros(len(self._vectors), np.uint16)
        for column, own in zip(self._signs, _signs(vector), strict=True):
            differing += np.bitwise_count(column ^ own)
        angles = differing * np.float32(np.pi / len(vector))
        return np.asarray((np.float32(np.pi / 2 + _SLACK) - angles).clip(0, 1))

    def cosines(self, vector: Vectors, items: Integers) -> Scores:
        """From 0 to 1. The sums stay below 2**24, so they are exact."""
        products = self._vectors[items].astype(np.float32) @ vector.astype(np.float32)
        return np.asarray((products / np.float32(VECTOR_LENGTH**2)).clip(0, 1))


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    return np.packbits(vectors > 0, axis=-1).view(np.uint64)
