"""The kinds of array that the rooms pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Scores = NDArray[np.float32]
"""One for each item of a catalog."""
Matrix = NDArray[np.floating[Any]]
"""Square, with a number for each pair of samples."""

_BLOCK_ROWS = 500


def blocks(rows: int) -> list[slice]:
    """To fill a `Matrix` by. A whole sparse product would be larger than the dense result."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]


def totals(values: NDArray[np.integer] | Flags) -> Integers:
    """The sum of the values before each place, and then of all."""
    sums = np.zeros(len(values) + 1, dtype=np.intp)
    sums[1:] = values
    return sums.cumsum(out=sums)
