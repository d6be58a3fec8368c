"""Tells a page's language from its text, and gives each sentence to the analyser for its script."""

import math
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
# The start of a text is enough to tell its language.
_SAMPLE_CHARS = 600
# In a shorter text, Russian is too often taken for its neighbours, and English for anything.
_SURE_CHARS = {"en": 30, "ru": 120}
# A text with fewer characters than this for each kana is Japanese, without asking CLD2.
_CHARS_PER_KANA_IN_JAPANESE = 3
# A sentence on a Chinese page stays Chinese if it has more characters than this for each kana.
_CHARS_PER_KANA_IN_A_QUOTE = 5
# A page may be Chinese if its start has more characters than this for each kana.
_CHARS_PER_KANA_IN_CHINESE = 30
_START_CHARS = 300
# These are CLD2's codes, where they differ from today's.
_CODES = {"zh-Hant": "zh", "iw": "he", "no": "nb", "un": UNKNOWN}


def detect_language(text: str) -> str:
    """Return the ISO 639 code of a text's language, or UNKNOWN.

    A page's `lang` attribute is wrong too often to be asked.
    """
    if _chars_per_kana(start := text[:_SAMPLE_CHARS]) < _CHARS_PER_KANA_IN_JAPANESE:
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
    """Return the languages whose script the text has.

    Chinese characters without kana may be Japanese too.
    """
    if text.isascii():
        return ("en",)
    has_kana, has_han = ANY_KANA.search(text), ANY_HAN.search(text)
    is_chinese = has_han and _chars_per_kana(text[:_START_CHARS]) > _CHARS_PER_KANA_IN_CHINESE
    has_script = (True, has_kana or has_han, ANY_HANGUL.search(text), has_russian(text), is_chinese)
    return tuple(language for language, has in zip(LANGUAGES, has_script, strict=True) if has)


def words(pages: Sequence[tuple[list[str], str]], tagger: japanese.Tagger) -> list[list[Word]]:
    """Return each page's words, with END after each sentence, given its sentences and language.

    A page may quote any other language, so each sentence is judged by its own script.
    """
    labelled = [[(_sentence_language(s, language), s) for s in page] for page, language in pages]
    in_japanese = (sentence for page in labelled for code, sentence in page if code == "ja")
    japanese_words = japanese.words(in_japanese, tagger)
    words_by_page: list[list[Word]] = [[] for _ in pages]
    for page_words, page in zip(words_by_page, labelled, strict=True):
        for language, sentence in page:
            if language == "ja":
                page_words += next(japanese_words)
            elif language == "ko":
                page_words += korean.words(sentence)
            elif language == "zh":
                page_words += chinese.words(sentence)
            else:
                page_words += spaced.words(sentence, language)
            page_words.append(END)
    return words_by_page


def _sentence_language(sentence: str, language: str) -> str:
    """Return the language in which to read a sentence. English and Russian are both "en"."""
    if language == "ja" and ANY_KANA.search(sentence):
        return language
    if not sentence.isascii() and CJK.search(sentence):
        return _cjk_language(sentence, language)
    return "en" if language in LANGUAGES or language == UNKNOWN else language


def _cjk_language(sentence: str, language: str) -> str:
    """Return "ja", "ko" or "zh" for a sentence in their scripts, given its page's language."""
    if ANY_HANGUL.search(sentence):
        return "ko"
    if ANY_KANA.search(sentence):
        # A Chinese sentence may quote a name in kana.
        is_quote = language == "zh" and _chars_per_kana(sentence) > _CHARS_PER_KANA_IN_A_QUOTE
        return "zh" if is_quote else "ja"
    if language in ("ja", "ko", "zh"):
        return language
    return "zh" if _detect("".join(CJK.findall(sentence)), best_effort=True) == "zh" else "ja"


def _chars_per_kana(text: str) -> float:
    kana = "".join(_KANA_RUNS.findall(text))
    return len(text) / len(kana) if kana else math.inf


def _detect(sample: str, *, best_effort: bool) -> str:
    """Return the code of the language that CLD2 finds likeliest."""
    code: str = pycld2.detect(sample, isPlainText=True, bestEffort=best_effort)[2][0][1]
    return _CODES.get(code, code)
