"""The terms in a run of nouns: its words, and the compounds that they form."""

from enum import IntEnum
from typing import NamedTuple

from clustering.text.languages.words import Kind, Word

MAX_TERM_CHARS = 40
_MAX_COMPOUND_WORDS = 5
_MAX_SEPARATE_WORDS = 3
_SURNAME_RARITY = 330

Run = tuple[Word, ...]


class Form(IntEnum):
    """How well a term would serve as a keyword, going by the way in which a page uses it."""

    VERB = 0
    PIECE = 1
    """Only part of a longer name."""
    NEIGHBOURS = 2
    """Words side by side, which make a name if they keep turning up together."""
    NAME = 3
    PERSON = 4


# A term's traits are its form, and these.
FORM, INFLECTED, SENSITIVE = 7, 8, 16

# An enum's members are slow to look up.
_VERB, _ACTION, _PIECE = Kind.VERB, Kind.ACTION, Form.PIECE
_VAGUE, _PREFIX, _SUFFIX = Kind.VAGUE, Kind.PREFIX, Kind.SUFFIX


class Use(NamedTuple):
    """A term, as it stands in one place."""

    key: str
    """The keys of its words, with spaces between them."""
    spelling: str
    rarity: int
    traits: int


def uses_in(run: Run, *, compounds: bool, parts: bool) -> tuple[Use, ...]:
    """With `parts`, 機械学習 also gives 機械 and 学習."""
    # Whether each word is written as one with the word before it.
    glued = [False, *map(_are_glued, run, run[1:]), False]
    whole_only = compounds and not parts
    longest = len(run) if whole_only else _MAX_COMPOUND_WORDS if compounds else 1
    uses = []
    for start, first in enumerate(run[:1] if whole_only else run):
        if first.kind is _SUFFIX:
            continue
        # The term grows word by word.
        key, spelling, rarity, separate = first.key, first.spelling, 0, 0
        traits, has_subject = INFLECTED * first.inflected, False
        for end, word in enumerate(run[start : start + longest], start + 1):
            if end > start + 1:
                key, spelling = f"{key} {word.key}", spelling + word.gap + word.spelling
            separate += end == start + 1 or not glued[end - 1]
            if len(spelling) > MAX_TERM_CHARS or (separate > _MAX_SEPARATE_WORDS and parts):
                break
            rarity += word.rarity
            traits |= SENSITIVE * word.sensitive
            has_subject = has_subject or word.kind < _VAGUE
            if has_subject and word.kind is not _PREFIX and (end == len(run) or not whole_only):
                form = _form(run, glued, start, end)
                uses.append(Use(key, spelling, rarity // (end - start), traits | form))
    return tuple(uses)


def _are_glued(left: Word, right: Word) -> bool:
    return right.gap != " " and bool(right.gap or left.tagged or right.tagged)


def _is_capitalised_name(run: Run, start: int, end: int) -> bool:
    """Jeffs and Warren Jeffs, but not any two words of A Headline In Capitals."""
    if end - start > 2 or run[end - 1].rarity < _SURNAME_RARITY:
        return False
    beside = run[max(0, start - 1) : start] + run[end : end + 1] if end - start == 2 else ()
    return all(word.spelling.istitle() for word in run[start:end]) and not any(
        word.spelling.istitle() for word in beside
    )


def _form(run: Run, glued: list[bool], start: int, end: int) -> Form:
    first, last = run[start].kind, run[end - 1].kind
    if last is _VERB or first is _ACTION:
        return Form.VERB
    if glued[start] or glued[end] or run[start].gap == "-":  # Or the inch of 17-inch
        return _PIECE
    if not run[start].tagged and _is_capitalised_name(run, start, end):
        return Form.PERSON
    if all(glued[start + 1 : end]):
        is_person = first is Kind.PERSON and all(word.kind is first for word in run[start:end])
        return Form.PERSON if is_person else Form.NAME
    if end - start == len(run) == 2 and first is Kind.NOUN and last is not Kind.ACTION:
        return Form.NAME
    return Form.NEIGHBOURS
