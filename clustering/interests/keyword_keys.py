"""Tells which interests a keyword finds, by keys that can be stored with each interest.

A keyword finds an interest that has all keys of one of its `wanted_keys`.
"""

import re
from collections.abc import Iterable

from clustering.interests.interest import Interest
from clustering.text.clean import caseless
from clustering.text.kana import in_katakana
from clustering.text.word_parts import part_stems

# Shorter words than these have no parts.
_LATIN_COMPOUND = re.compile("[a-z]{8,}")
_OTHER_COMPOUND = re.compile(r"(?<!\S)(?=[!-~]*[^ -~])\S{3,}")


def keyword_keys(interest: Interest) -> set[str]:
    """Return the keys of the keywords that ad delivery may see of an interest.

    They are each whole keyword, the stems of its words, and the stems of those words' parts.
    """
    # One call folds all terms, which is several times as quick as a call for each.
    terms = list(filter(None, loosely("\0".join([e.term for e in interest.keywords])).split("\0")))
    stems = " ".join([each.stems for each in interest.keywords])
    # A Latin stem is no word of the lists ("smartphon"), so the terms' own words are cut.
    compounds = {*_LATIN_COMPOUND.findall(" ".join(terms)), *_OTHER_COMPOUND.findall(stems)}
    parts = [part for each in compounds for part in part_stems(each, interest.language)]
    return {*terms, *in_katakana(" ".join([stems, *parts])).split()}


def wanted_keys(keyword: str, readings: Iterable[Iterable[str]]) -> list[frozenset[str]]:
    """Return the sets of keys by which a keyword finds. `readings` are its `word_keys`."""
    by_stems = (frozenset(map(in_katakana, stems)) for stems in readings)
    return list(dict.fromkeys([frozenset([loosely(keyword)]), *by_stems]))


def loosely(text: str) -> str:
    """Return a text without its differences in width, letter case, kana and spacing."""
    return in_katakana(" ".join(caseless(text).split()))


def forget_keywords() -> None:
    """Empty the cache, which holds words that users have read."""
    part_stems.cache_clear()
