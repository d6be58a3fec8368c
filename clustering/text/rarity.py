"""How rare a word is in its language at large.

Fixed background frequencies make small days work: within one day, idf punishes the very word
that the day is about. They also keep one user's result independent of all other users.
"""

from functools import cache

from wordfreq import available_languages, read_cBpack

MAX_RARITY = 500
_LARGE_LISTS = ("en", "ja", "ru", "zh")


def rarity(word: str, language: str) -> int:
    """7 minus the Zipf frequency of a lower-case word, in hundredths: from 1 (の) to 500 (rare)."""
    return _rarities(language).get(word, MAX_RARITY)


@cache
def listed_languages() -> frozenset[str]:
    return frozenset(available_languages("small"))


@cache
def _rarities(language: str) -> dict[str, int]:
    rarities: dict[str, int] = {}
    if path := available_languages("large" if language in _LARGE_LISTS else "small").get(language):
        # wordfreq lists words in bands of 0.01 Zipf, downwards from Zipf 9.
        for number, words in enumerate(read_cBpack(path)[: MAX_RARITY + 200]):
            rarities.update(dict.fromkeys(words, max(number - 200, 1)))
    return rarities
