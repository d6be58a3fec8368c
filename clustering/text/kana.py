"""For searches that do not mind whether a word is in hiragana or katakana."""

import re

_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_TO_HIRAGANA = {katakana: hiragana for hiragana, katakana in _TO_KATAKANA.items()}
_HIRAGANA = re.compile("[ぁ-ゖ]+")
_LONGEST_MIXED = 12


def in_katakana(text: str) -> str:
    return _HIRAGANA.sub(lambda run: run[0].translate(_TO_KATAKANA), text)


def kana_spellings(word: str) -> list[str]:
    """As typed, in either script, and changing script once: ドラえもん, 消しゴム."""
    hiragana, katakana = word.translate(_TO_HIRAGANA), in_katakana(word)
    cuts = range(len(word) if len(word) <= _LONGEST_MIXED else 1)
    mixed = (
        start[:cut] + end[cut:]
        for cut in cuts
        for start, end in ((katakana, hiragana), (hiragana, katakana))
    )
    return list(dict.fromkeys([word, *mixed]))
