"""Weighs how much each term says about each page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from clustering.arrays import Floats, totals
from clustering.text.memo import Memo
from clustering.text.reading import FORM, Form
from clustering.text.scripts import ANY_HAN, ANY_HANGUL, KATAKANA, pairs
from clustering.vectors.term_table import TermTable

# A term's weight grows by this much of the logarithm of its uses.
_REPETITION_GAIN = 1.25
# A page's first term weighs this much more.
_EARLY_BONUS = 0.5
# That bonus falls to 1/e over this many terms.
_EARLY_TERMS = 10
# A term that no other page has keeps this share of its weight.
_UNSHARED_WEIGHT = 0.5
# Its words and their pairs already speak for a longer compound.
_MAX_TERM_WORDS = 2

# The pieces of words count this much on a page of up to so many words, and less on a longer one.
_PIECES_WEIGHT = 0.8
_SHORT_PAGE_WORDS = 25
# Each of a word's n pieces gets the word's weight times n to this power.
_PIECE_COUNT_POWER = -0.75
# The length of the piece that stands for a long word.
_STEM_LETTERS = 5
_LOANWORD = re.compile(f"[{KATAKANA}]{{4,}}")


class Focus(NamedTuple):
    """The parameters that decide how narrow the subjects are that similarity looks for."""

    rarity_power: float
    """The higher, the more a rare word outweighs a common one."""
    in_headline: float
    """A term in the headline weighs this many times as much."""
    neighbours: int
    """The number of nearest pages whose terms a page borrows."""
    chance_per_word: float
    """The cosine that two long pages reach by chance, for each word of their length."""
    short_prose_words: int = 0
    """Prose of fewer different words than this is compared more leniently. See `brevity`."""


INTERESTS = Focus(
    rarity_power=2, in_headline=1.8, neighbours=3, chance_per_word=0.0004, short_prose_words=40
)
"""The focus for a day, where goods and long pages must not merge on their commoner words."""


def tfidf_weights(table: TermTable) -> csr_array:
    """Return the patent's weights, TF-IDF, as a matrix of pages by terms."""
    return table.matrix(table.times * idf(table))


def idf(table: TermTable) -> np.ndarray:
    """Return the smoothed inverse document frequency of each row's term."""
    return np.asarray(1 + np.log((1 + len(table)) / (1 + table.spread)))


def brevity(table: TermTable, focus: Focus) -> Floats:
    """Return how short a piece of prose each page is, from 0 to 1. Text without a verb has 0.

    A product's title is short too, but it names its subject. A paragraph may only touch on it.
    """
    has_verb = table.sum_by_page(table.traits & FORM == Form.VERB) > 0
    missing_words = np.maximum(focus.short_prose_words - table.sum_by_page(table.is_word), 0)
    return np.asarray(has_verb * missing_words / max(focus.short_prose_words, 1))


def rarity_weights(table: TermTable, focus: Focus = INTERESTS) -> csr_array:
    """Weigh terms by how often and how early a page uses them, and how rare they are.

    There is no idf, which within one day would punish the very word that the day is about.
    In short prose rarity counts for less, or one odd word would outweigh all that pages share.
    """
    rarity_power = focus.rarity_power - brevity(table, focus)[table.page]
    return table.matrix(
        (1 + _REPETITION_GAIN * np.log(table.times))
        * (1 + _EARLY_BONUS * np.exp(-table.position / _EARLY_TERMS))
        * (table.rarity / 100) ** rarity_power
        * np.where(table.in_headline, focus.in_headline, 1)
        * np.where(table.spread == 1, _UNSHARED_WEIGHT, 1)
        * (table.sizes[table.column] <= _MAX_TERM_WORDS)
    )


def with_pieces(table: TermTable, weights: csr_array) -> csr_array:
    """Add columns for the pieces of words. Short texts share these when they share no word."""
    column_of_piece: defaultdict[str, int] = defaultdict(count().__next__)
    is_word = table.sizes == 1
    pieces = list(map(_PIECES_OF.__getitem__, compress(table.keys, is_word.tolist())))
    piece_counts = np.zeros(len(table.keys), dtype=np.intp)
    piece_counts[is_word] = list(map(len, pieces))
    columns = np.fromiter(map(column_of_piece.__getitem__, chain.from_iterable(pieces)), np.int32)
    shares = np.repeat(piece_counts, piece_counts) ** _PIECE_COUNT_POWER
    shape = len(table.keys), len(column_of_piece) + 1
    terms_by_pieces = csr_array((shares, columns, totals(piece_counts)), shape)
    page_words = np.maximum(table.sum_by_page(table.is_word), _SHORT_PAGE_WORDS)
    by_shortness = scaled_rows(weights, _PIECES_WEIGHT * _SHORT_PAGE_WORDS / page_words)
    return hstack([weights, by_shortness @ terms_by_pieces], format="csr")


def scaled_rows(matrix: csr_array, factors: Floats) -> csr_array:
    """Multiply each row by its factor. A product with a diagonal matrix takes far longer."""
    scaled = matrix.copy()
    scaled.data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return scaled


def _pieces(word: str) -> Sequence[str]:
    """Return the pieces that a word may share with related words.

    They are its Chinese characters, its pairs of Korean syllables, or its start: "geolo" of
    geologist. A compound of loanwords names its kind last, so it gives its end too.
    """
    if characters := ANY_HAN.findall(word):
        return characters
    if ANY_HANGUL.match(word):
        return pairs(word)
    if _LOANWORD.fullmatch(word):
        return [word[:_STEM_LETTERS], word[-_STEM_LETTERS:]]
    return [word[:_STEM_LETTERS]] if len(word) >= _STEM_LETTERS else []


_PIECES_OF = Memo(_pieces)
