"""The terms in a run of nouns: its words, and the compounds that they form."""

from enum import IntEnum
from typing import NamedTuple

from clustering.text.languages.words import Kind, Word, spell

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
    if compounds and not parts:
        spans = [(0, len(run))]
    else:
        longest = min(len(run), _MAX_COMPOUND_WORDS if compounds else 1)
        spans = [
            (start, start + size)
            for size in range(1, longest + 1)
            for start in range(len(run) - size + 1)
            if size - sum(glued[start + 1 : start + size]) <= _MAX_SEPARATE_WORDS
        ]
    uses = (_use(run, glued, start, end) for start, end in spans if _is_term(run[start:end]))
    return tuple(use for use in uses if len(use.spelling) <= MAX_TERM_CHARS)


def _are_glued(left: Word, right: Word) -> bool:
    return right.gap != " " and bool(right.gap or left.tagged or right.tagged)


def _is_term(words: Run) -> bool:
    return (
        words[0].kind is not Kind.SUFFIX
        and words[-1].kind is not Kind.PREFIX
        and min([word.kind for word in words]) < Kind.VAGUE
    )


def _use(run: Run, glued: list[bool], start: int, end: int) -> Use:
    words = run[start:end]
    return Use(
        " ".join([word.key for word in words]),
        spell(words),
        sum([word.rarity for word in words]) // len(words),
        _form(run, glued, start, end)
        | INFLECTED * words[0].inflected
        | SENSITIVE * any(word.sensitive for word in words),
    )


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
    if last is Kind.VERB or first is Kind.ACTION:
        return Form.VERB
    if glued[start] or glued[end] or run[start].gap == "-":  # Or the inch of 17-inch
        return Form.PIECE
    if _is_capitalised_name(run, start, end):
        return Form.PERSON
    if all(glued[start + 1 : end]):
        is_person = all(word.kind is Kind.PERSON for word in run[start:end])
        return Form.PERSON if is_person else Form.NAME
    if end - start == len(run) == 2 and first is Kind.NOUN and last is not Kind.ACTION:
        return Form.NAME
    return Form.NEIGHBOURS
