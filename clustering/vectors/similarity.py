"""How alike the pages of a day are. docs/method.md gives the reasons and the scores."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from clustering.arrays import Matrix, blocks
from clustering.vectors.term_table import TermTable
from clustering.vectors.weights import INTERESTS, Focus, rarity_weights, tfidf_weights, with_pieces

Weighting = Literal["rarity", "tfidf"]

# Pages on different subjects reach this cosine by chance.
_CHANCE = 0.1
# Together, the neighbours weigh up to twice the page, and half of that at this total closeness.
_HALF_TRUST = 0.4
_CONTRAST = 1.4
_SHORT_WORDS = 80


def similarities(
    table: TermTable, weighting: Weighting, order_weight: float = 0, focus: Focus = INTERESTS
) -> Matrix:
    """From 0 to 1. With `order_weight`, pages n apart in the day gain that much divided by n."""
    if len(table) == 1:  # Sparse arrays cost milliseconds, however small they are.
        return np.ones((1, 1), dtype=np.float32)
    if weighting == "tfidf":
        matrix = cosines(tfidf_weights(table))
    else:
        weights = with_pieces(table, rarity_weights(table, focus))
        matrix = _beyond_chance(cosines(weights), table, focus.chance_per_word)
        matrix = _with_neighbours(matrix, focus.neighbours)
        matrix **= _CONTRAST  # Borrowing raised the weak similarities most.
    if order_weight:
        places = np.arange(len(matrix))
        for page, row in enumerate(matrix):
            np.minimum(row + order_weight / np.maximum(abs(places - page), 1), 1, out=row)
    return matrix


def cosines(weights: csr_array) -> Matrix:
    lengths = np.sqrt(weights.multiply(weights).sum(axis=1))
    rows = csr_array(diags_array(1 / np.maximum(lengths, 1e-9)) @ weights)
    rows.sort_indices()  # So that a pair is summed in one order, whichever page comes first.
    columns, size = rows.T.tocsr(), len(lengths)
    matrix = np.empty((size, size), dtype=np.float32)
    for block in blocks(size):
        matrix[block] = (rows[block] @ columns).toarray()
    np.fill_diagonal(matrix, 1)
    return matrix


def _beyond_chance(matrix: Matrix, table: TermTable, per_word: float) -> Matrix:
    """Any two long pages share words. What short ones do is left to the threshold."""
    roots = np.sqrt(table.sum_by_page(table.is_word), dtype=np.float32)
    for block in blocks(len(matrix)):
        chance = np.maximum(np.outer(roots[block], roots) - _SHORT_WORDS, 0) * np.float32(per_word)
        matrix[block] = np.maximum(matrix[block] - chance, 0) / (1 - chance)
    return matrix


def _with_neighbours(matrix: Matrix, neighbours: int) -> Matrix:
    """The cosines after each page has borrowed the terms of its nearest neighbours.

    Two pages on one subject may share no word, and still each share many with a third.
    """
    size = len(matrix)
    count = min(neighbours, size - 1)
    np.fill_diagonal(matrix, 0)
    ranked = (np.argsort(-matrix[block], axis=1, kind="stable") for block in blocks(size))
    nearest = np.vstack([each[:, :count].copy() for each in ranked])
    closeness = np.maximum(np.take_along_axis(matrix, nearest, axis=1) - _CHANCE, 0)
    np.fill_diagonal(matrix, 1)
    shares = 2 * closeness / (closeness.sum(axis=1, keepdims=True) + _HALF_TRUST)
    borrowed = csr_array(
        (shares.ravel(), nearest.ravel(), count * np.arange(size + 1)), (size,) * 2
    )
    mix = borrowed + eye_array(size, dtype=np.float32)
    matrix[:] = (mix @ matrix).T
    products: Matrix = mix @ matrix
    lengths = np.sqrt(products.diagonal())
    products /= lengths
    products /= lengths[:, None]
    np.maximum(products, products.T, out=matrix)  # Rounding left them not quite symmetric.
    return np.minimum(matrix, 1, out=matrix)
