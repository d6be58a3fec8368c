"""Judges whether a cluster is about a subject that must not reach ad delivery."""

from collections import Counter
from collections.abc import Sequence
from math import log, sqrt

from clustering.term_table import TermTable

_HINT = 0.35
_IN_HEADLINE = 2.0
# One mention is enough for a page of this many words. The need grows with the square root.
_WORDS_PER_MENTION = 7


def sensitivities(table: TermTable) -> list[float]:
    """For each page: 0 without any sign, and 1 or more if the page is about such a subject."""
    words = table.sum_by_page(table.times * table.is_word).tolist()
    return [
        _evidence(table, page) / sqrt(max(1, words[page] / _WORDS_PER_MENTION))
        for page in range(len(table))
    ]


def is_sensitive(pages: Sequence[float]) -> bool:
    """If a third of the pages are about such a subject, or most of them come close."""
    about, close = sum(page >= 1 for page in pages), sum(page >= 0.55 for page in pages)
    return about * 3 >= len(pages) or (close >= 2 and close * 2 > len(pages))


def _evidence(table: TermTable, page: int) -> float:
    signs = [s for s in table.readings[page].signs if s.sentence not in table.left_out[page]]
    headline = {sign.entry for sign in signs if sign.in_headline and not sign.is_hint}
    return sum(
        (1 + log(times)) * (_HINT if is_hint else _IN_HEADLINE if entry in headline else 1)
        for (entry, is_hint), times in Counter(sign[:2] for sign in signs).items()
    )
