"""Reads the lists of words that point to a sensitive subject. lists/README.txt gives their form."""

from collections.abc import Iterable, Iterator
from functools import cache

from clustering.text.lexicon import ListedWord, Sense
from clustering.text.scripts import ANY_HANGUL, ANY_KANA, CJK
from clustering.text.word_lists import word_list

_MARKS = {"~": Sense.HINT, "!": Sense.HARMLESS}


@cache
def shipped_entries(language: str) -> tuple[ListedWord, ...]:
    """Return the entries of the list that ships for a language."""
    return tuple(sensitive_entries(word_list(f"sensitive-{language}", "clustering.privacy")))


def sensitive_entries(lines: Iterable[str]) -> Iterator[ListedWord]:
    """Yield the entries of a list, each with the subject of the last [heading] above it."""
    subject = "other"
    for line in lines:
        if line.startswith("[") and line.endswith("]"):
            subject = line[1:-1].lower()
            continue
        text, sense = line.lstrip("~!*"), _MARKS.get(line[0], Sense.SENSITIVE)
        least = 4 if ANY_KANA.search(text) or ANY_HANGUL.search(text) else 2
        is_distinctive = bool(CJK.search(text)) and (len(text) >= least or sense is Sense.HARMLESS)
        within_words = "*" in line[:2] or (is_distinctive and sense is not Sense.HINT)
        yield ListedWord(text, sense, within_words, subject)
