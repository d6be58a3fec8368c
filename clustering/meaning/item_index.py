"""What a catalog's items mean, and how near each is to an interest."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Integers, Scores
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.spaces import VECTOR_LENGTH, Vectors
from clustering.meaning.taxonomy import Category, branch, lineage

ITEM_MEANING = np.dtype([("vector", "i1", DIMENSIONS), ("category", "S6"), ("weight", "<f4")])
"""An item's vector, and the category that its text names, if any."""
ItemMeanings = NDArray[np.void]

# A cosine is estimated from so many signs, with three times its standard error as slack.
_SIGNS, _SLACK = 256, 0.29
_BESIDE = 0.6
# So many items' signs stay in the processor's cache.
_BLOCK = 8192


class ItemIndex:
    def __init__(self, meanings: ItemMeanings, handicaps: NDArray[np.float64]) -> None:
        """An item's handicap is taken off each of its cosines."""
        self._vectors = meanings["vector"].copy()
        self._handicaps = handicaps.round(3).astype(np.float32)
        self._nearest = self._handicaps + np.float32(1 - np.pi / 2 - _SLACK)
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(meanings), _BLOCK))
        self._signs = [(block, _signs(self._vectors[block]).T.copy()) for block in blocks]
        self._weights = meanings["weight"].copy()
        self._naming = {
            id.decode(): np.flatnonzero(meanings["category"] == id)
            for id in np.unique(meanings["category"])
        }

    def naming(self, categories: Iterable[Category]) -> Iterator[tuple[Integers, Scores]]:
        """The items that name one of these categories or its kin, and how surely each does.

        A shop's ad names a field and a page its details, so their vectors lie far apart.
        """
        for category in categories:
            for id, kinship in _kin(category.id).items():
                if (items := self._naming.get(id)) is not None:
                    yield items, self._weights[items] * np.float32(category.weight * kinship)

    def least_distances(self, vector: Vectors) -> Scores:
        """For each item, 1 less a cosine that it is all but sure not to pass. A tenth of the work.

        The share of coordinates whose signs differ estimates the angle (Charikar's SimHash).
        """
        own, differing = _signs(vector)[:, None], np.empty(len(self._vectors), np.uint8)
        for block, signs in self._signs:
            np.bitwise_count(signs ^ own).sum(axis=0, dtype=np.uint8, out=differing[block])
        distances = differing * np.float32(np.pi / _SIGNS)
        distances += self._nearest
        return np.asarray(distances.clip(0, 1, out=distances))

    def cosines(self, vector: Vectors, items: Integers) -> Scores:
        """From 0 to 1. The sums stay below 2**24, so they are exact."""
        products = self._vectors[items].astype(np.float32) @ vector.astype(np.float32)
        cosines = products / np.float32(VECTOR_LENGTH**2) - self._handicaps[items]
        return np.asarray(cosines.clip(0, 1))


@cache
def _kin(id: str) -> dict[str, float]:
    """Those above and below, and deep in the tree those beside: Spas and Hotels, of Travel Type."""
    above = lineage(id)
    beside = branch(above[1]) if len(above) > 2 else []
    below = branch(id) if len(above) > 1 else []
    return dict.fromkeys(beside, _BESIDE) | dict.fromkeys([*above, *below], 1)


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    return np.packbits(vectors[..., :_SIGNS] > 0, axis=-1).view(np.uint64)
