"""Cuts keywords into the pieces by which those of two interests are compared."""

import re
from collections.abc import Iterable, Iterator
from math import hypot, sqrt

from clustering.text.clean import caseless
from clustering.text.scripts import HAN, HANGUL, KANA, KANA_MARKS, pairs

# A word in a script with spaces is known by this many of its first letters.
_STEM_LETTERS = 7
# This matches a character of Japanese, Chinese or Korean, whose compounds have no spaces.
_UNSPACED = re.compile(f"[{KANA}{KANA_MARKS}{HAN}{HANGUL}]")

Vector = dict[str, float]
"""A sparse vector, which has a weight for each piece of a keyword."""


def piece_vector(keywords: Iterable[tuple[str, float]]) -> Vector:
    """Return keywords as a unit vector of pieces, so that アイス is close to アイスクリーム."""
    weights: Vector = {}
    for term, weight in keywords:
        pieces = list(_pieces(caseless(term)))
        for piece in pieces:
            weights[piece] = weights.get(piece, 0) + sqrt(weight / len(pieces))
    length = hypot(*weights.values()) or 1
    return {piece: weight / length for piece, weight in weights.items()}


def _pieces(term: str) -> Iterator[str]:
    """Yield the start of each word, or its pairs of letters if its script has no spaces."""
    for word in term.split():
        if _UNSPACED.search(word):
            yield from pairs(word) or [word]
        else:
            yield word.removesuffix("s")[:_STEM_LETTERS]
