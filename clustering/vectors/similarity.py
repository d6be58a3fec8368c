"""Measures how alike pages are. docs/method.md gives the reasons and the scores."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, eye_array

from clustering.arrays import Matrix, blocks
from clustering.vectors.term_table import TermTable
from clustering.vectors.weights import (
    INTERESTS,
    Focus,
    brevity,
    rarity_weights,
    scaled_rows,
    tfidf_weights,
    with_pieces,
)

Weighting = Literal["rarity", "tfidf"]

# Pages on different subjects reach this cosine by chance. A neighbour's closeness is the excess.
_CHANCE_COSINE = 0.1
# Together, a page's neighbours weigh up to this many times as much as the page.
_MAX_BORROWED = 2
# They weigh half of that when their closeness adds up to this.
_HALF_WEIGHT_CLOSENESS = 0.4
# Borrowing raises the weak similarities most, and this power lowers them again.
_CONTRAST_POWER = 1.4
# The power is up to this much lower for a pair with short prose, which has few words to share.
_SHORT_PROSE_RELIEF = 0.6
# Nothing is taken off for chance between pages of up to this many different words.
_SHORT_PAGE_WORDS = 80


def similarities(
    table: TermTable, weighting: Weighting, order_weight: float = 0, focus: Focus = INTERESTS
) -> Matrix:
    """Return the similarity of each pair of pages, from 0 to 1.

    With `order_weight`, pages that stand n apart in the table gain that much divided by n.
    """
    if len(table) == 1:  # Sparse arrays cost milliseconds, however small they are.
        return np.ones((1, 1), dtype=np.float32)
    if weighting == "tfidf":
        matrix = cosines(tfidf_weights(table))
    else:
        weights = with_pieces(table, rarity_weights(table, focus))
        matrix = _beyond_chance(cosines(weights), table, focus.chance_per_word)
        matrix = _with_neighbours(matrix, focus.neighbours)
        powers = (_CONTRAST_POWER - _SHORT_PROSE_RELIEF * brevity(table, focus)).astype(np.float32)
        for block in blocks(len(matrix)):
            matrix[block] **= np.minimum.outer(powers[block], powers)
    if order_weight:
        places = np.arange(len(matrix))
        for page, row in enumerate(matrix):
            np.minimum(row + order_weight / np.maximum(abs(places - page), 1), 1, out=row)
    return matrix


def cosines(weights: csr_array) -> Matrix:
    """Return the cosine of each pair of rows. Even an empty row has 1 with itself."""
    size = weights.shape[0]
    row_of_value = np.repeat(np.arange(size), np.diff(weights.indptr))
    lengths = np.sqrt(np.bincount(row_of_value, weights.data**2, size))
    rows = scaled_rows(weights, 1 / np.maximum(lengths, 1e-9))
    rows.sort_indices()  # So that a pair is summed in one order, whichever page comes first.
    columns = rows.T.tocsr()
    matrix = np.empty((size, size), dtype=np.float32)
    for block in blocks(size):
        matrix[block] = (rows[block] @ columns).toarray()
    np.fill_diagonal(matrix, 1)
    return matrix


def _beyond_chance(matrix: Matrix, table: TermTable, per_word: float) -> Matrix:
    """Take off, in place, the cosine that long pages reach because they share many words."""
    roots = np.sqrt(table.sum_by_page(table.is_word), dtype=np.float32)
    for block in blocks(len(matrix)):
        mean_words = np.outer(roots[block], roots)  # The geometric mean, for each pair.
        chance = np.maximum(mean_words - _SHORT_PAGE_WORDS, 0) * np.float32(per_word)
        matrix[block] = np.maximum(matrix[block] - chance, 0) / (1 - chance)
    return matrix


def _with_neighbours(matrix: Matrix, neighbours: int) -> Matrix:
    """Return the cosines after each page has borrowed the terms of its nearest neighbours.

    Two pages on one subject may share no word, and still each share many with a third.
    """
    size = len(matrix)
    count = min(neighbours, size - 1)
    np.fill_diagonal(matrix, 0)
    ranked = (np.argsort(-matrix[block], axis=1, kind="stable") for block in blocks(size))
    nearest = np.vstack([each[:, :count].copy() for each in ranked])
    closeness = np.maximum(np.take_along_axis(matrix, nearest, axis=1) - _CHANCE_COSINE, 0)
    np.fill_diagonal(matrix, 1)
    total_closeness = closeness.sum(axis=1, keepdims=True)
    shares = _MAX_BORROWED * closeness / (total_closeness + _HALF_WEIGHT_CLOSENESS)
    row_starts = count * np.arange(size + 1)
    borrowed = csr_array((shares.ravel(), nearest.ravel(), row_starts), matrix.shape)
    mix = borrowed + eye_array(size, dtype=np.float32)
    # This is mix @ matrix @ mix.T, in two steps so that only two dense matrices exist at once.
    matrix[:] = (mix @ matrix).T
    products: Matrix = mix @ matrix
    lengths = np.sqrt(products.diagonal())
    products /= lengths
    products /= lengths[:, None]
    np.maximum(products, products.T, out=matrix)  # Rounding left them not quite symmetric.
    return np.minimum(matrix, 1, out=matrix)
