"""Finds the words of which a compound is made: カメラ in ミラーレスカメラ, phone in smartphone.

A word is cut where both sides are commoner words than the whole, much as in Koehn and Knight,
"Empirical Methods for Compound Splitting" (2003). So "party" holds no "art".
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import filterfalse

import Stemmer

from clustering.text.memo import CACHED_WORDS
from clustering.text.rarity import MAX_RARITY, rarity
from clustering.text.scripts import ANY_HAN, ANY_HANGUL, KATAKANA

# No word is this long, and the cuts to try grow with the length.
_MAX_CHARS = 30
# Shorter strings of Latin letters are words by chance: the "pet" of "carpet".
_MIN_LETTERS = 4
# The last part keeps so many letters of the stem, or it is an ending: the "ring" of "starring".
_MIN_STEM_LETTERS = 3
# Two kana are a word by chance in a word of the lists: the パン of シャンパン.
_MIN_KANA = 3
# A word that no list has is most often a new compound, and may have shorter parts: ホットヨガ.
_MIN_KANA_IF_UNLISTED = 2
# Few single loanwords are this long.
_KANA_OF_TWO_WORDS = 9
# One character may end a compound, as 酒 ends 日本酒. At its start, it would cut 東京都 wrongly.
_MIN_CHARACTERS = 2
_IN_KATAKANA = re.compile(f"[{KATAKANA}]+")
# Writers add or leave out the ー that ends a word of at least four kana: サーバー, サーバ.
_LAST_LONG_VOWEL = re.compile("(?<=...)ー$")


@lru_cache(CACHED_WORDS)
def part_stems(word: str, language: str) -> frozenset[str]:
    """Return the stems of a lower-case word's parts, and of their parts. Most words have none.

    `language` is that of the text, which tells Chinese characters from Japanese ones.
    """
    if len(word) > _MAX_CHARS or not (parts := _halves(word, language)):
        return frozenset()
    longer = (each for each in parts if len(each) > _MIN_CHARACTERS)
    return frozenset(map(_stem, parts)).union(*(part_stems(each, language) for each in longer))


def with_parts(weights: Mapping[str, float]) -> dict[str, float]:
    """Return some stems' weights, and give each part of a compound the weight of the whole.

    Latin stems are left whole, since they are no words of the lists ("smartphon").
    """
    extended = dict(weights)
    for stem in filterfalse(str.isascii, weights):
        # A set's order differs between processes, and that of a sum must not.
        for part in sorted(part_stems(stem, "ja")):
            extended[part] = max(extended.get(part, 0), weights[stem])
    return extended


def _halves(word: str, language: str) -> tuple[str, ...]:
    """Return the two sides of a word's best cut, or nothing if it has none."""
    listed_in, cuts = _cuts(word, language)
    if not cuts:
        return ()
    whole = _rarity(word, listed_in)
    rarities = {
        (first, last): (_rarity(first, listed_in), _rarity(last, listed_in))
        for first, last in [(word[:cut], word[cut:]) for cut in cuts]
    }
    if known := [pair for pair in rarities if max(rarities[pair]) < whole]:
        return min(known, key=lambda pair: sum(rarities[pair]))
    is_compound = whole == MAX_RARITY or len(word) >= _KANA_OF_TWO_WORDS
    if not (is_compound and _IN_KATAKANA.fullmatch(word)):
        return ()
    # The lists lack many loanwords, such as イヤホン. So one listed side decides: the longest, and
    # of equals the last, which names the thing.
    merits = [
        (len(side), place, pair)
        for pair in rarities
        for place, side in enumerate(pair)
        if rarities[pair][place] < whole and min(map(len, pair)) >= _MIN_KANA
    ]
    return max(merits)[-1] if merits else ()


def _cuts(word: str, language: str) -> tuple[str, range]:
    """Return the language whose list has a word's parts, and the places where it may be cut."""
    if word.isascii():
        if len(word) < 2 * _MIN_LETTERS:
            return "en", range(0)
        last = min(len(word) - _MIN_LETTERS, len(_stem(word)) - _MIN_STEM_LETTERS)
        return "en", range(_MIN_LETTERS, last + 1)
    if _IN_KATAKANA.fullmatch(word):
        is_new = len(word) > 2 * _MIN_KANA_IF_UNLISTED and _rarity(word, "ja") == MAX_RARITY
        least = _MIN_KANA_IF_UNLISTED if is_new else _MIN_KANA
        return "ja", range(least, len(word) - least + 1)
    if ANY_HAN.match(word[-1]):
        return "zh" if language == "zh" else "ja", range(_MIN_CHARACTERS, len(word))
    cuts = range(_MIN_CHARACTERS, len(word) - _MIN_CHARACTERS + 1)
    if ANY_HANGUL.search(word):
        return "ko", cuts
    return "ja", cuts if ANY_HAN.search(word) else range(0)


def _rarity(word: str, language: str) -> int:
    """Return a word's rarity. A stem in katakana may lack the ー of its usual spelling."""
    if language == "ja" and len(word) >= _MIN_KANA:
        return min(rarity(word, "ja"), rarity(f"{word}ー", "ja"))
    return rarity(word, language)


def _stem(word: str) -> str:
    """Return a word's key, as the analyser has it. Threads must not share a stemmer."""
    if word.isascii():
        return str(Stemmer.Stemmer("english", 0).stemWord(word))
    return _LAST_LONG_VOWEL.sub("", word)
