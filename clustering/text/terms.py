"""From text to terms: nouns, and the compounds that they form."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from math import log
from typing import NamedTuple

from clustering.text.clean import sentences
from clustering.text.languages import english, japanese
from clustering.text.languages.words import Kind, Word, word_list
from clustering.text.ng_words import NgWords

MAX_TERMS = 600
MAX_TERM_CHARS = 40
_MAX_COMPOUND_WORDS = 5
_MAX_UNTAGGED_WORDS = 3


class Form(IntEnum):
    """How well a term would serve as a keyword, going by the way in which a page uses it."""

    VERB = 0
    PIECE = 1
    """Only part of a longer name."""
    NEIGHBOURS = 2
    """Words side by side, which make a name if they keep turning up together."""
    NAME = 3
    PERSON = 4


class Term(NamedTuple):
    key: str
    """The keys of its words, with spaces between them."""
    spelling: str
    """The way in which the page most often writes it."""
    times: int
    rarity: float
    form: Form
    in_headline: bool = False

    @property
    def size(self) -> int:
        return self.key.count(" ") + 1

    @property
    def salience(self) -> float:
        return (1 + log(self.times)) * self.rarity


class Analyser:
    """Reads Japanese and English, mixed in any way.

    `ng_words` are dropped besides the built-in ones; `drop_ng_words=False` keeps both.
    With `compound_parts`, 機械学習 also gives 機械 and 学習.
    """

    def __init__(
        self,
        ng_words: Iterable[str] = (),
        *,
        drop_ng_words: bool = True,
        compounds: bool = True,
        compound_parts: bool = True,
    ) -> None:
        entries = [*word_list("ng-words"), *ng_words] if drop_ng_words else []
        self._ng_words = NgWords(words for entry in entries for words in _words(entry))
        self._compounds = compounds
        self._compound_parts = compound_parts

    def terms(self, text: str, headline: str = "") -> list[Term]:
        """The most salient terms of a page, in the order of their keys."""
        leading = self._terms(headline)
        if headline not in text:
            text = f"{headline}\n{text}"
        terms = self._terms(text)
        marked = [term._replace(in_headline=key in leading) for key, term in terms.items()]
        # Long pages give up their chance neighbours before their words.
        marked.sort(key=lambda term: (term.times == 1 and term.size > 1, -term.salience, term.key))
        return sorted(marked[:MAX_TERMS])

    def _terms(self, text: str) -> dict[str, Term]:
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        rarities: dict[str, float] = {}
        forms: defaultdict[str, Form] = defaultdict(lambda: Form.VERB)
        for run in self._runs(text):
            for words in self._stretches(run):
                spelling = words[0].spelling + "".join(w.gap + w.spelling for w in words[1:])
                if len(spelling) > MAX_TERM_CHARS or not _is_term(words):
                    continue
                key = " ".join(word.key for word in words)
                spellings[key][spelling] += 1
                rarity = sum(word.rarity for word in words) / len(words)
                rarities[key] = min(rarity, rarities.get(key, rarity))
                forms[key] = max(forms[key], _form(words, run))
        return {
            key: Term(key, commonest(seen), seen.total(), round(rarities[key], 2), forms[key])
            for key, seen in spellings.items()
        }

    def word_keys(self, text: str) -> frozenset[str]:
        """The keys of all words in `text` that can be part of a term."""
        return frozenset(word.key for run in self._runs(text) for word in run)

    def _runs(self, text: str) -> Iterator[list[Word]]:
        """Unbroken runs of nouns and their affixes."""
        for words in _words(text):
            kept = self._ng_words.strike(words)
            for is_break, run in groupby(kept, lambda word: word.kind is Kind.OTHER):
                if not is_break:
                    yield list(run)

    def _stretches(self, run: list[Word]) -> Iterator[list[Word]]:
        if self._compounds and not self._compound_parts:
            yield run
            return
        longest = _MAX_COMPOUND_WORDS if any(word.tagged for word in run) else _MAX_UNTAGGED_WORDS
        for size in range(1, (longest if self._compounds else 1) + 1):
            for start in range(len(run) - size + 1):
                yield run[start : start + size]


def commonest(spellings: Counter[str]) -> str:
    """Ties go to lower case, since a headline's capitals are not the word's own."""
    return max(spellings, key=lambda spelling: (spellings[spelling], spelling))


def _words(text: str) -> Iterator[list[Word]]:
    for sentence in sentences(text):
        yield (japanese if japanese.SCRIPT.search(sentence) else english).words(sentence)


def _is_term(words: Sequence[Word]) -> bool:
    return (
        words[0].kind is not Kind.SUFFIX
        and words[-1].kind is not Kind.PREFIX
        and any(word.kind in (Kind.NOUN, Kind.PERSON, Kind.VERB) for word in words)
    )


def _form(words: Sequence[Word], run: Sequence[Word]) -> Form:
    if words[-1].kind is Kind.VERB:
        return Form.VERB
    if words == run and all(word.kind is Kind.PERSON for word in words):
        return Form.PERSON
    if any(word.tagged for word in words):
        return Form.NAME if words == run else Form.PIECE
    if len(words) == 1 or (len(words) == len(run) == 2 and words[0].kind is Kind.NOUN):
        return Form.NAME
    return Form.NEIGHBOURS
