"""Finds listed words in a text by their letters, however it happens to be cut into words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple
from unicodedata import is_normalized

import numpy as np
from ahocorasick_rs import AhoCorasick

from clustering.arrays import Integers, totals
from clustering.text.clean import clean
from clustering.text.languages import chinese, spaced
from clustering.text.languages.japanese import LONG_VOWEL
from clustering.text.languages.words import Word
from clustering.text.scripts import ANY_HANGUL, ANY_KANA, CJK

# Splitting by this gives spaced text at even positions, and unspaced text at odd ones.
_BY_SCRIPT = re.compile(rf"((?:{CJK.pattern}|ー)+)")


class Sense(IntEnum):
    """What it means for a text to have a listed word."""

    HINT = 1
    """Often near a sensitive subject, but harmless by itself: "symptom"."""
    SENSITIVE = 2
    HARMLESS = 3
    """Holds a sensitive word in another sense: "credit union"."""
    NG = 4
    """Is "no good" as a term, and is dropped."""


class ListedWord(NamedTuple):
    """An entry in a list of sensitive words or of NG words."""

    text: str
    sense: Sense
    within_words: bool = False
    """Whether it also counts as part of a longer word: アイス in アイスクリーム."""
    subject: str = ""


class Occurrence(NamedTuple):
    """An entry, and the words of a text in which it stands."""

    entry: ListedWord
    start: int
    end: int
    """`start` and `end` are places of words, as in a slice."""


class Lexicon:
    """A set of listed words, which are looked for together.

    An entry starts and ends where words do, so 京都 leaves 東京都 alone.

    An entry in capitals is found only in capitals, so that AIDS is not "aid".
    """

    def __init__(self, entries: Iterable[ListedWord]) -> None:
        by_letters: dict[str, list[ListedWord]] = {}
        for entry in entries:
            for letters in _letters(entry.text):
                by_letters.setdefault(letters, []).append(entry)
        self._entries = list(by_letters.values())
        self._may_be_within_words = [any(e.within_words for e in own) for own in self._entries]
        self._search = AhoCorasick(by_letters).find_matches_as_indexes

    def find(self, words: Sequence[Word], offset: int = 0) -> list[Occurrence]:
        """Return where entries stand among the words, the first of which has the place `offset`."""
        bases = [word.base for word in words]
        letters = "".join(bases)
        if not (hits := self._search(LONG_VOWEL.sub("", letters), overlapping=True)):
            return []
        edges = _edges(np.fromiter(map(len, bases), np.intp), letters)
        occurrences = []
        for number, first_letter, end_letter in hits:
            start = bisect_right(edges, first_letter) - 1
            if edges[start] != first_letter and not self._may_be_within_words[number]:
                continue  # Most hits in English are such: "aid" in "said".
            end = bisect_left(edges, end_letter, start)
            starts_a_word, is_long = edges[start] == first_letter, end_letter - first_letter > 2
            is_whole = starts_a_word and edges[end] == end_letter
            for entry in self._entries[number]:
                if not is_whole and not entry.within_words:
                    continue
                # Letters that straddle a boundary may be there by chance: レス解消 in ストレス解消.
                may_straddle = is_long and (starts_a_word or entry.sense is Sense.NG)
                is_there = is_whole or may_straddle or end - start == 1
                if is_there and _has_its_capitals(entry, words[start:end]):
                    occurrences.append(Occurrence(entry, offset + start, offset + end))
        return occurrences


def _has_its_capitals(entry: ListedWord, words: Sequence[Word]) -> bool:
    """Tell whether the words are in capitals, if the entry asks for that."""
    if entry.sense is Sense.NG or not entry.text.isupper():
        return True
    return not any(word.spelling.islower() or word.spelling.istitle() for word in words)


def _edges(sizes: Integers, letters: str) -> Sequence[int]:
    """Return the offsets at which words meet, given their lengths and all their letters.

    The ー of サーバー is not counted, since it is dropped wherever the word was cut.
    """
    edges = totals(sizes)
    if dropped := [vowel.start() for vowel in LONG_VOWEL.finditer(letters)]:
        edges -= np.searchsorted(dropped, edges)
    return edges.data


@cache
def _letters(text: str) -> list[str]:
    """Return the joined bases of an entry's words, in each language that it may be in."""
    if text.isascii() and text.isalpha():
        return [spaced.singular(text.lower())]
    is_clean = text.isalpha() and is_normalized("NFKC", text)  # This is quicker than cleaning.
    parts = _BY_SCRIPT.split(text if is_clean else clean(text))
    parts[::2] = [part and "".join(spaced.bases(part)) for part in parts[::2]]
    variants = {letters := LONG_VOWEL.sub("", "".join(parts))}
    if len(parts) > 1 and not (ANY_KANA.search(letters) or ANY_HANGUL.search(letters)):
        variants |= {chinese.convert(letters, "t2s"), chinese.convert(letters, "s2t")}
    elif not letters.isascii() and len(parts) == 1:
        variants.add("".join(spaced.bases(clean(text), "other")))
    return sorted(filter(None, variants))
