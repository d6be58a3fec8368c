"""Finds the items of a large catalog whose match with an interest is worth working out."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Floats, Integers, Scores
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_kinds import ItemKinds
from clustering.matching.item_tags import ItemTags, Place
from clustering.meaning.spaces import Vectors

# A catalog of up to this many items is matched whole.
_SMALL_CATALOG = 300
# Of a larger one, the first round has this many items.
_FIRST_ROUND = 80
# Each further round reaches this many times as far.
_GROWTH = 8
# The angle between two vectors is estimated from the signs of so many of their coordinates.
_SIGNS = 256
# So many items' signs stay in the processor's cache.
_BLOCK_ITEMS = 8192
# What a shared tag is taken to add to a cosine, by its place in the item. A market adds 1.
_TAG_VALUES = {
    Place.TITLE: 1,
    Place.DESCRIPTION: 0.2,
    Place.KEYWORD: 0.3,
    Place.CATEGORY: 0.5,
}
# A tag of the interest that weighs less than this is left out of the guess.
_MIN_TAG_WEIGHT = 0.06
# So is a tag that would add less than this to an item.
_MIN_TAG_VALUE = 0.04
# An item whose own floor is lower by 0.1 needs a cosine that is lower by about 0.05.
_COSINE_PER_STRENGTH = 0.5


class Candidates:
    """Orders items by a rough guess at their match, which takes a hundredth of the work."""

    def __init__(self, tags: ItemTags, kinds: ItemKinds, vectors: Vectors, floors: Floats) -> None:
        self._handicaps = (floors * _COSINE_PER_STRENGTH).astype(np.float32)
        blocks = (slice(at, at + _BLOCK_ITEMS) for at in range(0, len(vectors), _BLOCK_ITEMS))
        self._signs = [(block, _signs(vectors[block]).T.copy()) for block in blocks]

        # The inverted index: each use of a tag with its item and its value, sorted by tag.
        factors = np.array([_TAG_VALUES.get(place, 0) for place in Place], np.float32)
        markets, chances = map(np.hstack, zip(kinds.markets(), kinds.served_markets(), strict=True))
        items = np.arange(len(floors))
        owners = np.r_[items.repeat(np.diff(tags.starts)), items.repeat(markets.shape[1])]
        all_tags = np.r_[tags.rows["tag"], markets.ravel()]
        values = np.r_[factors[tags.rows["place"]] * tags.rows["weight"], chances.ravel()]
        uses = np.flatnonzero(values >= _MIN_TAG_VALUE)
        uses = uses[np.argsort(all_tags[uses], kind="stable")]
        self._tags, self._items = all_tags[uses], owners[uses]
        self._values = values[uses].astype(np.float32)

    def rounds(self, interest: InterestTable) -> Iterator[Integers]:
        """Yield all items in rounds that grow, the likeliest matches of one interest first."""
        if len(self._handicaps) <= _SMALL_CATALOG:
            yield np.arange(len(self._handicaps))
            return
        guesses, size = self._guesses(interest), _FIRST_ROUND
        left = len(guesses)
        while left:
            size = min(size, left)
            # The best guesses are above the least of any `size` guesses, as of one in each slice.
            floor = guesses[: len(guesses) // size * size].reshape(-1, size).max(axis=0).min()
            near = np.flatnonzero(guesses >= floor)
            items = near[np.argsort(-guesses[near], kind="stable")[:size]]
            yield items
            guesses[items] = -np.inf
            left, size = left - size, size * _GROWTH

    def _guesses(self, interest: InterestTable) -> Scores:
        guesses = -self._handicaps
        if (vector := interest.rows["vector"][0]).any():
            guesses -= self._angles(vector)
        tags = interest.tags
        weights = np.maximum(tags["weight"], tags["part"] / 2).astype(np.float32)
        is_heavy = weights >= _MIN_TAG_WEIGHT
        heavy, weights = tags["tag"][is_heavy], weights[is_heavy]
        starts, ends = (self._tags.searchsorted(heavy, side) for side in ("left", "right"))
        for weight, start, end in zip(weights, starts.tolist(), ends.tolist(), strict=True):
            if start < end:
                np.add.at(guesses, self._items[start:end], self._values[start:end] * weight)
        return guesses

    def _angles(self, vector: Vectors) -> Scores:
        """Estimate each item's angle by the share of signs that differ (Charikar's SimHash)."""
        own, differing = _signs(vector)[:, None], np.empty(len(self._handicaps), np.uint8)
        for block, signs in self._signs:
            np.bitwise_count(signs ^ own).sum(axis=0, dtype=np.uint8, out=differing[block])
        return np.asarray(differing * np.float32(np.pi / _SIGNS))


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    return np.packbits(vectors[..., :_SIGNS] > 0, axis=-1).view(np.uint64)
