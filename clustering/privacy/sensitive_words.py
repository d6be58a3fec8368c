"""Reads the lists of words that point to a sensitive subject."""

from collections.abc import Iterable, Iterator

from clustering.text.languages.choice import CJK, HANGUL, KANA, LANGUAGES
from clustering.text.lexicon import Entry, Sense
from clustering.text.word_lists import word_list

_MARKS = {"~": Sense.HINT, "!": Sense.HARMLESS}


def sensitive_entries(added: Iterable[str] = ()) -> Iterator[Entry]:
    """The shipped lists, and an operator's lines in the same form. See lists/README.txt."""
    lists = (word_list(f"sensitive-{language}", "clustering.privacy") for language in LANGUAGES)
    for line in (line for lines in (*lists, added) for line in lines):
        text = line.lstrip("~!*")
        is_han = not (KANA.search(text) or HANGUL.search(text))
        is_distinctive = bool(CJK.search(text)) and len(text) >= (2 if is_han else 4)
        sense = _MARKS.get(line[0], Sense.SENSITIVE)
        within_words = "*" in line[:2] or (is_distinctive and sense is not Sense.HINT)
        yield Entry(text, sense, within_words or (sense is Sense.HARMLESS and not text.isascii()))
