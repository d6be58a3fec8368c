"""How rare a word is in its language at large.

Fixed background frequencies make small days work: within one day, idf punishes the very word
that the day is about. They also keep one user's result independent of all other users.
"""

from functools import cache

from wordfreq import get_frequency_list

MAX_RARITY = 5.0


def rarity(word: str, language: str) -> float:
    """7 minus the Zipf frequency of a lower-case word: from 0 (の) to 5 (rare or unknown)."""
    return _rarities(language).get(word, MAX_RARITY)


@cache
def _rarities(language: str) -> dict[str, float]:
    # wordfreq lists words in bands of 0.01 Zipf, downwards from Zipf 9.
    bands = get_frequency_list(language, "large")[: int((MAX_RARITY + 2) * 100)]
    rarities: dict[str, float] = {}
    for number, words in enumerate(bands):
        rarities.update(dict.fromkeys(words, max(number - 200, 1) / 100))
    return rarities
