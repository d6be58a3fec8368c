"""Tells a page's language from its text, and gives each sentence to the analyser for its script."""

import re

import pycld2

from clustering.text.languages import chinese, japanese, korean, spaced
from clustering.text.languages.words import Word
from clustering.text.rarity import listed_languages

LANGUAGES = ("en", "ja", "ko", "ru", "zh")
UNKNOWN = "und"
CJK = re.compile("[\u3005\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]")
KANA = re.compile("[\u3041-\u30fa]")
HANGUL = re.compile("[\uac00-\ud7a3]")

_HAN = re.compile("[\u3400-\u9fff]")
_CYRILLIC = re.compile("[А-я]{3}")
_WORD = re.compile(r"\w+")
_ENGLISH_LETTERS = re.compile("[A-Za-z0-9_ ]*")
_RUSSIAN_LETTERS = re.compile("[A-Za-zЁёА-я0-9_ ]*")
_SAMPLE_CHARS = 600
# Below this, Russian is too often taken for its neighbours, and English for anything.
_SURE_CHARS = {"en": 30, "ru": 120}
# CLD2's codes, where they are not today's.
_CODES = {"zh-Hant": "zh", "iw": "he", "no": "nb", "un": UNKNOWN}


def detect_language(text: str) -> str:
    """An ISO 639 code. `lang` attributes lie too often to be asked."""
    sample = " ".join(_WORD.findall(text, 0, _SAMPLE_CHARS))
    if not any(map(str.isalpha, sample)):
        return UNKNOWN
    code = _detect(sample, best_effort=False)
    if code in LANGUAGES:
        return code
    for language, letters in (("en", _ENGLISH_LETTERS), ("ru", _RUSSIAN_LETTERS)):
        if letters.fullmatch(sample):
            is_sure = len(sample) >= _SURE_CHARS[language] and code in listed_languages()
            return code if is_sure else language
    if code == UNKNOWN and CJK.search(sample):
        return _cjk_language(sample, UNKNOWN)
    return code


def possible_languages(text: str) -> tuple[str, ...]:
    """Those whose script the text has. Chinese characters without kana may be Japanese too."""
    if text.isascii():
        return ("en",)
    has_kana, has_han = KANA.search(text), _HAN.search(text)
    is_chinese = has_han and (
        not has_kana or len(KANA.findall(text, 0, 300)) * 30 < len(text[:300])
    )
    signs = (True, has_kana or has_han, HANGUL.search(text), _CYRILLIC.search(text), is_chinese)
    return tuple(language for language, sign in zip(LANGUAGES, signs, strict=True) if sign)


def words(sentence: str, language: str, tagger: japanese.Tagger) -> list[Word]:
    """The words of a sentence on a page in `language`, which may quote any other."""
    if language == "ja" and KANA.search(sentence):
        return japanese.words(sentence, tagger)
    if not CJK.search(sentence):
        return spaced.words(sentence, "en" if language in (*LANGUAGES, UNKNOWN) else language)
    match _cjk_language(sentence, language):
        case "ko":
            return korean.words(sentence)
        case "zh":
            return chinese.words(sentence)
    return japanese.words(sentence, tagger)


def _cjk_language(sentence: str, language: str) -> str:
    if HANGUL.search(sentence):
        return "ko"
    if KANA.search(sentence):
        # A Chinese sentence may quote a name in kana.
        is_quote = language == "zh" and len(KANA.findall(sentence)) * 5 < len(sentence)
        return "zh" if is_quote else "ja"
    if language in ("ja", "ko", "zh"):
        return language
    return "zh" if _detect("".join(CJK.findall(sentence)), best_effort=True) == "zh" else "ja"


def _detect(sample: str, *, best_effort: bool) -> str:
    code: str = pycld2.detect(sample, isPlainText=True, bestEffort=best_effort)[2][0][1]
    return _CODES.get(code, code)
