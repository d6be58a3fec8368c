"""Tells a page's language from its text, and gives each sentence to the analyser for its script."""

import re
from collections.abc import Sequence

import pycld2

from clustering.text.languages import chinese, japanese, korean, spaced
from clustering.text.languages.words import END, Word
from clustering.text.rarity import listed_languages
from clustering.text.scripts import ANY_HAN, ANY_HANGUL, ANY_KANA, CJK, has_russian

LANGUAGES = ("en", "ja", "ko", "ru", "zh")
UNKNOWN = "und"
_KANA_RUNS = re.compile(f"{ANY_KANA.pattern}+")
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
    if _count_kana(start := text[:_SAMPLE_CHARS]) * 3 > len(start):
        return "ja"
    sample = " ".join(_WORD.findall(start))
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
    has_kana, has_han = ANY_KANA.search(text), ANY_HAN.search(text)
    is_chinese = has_han and (not has_kana or _count_kana(text[:300]) * 30 < len(text[:300]))
    has_script = (True, has_kana or has_han, ANY_HANGUL.search(text), has_russian(text), is_chinese)
    return tuple(language for language, has in zip(LANGUAGES, has_script, strict=True) if has)


def words(pages: Sequence[tuple[list[str], str]], tagger: japanese.Tagger) -> list[list[Word]]:
    """For the sentences and the language of each page, its words, with END after each sentence.

    A page may quote any other language.
    """
    marked = [[(_sentence_language(s, language), s) for s in own] for own, language in pages]
    in_japanese = japanese.words([s for page in marked for own, s in page if own == "ja"], tagger)
    found: list[list[Word]] = [[] for _ in pages]
    for words, page in zip(found, marked, strict=True):
        for language, sentence in page:
            match language:
                case "ja":
                    words += next(in_japanese)
                case "ko":
                    words += korean.words(sentence)
                case "zh":
                    words += chinese.words(sentence)
                case _:
                    words += spaced.words(sentence, language)
            words.append(END)
    return found


def _sentence_language(sentence: str, language: str) -> str:
    """English and Russian are both "en"."""
    if language == "ja" and ANY_KANA.search(sentence):
        return language
    if CJK.search(sentence):
        return _cjk_language(sentence, language)
    return "en" if language in LANGUAGES or language == UNKNOWN else language


def _cjk_language(sentence: str, language: str) -> str:
    if ANY_HANGUL.search(sentence):
        return "ko"
    if ANY_KANA.search(sentence):
        # A Chinese sentence may quote a name in kana.
        is_quote = language == "zh" and _count_kana(sentence) * 5 < len(sentence)
        return "zh" if is_quote else "ja"
    if language in ("ja", "ko", "zh"):
        return language
    return "zh" if _detect("".join(CJK.findall(sentence)), best_effort=True) == "zh" else "ja"


def _count_kana(text: str) -> int:
    return len("".join(_KANA_RUNS.findall(text)))


def _detect(sample: str, *, best_effort: bool) -> str:
    code: str = pycld2.detect(sample, isPlainText=True, bestEffort=best_effort)[2][0][1]
    return _CODES.get(code, code)
