"""Caps text and makes it safe for analysers, databases and terminals. No other module does."""

import re
from unicodedata import is_normalized, normalize

import regex

# No more of a page is read, which bounds the time that it takes.
MAX_TEXT_CHARS = 20_000
# A longer sentence is given to the analysers in pieces.
_MAX_SENTENCE_CHARS = 400

# NFKC would turn ①箱根 into 1箱根, which reads as one box, and Switch™ into SwitchTM.
_LIST_NUMBER = re.compile("[①-⑳]")
# The characters that NFKC most often changes, such as full-width letters
_WIDE = re.compile("[\xa0…\u3000\uff01-\uff9f]+")
# U+0301 is left after NFKC only where it marks stress, as in Russian encyclopedias.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\p{Noncharacter_Code_Point}\u0301]")
# Control characters other than the newline, odd separators, and what is left of broken text
_BLANK = re.compile(r"[\x00-\t\x0b-\x1f\x7f-\x9f\u1680\u2028\u2029\ud800-\udfff\ufffd-\uffff]")
_SPACES = re.compile("  +")
# A word of up to this length is dropped whole if the cap falls inside it.
_MAX_WORD_CHARS = 200
_LAST_WORD = re.compile(rf"[!-~]{{1,{_MAX_WORD_CHARS}}}$")
# The end of a sentence, but not the dot of an initial: "J. Smith"
_FULL_STOP = re.compile(r"(?:\.(?<![A-Z]\.)|!|\?) ")
# A long sentence is cut between words or clauses, and only failing that anywhere.
_PIECE = re.compile(
    rf".{{1,{_MAX_SENTENCE_CHARS}}}+$|.{{1,{_MAX_SENTENCE_CHARS}}}[ 、,]|.{{{_MAX_SENTENCE_CHARS}}}"
)


def clean(text: str) -> str:
    """Return the start of a text in NFKC, without control characters other than newlines."""
    text = text.lstrip()[: MAX_TEXT_CHARS + 1]
    if not is_normalized("NFKC", text):
        text = normalised(_LIST_NUMBER.sub(r"\g<0> ", text).replace("™", ""))
    if len(text) > MAX_TEXT_CHARS:
        # Half an e-mail address would no longer be known for one.
        end = _LAST_WORD.search(text, MAX_TEXT_CHARS - _MAX_WORD_CHARS, MAX_TEXT_CHARS)
        text = text[: end.start() if end else MAX_TEXT_CHARS]
    text = _BLANK.sub(" ", _INVISIBLE.sub("", text))
    text = _SPACES.sub(" ", text) if "  " in text else text
    return text.replace("〜", "~").replace("’", "'").strip()


def normalised(text: str) -> str:
    """Return a text in NFKC."""
    # Normalising is slow unless nothing is left to do, so the usual few characters go first.
    return normalize("NFKC", _WIDE.sub(lambda wide: normalize("NFKC", wide[0]), text))


def caseless(text: str) -> str:
    """Return one form for all spellings that differ only in width or in letter case."""
    return normalize("NFKC", text).casefold().strip()


def one_line(text: str) -> str:
    """Return a text as it is spelled, on one line and without control characters."""
    return " ".join(_BLANK.sub(" ", text).split())


def sentences(text: str) -> list[str]:
    """Return the sentences of clean text, in pieces that are short enough for any analyser."""
    result = []
    for line in _FULL_STOP.sub("\n", text).replace("。", "\n").split("\n"):
        if len(line) > _MAX_SENTENCE_CHARS:
            result += _PIECE.findall(line)
        elif line := line.strip():
            result.append(line)
    return result
