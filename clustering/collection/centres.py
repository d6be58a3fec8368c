"""The steps of leader clustering (patent CN103218435A), on the rows of a sparse matrix of ones.

Each row is a set of features. Two sets are alike if |A∩B| / √(|A||B|) reaches the threshold, and
an empty set is like no other. This module stands apart from the estimator because scikit-learn
takes a second to import.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clustering.arrays import Integers, totals

# The default threshold finds reposts and near-copies, and not subjects.
THRESHOLD = 0.7
BATCH_SIZE = 10_000

# Up to this many sets, comparing all pairs is quicker than splitting them.
_ALL_PAIRS_ROWS = 256
# Sets are compared in tiles of this many, which bounds the memory.
_TILE_ROWS = 2048
# Candidate pairs are checked one by one only if they have at most this many features in all.
_MAX_CHECKED_CELLS = 10_000_000
# A dense product does about this many steps in the time of one step of a sparse product.
_DENSE_SPEED = 300
# Differences this small are rounding errors.
_SLACK = 1e-9


class _Tile(NamedTuple):
    """A group of sets of much the same size, each with its rarest features first."""

    rows: Integers
    """The row that each set has in the whole matrix."""
    sizes: Integers
    """The number of features in each set, in rising order."""
    sets: csr_array


def lead(sets: csr_array, threshold: float) -> Integers:
    """Return each row's centre. The first free row becomes one, and takes all free rows like it."""
    size = sets.shape[0]
    centres = np.arange(size)
    if size <= _ALL_PAIRS_ROWS:
        sizes = np.diff(sets.indptr).astype(np.int64)
        alike = (sets @ sets.T).toarray() >= _needed(np.outer(sizes, sizes), threshold)
        is_free = np.ones(size, dtype=bool)
        for row in range(size):
            if is_free[row]:
                centres[alike[row] & is_free] = row
                is_free &= ~alike[row]
        return centres
    # All centres of the first half take their rows before the second half gets any centre.
    half = size // 2
    centres[:half] = lead(sets[:half], threshold)
    early, late = np.unique(centres[:half]), np.arange(half, size)
    centres[late] = join(late, sets[late], early, sets[early], threshold)
    free = late[centres[late] == late]
    centres[free] = free[lead(sets[free], threshold)]
    return centres


def merges(size: int, batch_size: int) -> Iterator[tuple[range, range]]:
    """Yield the rows of the two batches of each merge, until one batch is left."""
    width = batch_size
    while width < size:
        for middle in range(width, size, 2 * width):
            yield range(middle - width, middle), range(middle, min(middle + width, size))
        width *= 2


def final_centres(centres: Integers) -> Integers:
    """Follow each row to its centre, that to the centre that it joined, and so on."""
    while not np.array_equal(further := centres[centres], centres):
        centres = further
    return centres


def join(
    late: Integers, sets: csr_array, early: Integers, centres: csr_array, threshold: float
) -> Integers:
    """Return, for each `late` row, the first `early` row that is like it, or else itself.

    `sets` are those of the late rows, and `centres` those of the early ones.
    """
    joined = late.copy()
    features, times = np.unique(np.append(sets.indices, centres.indices), return_counts=True)
    if len(features):
        ranks = np.zeros(features[-1] + 1, dtype=np.int32)
        ranks[features[np.argsort(times, kind="stable")]] = np.arange(len(features))
        centre_tiles = list(_tiles(centres, ranks, len(features)))
        for tile in _tiles(sets, ranks, len(features)):
            for other in centre_tiles:
                ours, theirs = _alike(tile, other, threshold)
                np.minimum.at(joined, tile.rows[ours], early[other.rows[theirs]])
    return joined


def _needed(size_products: Integers, threshold: float) -> Integers:
    """Return how many features two sets must share to be alike, given |A| × |B|."""
    return np.maximum(np.ceil(threshold * np.sqrt(size_products) - _SLACK), 1).astype(np.int64)


