"""What the listed words that a page has do to its terms."""

from collections.abc import Iterable

from clustering.text.languages.words import WordKind
from clustering.text.lexicon import Found, ListedWord, Sense
from clustering.text.terms.word_table import WordTable


def mark(table: WordTable, found: Iterable[Found]) -> list[tuple[int, ListedWord]]:
    """Bar NG words from every term, and flag sensitive ones.

    Returns the entries that mention a sensitive subject, each after its sentence's number.
    """
    mentions = []
    # "Credit union" speaks before "union" does, and any other entry before a hint.
    taken: set[int] = set()
    for entry, start, end in sorted(found, key=_precedence):
        if entry.sense is Sense.NG:
            table.kind[start:end] = WordKind.OTHER
        elif entry.sense is Sense.HARMLESS:
            taken.update(range(start, end))
        elif not taken.issuperset(range(start, end)):
            taken.update(range(start, end))
            if entry.sense is Sense.SENSITIVE:
                table.sensitive[start:end] = True
            mentions.append((table.sentence_of(start).item(), entry))
    return sorted(mentions, key=lambda mention: mention[0])


def _precedence(found: Found) -> tuple[bool, int, int]:
    return found.entry.sense is Sense.HINT, -len(found.entry.text), -found.entry.sense
