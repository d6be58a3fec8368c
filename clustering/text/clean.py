"""The one place where text is capped and made safe for analysers, databases and terminals."""

import unicodedata
from collections.abc import Iterator

import regex

MAX_TEXT_CHARS = 20_000
_MAX_SENTENCE_CHARS = 400

# NFKC would turn ①箱根 into 1箱根, which reads as one box.
_LIST_NUMBER = regex.compile("[①-⑳]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_BLANK = regex.compile(r"(?:[^\S\n]|[^\P{Cc}\n]|[\p{Cs}\ufffd])+")
_ADDRESS = regex.compile(
    r"(?:https?://|www\.)[!-~]+|(?<![\w.+-])[\w.+-]++@[\w-]+\.[\w.-]+", regex.A
)
# Cut at a sentence's end, else between words or clauses, and only then anywhere.
_SENTENCE = regex.compile(
    rf"[^\n。]{{1,{_MAX_SENTENCE_CHARS}}}+(?![^\n。])"
    rf"|[^\n。]{{1,{_MAX_SENTENCE_CHARS}}}[ 、]"
    rf"|[^\n。]{{{_MAX_SENTENCE_CHARS}}}"
)


def clean(text: str) -> str:
    """The start of `text` in NFKC, without control characters other than newlines."""
    text = _LIST_NUMBER.sub(r"\g<0> ", text.lstrip()[:MAX_TEXT_CHARS])
    text = unicodedata.normalize("NFKC", text)[:MAX_TEXT_CHARS]
    text = _INVISIBLE.sub("", text).replace("〜", "~").replace("’", "'")
    return _BLANK.sub(" ", text).strip()


def one_line(text: str) -> str:
    """`text` as it is spelled, on one line and without control characters."""
    return " ".join(_BLANK.sub(" ", text).split())


def sentences(text: str) -> Iterator[str]:
    """Short pieces of the cleaned text. Web and e-mail addresses are left out."""
    for match in _SENTENCE.finditer(_ADDRESS.sub("\n", clean(text))):
        yield match[0]
