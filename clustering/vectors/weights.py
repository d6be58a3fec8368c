"""How much each term says about each page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from clustering.text.memo import Memo
from clustering.text.scripts import ANY_HAN, ANY_HANGUL, KATAKANA, pairs
from clustering.vectors.term_table import TermTable

_UNSHARED = 0.5
_STEM_LETTERS = 5
_LOANWORD = re.compile(f"[{KATAKANA}]{{4,}}")
# The pieces of its words count this much for a page of up to so many words, and less beyond.
_PIECES, _SHORT_PAGE_WORDS = 0.8, 25


class Focus(NamedTuple):
    """How narrow the subjects are that similarity looks for."""

    rarity_power: float
    in_headline: float
    neighbours: int
    chance_per_word: float
    """The longer two pages are, the larger a cosine they reach by chance."""


INTERESTS = Focus(2, 1.8, 3, 0.0004)
"""Of a day's pages, where goods and long pages must not merge on their commoner words."""
SUBJECTS = Focus(1.5, 1, 5, 0)
"""Of a collection's documents."""


def tfidf_weights(table: TermTable) -> csr_array:
    """As in the patent. A row for each page and a column for each term."""
    return table.matrix(table.times * idf(table))


def idf(table: TermTable) -> np.ndarray:
    return np.asarray(1 + np.log((1 + len(table)) / (1 + table.spread)))


def rarity_weights(table: TermTable, focus: Focus = INTERESTS) -> csr_array:
    """By how often, how early and how rare in the language. There is no idf, which within one
    day would punish the very word that the day is about.
    """
    return table.matrix(
        (1 + 1.25 * np.log(table.times))
        * (1 + 0.5 * np.exp(-table.position / 10))
        * (table.rarity / 100) ** focus.rarity_power
        * np.where(table.in_headline, focus.in_headline, 1)
        * np.where(table.spread == 1, _UNSHARED, 1)
        # Its words and their pairs already speak for a longer compound.
        * (table.sizes[table.column] <= 2)
    )


def with_pieces(table: TermTable, weights: csr_array) -> csr_array:
    """Add columns for the pieces of words. Short texts share these when they share no word."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    is_word = table.sizes == 1
    pieces = list(map(_PIECES_OF.__getitem__, compress(table.keys, is_word.tolist())))
    sizes = np.zeros(len(table.keys), dtype=np.intp)
    sizes[is_word] = list(map(len, pieces))
    columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(pieces)), np.int32)
    of_terms = csr_array(
        (np.repeat(sizes, sizes) ** -0.75, columns, np.append(0, sizes.cumsum())),
        shape=(len(sizes), len(numbers) + 1),
    )
    words = np.maximum(table.sum_by_page(table.is_word), _SHORT_PAGE_WORDS)
    shortness = diags_array(_PIECES * _SHORT_PAGE_WORDS / words)
    return csr_array(hstack([weights, csr_array(shortness @ weights @ of_terms)]))


def _pieces(word: str) -> Sequence[str]:
    """Chinese characters, pairs of Korean syllables, or the start: "geolo" of geologist.

    A compound of loanwords names its kind last, so it gives its end too.
    """
    if characters := ANY_HAN.findall(word):
        return characters
    if ANY_HANGUL.match(word):
        return pairs(word)
    if _LOANWORD.fullmatch(word):
        return [word[:_STEM_LETTERS], word[-_STEM_LETTERS:]]
    return [word[:_STEM_LETTERS]] if len(word) >= _STEM_LETTERS else []


_PIECES_OF = Memo(_pieces)
