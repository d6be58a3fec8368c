"""Tells whether two interests, of other users or days, are about the same thing."""

import re
from collections.abc import Iterable, Iterator
from math import hypot, sqrt
from unicodedata import normalize

from clustering.text.scripts import HAN, HANGUL, KANA, KANA_MARKS, pairs

SAME_THEME = 0.3
_UNSPACED = re.compile(f"[{KANA}{KANA_MARKS}{HAN}{HANGUL}]")

Vector = dict[str, float]


def fold(term: str) -> str:
    """The same for spellings that a searcher would not tell apart."""
    return normalize("NFKC", term).casefold().strip()


def vector(keywords: Iterable[tuple[str, float]]) -> Vector:
    """Of unit length. It goes by pieces, so that アイス is close to アイスクリーム."""
    found: Vector = {}
    for term, weight in keywords:
        pieces = list(_pieces(fold(term)))
        for piece in pieces:
            found[piece] = found.get(piece, 0) + sqrt(weight / len(pieces))
    length = hypot(*found.values()) or 1
    return {piece: weight / length for piece, weight in found.items()}


def closeness(one: Vector, other: Vector) -> float:
    return sum([one[piece] * other[piece] for piece in one.keys() & other.keys()])


def _pieces(term: str) -> Iterator[str]:
    for word in term.split():
        if _UNSPACED.search(word):
            yield from pairs(word) or [word]
        else:
            yield word.removesuffix("s")[:7]
