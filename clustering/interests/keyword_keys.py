"""Tells which interests a keyword finds, by keys that can be stored with each interest.

A keyword finds an interest that has all keys of one of its `wanted_keys`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from clustering.interests.interest import Interest
from clustering.text.kana import in_katakana
from clustering.text.memo import CACHED_WORDS
from clustering.text.word_parts import part_stems

_LATIN_WORD = re.compile("[a-z]+")


def keyword_keys(interest: Interest) -> set[str]:
    """Return the keys of the keywords that ad delivery may see of an interest.

    They are each whole keyword, the stems of its words, and the stems of those words' parts.
    """
    language = interest.language
    return set[str]().union(*(_keys(e.term, e.stems, language) for e in interest.keywords))


def wanted_keys(keyword: str, readings: Iterable[Iterable[str]]) -> list[frozenset[str]]:
    """Return the sets of keys by which a keyword finds. `readings` are its `word_keys`."""
    by_stems = (frozenset(map(in_katakana, stems)) for stems in readings)
    return list(dict.fromkeys([frozenset([loosely(keyword)]), *by_stems]))


def loosely(text: str) -> str:
    """Return a text without its differences in width, letter case, kana and spacing."""
    return in_katakana(" ".join(normalize("NFKC", text).casefold().split()))


@lru_cache(CACHED_WORDS)
def _keys(term: str, stems: str, language: str) -> frozenset[str]:
    # A Latin stem is no word of the lists ("smartphon"), so the term's own words are cut.
    whole, words = loosely(term), stems.split()
    compounds = [*_LATIN_WORD.findall(whole), *(each for each in words if not each.isascii())]
    parts = [part for each in compounds for part in part_stems(each, language)]
    return frozenset([whole, *map(in_katakana, [*words, *parts])])


def forget_keywords() -> None:
    """Empty the caches, which hold words that users have read."""
    _keys.cache_clear()
    part_stems.cache_clear()
