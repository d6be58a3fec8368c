"""Tells whether two interests, of other users or days, are about the same thing."""

import re
from collections.abc import Iterable, Iterator
from math import hypot, sqrt
from unicodedata import normalize

from clustering.text.scripts import HAN, HANGUL, KANA, KANA_MARKS, pairs

SAME_THEME = 0.3
"""Two interests belong to one theme if the cosine of their keywords is at least this."""
# A word in a script with spaces is known by this many of its first letters.
_STEM_LETTERS = 7
# This matches a character of Japanese, Chinese or Korean, whose compounds have no spaces.
_UNSPACED = re.compile(f"[{KANA}{KANA_MARKS}{HAN}{HANGUL}]")

Vector = dict[str, float]
"""A sparse vector, which has a weight for each piece of a keyword."""


def fold(term: str) -> str:
    """Return one form for all spellings that a searcher would not tell apart."""
    return normalize("NFKC", term).casefold().strip()


def vector(keywords: Iterable[tuple[str, float]]) -> Vector:
    """Return keywords as a unit vector of pieces, so that アイス is close to アイスクリーム."""
    weights: Vector = {}
    for term, weight in keywords:
        pieces = list(_pieces(fold(term)))
        for piece in pieces:
            weights[piece] = weights.get(piece, 0) + sqrt(weight / len(pieces))
    length = hypot(*weights.values()) or 1
    return {piece: weight / length for piece, weight in weights.items()}


def closeness(one: Vector, other: Vector) -> float:
    """Return the cosine of two unit vectors."""
    return sum([one[piece] * other[piece] for piece in one.keys() & other.keys()])


def _pieces(term: str) -> Iterator[str]:
    """Yield the start of each word, or its pairs of letters if its script has no spaces."""
    for word in term.split():
        if _UNSPACED.search(word):
            yield from pairs(word) or [word]
        else:
            yield word.removesuffix("s")[:_STEM_LETTERS]