def _tiles(sets: csr_array, ranks: Integers, width: int) -> Iterator[_Tile]:
    """Yield the sets that are not empty in tiles, with each feature numbered by its rank."""
    ranked = csr_array((sets.data, ranks[sets.indices], sets.indptr), (sets.shape[0], width))
    sizes = np.diff(sets.indptr).astype(np.int64)
    order = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
    for start in range(0, len(order), _TILE_ROWS):
        rows = order[start : start + _TILE_ROWS]
        tile = ranked[rows]
        tile.sort_indices()
        yield _Tile(rows, sizes[rows], tile)


def _alike(one: _Tile, other: _Tile, threshold: float) -> tuple[Integers, Integers]:
    """Return the pairs of sets that are alike, as their places in one tile and in the other.

    This uses prefix filtering. If two sets share n features, then the k rarest of those stand
    among the |A| - n + k rarest of each set, its prefix. So only pairs whose prefixes share k
    features need to be compared whole.
    """
    smaller, larger = min(one.sizes[-1], other.sizes[-1]), max(one.sizes[0], other.sizes[0])
    if smaller < threshold**2 * larger - _SLACK:  # Their sizes alone set them too far apart.
        return one.rows[:0], other.rows[:0]
    k = 3 + int(larger) // 8  # Any k gives the same pairs. Larger sets filter best with more.
    prefixes = _prefixes(one, other, threshold, k), _prefixes(other, one, threshold, k)
    common = np.flatnonzero(_set_counts(one.sets) * _set_counts(other.sets))
    dense_cost = len(one.rows) * len(other.rows) * len(common) / _DENSE_SPEED
    if _set_counts(prefixes[0]) @ _set_counts(prefixes[1]) <= dense_cost:
        shared = prefixes[0] @ prefixes[1].T
        least = min(k, int(_needed(one.sizes[0] * other.sizes[0], threshold)))
        cells = np.flatnonzero(shared.data >= least)
        ours, theirs = np.searchsorted(shared.indptr, cells, "right") - 1, shared.indices[cells]
        needed = _needed(one.sizes[ours] * other.sizes[theirs], threshold)
        is_candidate = shared.data[cells] >= np.minimum(needed, k)
        ours, theirs, needed = ours[is_candidate], theirs[is_candidate], needed[is_candidate]
        if one.sizes[ours].sum() + other.sizes[theirs].sum() <= min(dense_cost, _MAX_CHECKED_CELLS):
            is_alike = one.sets[ours].multiply(other.sets[theirs]).sum(axis=1) >= needed
            return ours[is_alike], theirs[is_alike]
    # Long texts share so many rare features that comparing every pair is quicker.
    overlaps = np.zeros((len(one.rows), len(other.rows)), dtype=np.float32)
    for start in range(0, len(common), _TILE_ROWS):
        columns = common[start : start + _TILE_ROWS]
        left, right = (tile.sets[:, columns].astype(np.float32).toarray() for tile in (one, other))
        overlaps += left @ right.T
    ours, theirs = np.nonzero(overlaps >= _needed(np.outer(one.sizes, other.sizes), threshold))
    return ours, theirs


def _set_counts(sets: csr_array) -> Integers:
    """Return the number of sets that have each feature."""
    return np.bincount(sets.indices, minlength=sets.shape[1])


def _prefixes(tile: _Tile, other: _Tile, threshold: float, k: int) -> csr_array:
    """Return the tile's sets, each cut to the prefix that a set of the other tile must meet."""
    # A set that is like A has at least threshold² × |A| features.
    partners = np.maximum(np.floor(threshold**2 * tile.sizes).astype(np.int64), other.sizes[0])
    lengths = np.clip(tile.sizes - _needed(tile.sizes * partners, threshold) + k, 0, tile.sizes)
    starts = totals(lengths).astype(np.int32)
    cells = np.arange(starts[-1]) + np.repeat(tile.sets.indptr[:-1] - starts[:-1], lengths)
    return csr_array((tile.sets.data[cells], tile.sets.indices[cells], starts), tile.sets.shape)
