"""From text to terms: nouns, and the compounds that they form."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from math import log
from typing import NamedTuple
from zlib import crc32

from clustering.text.clean import clean, sentences
from clustering.text.compounds import FORM, INFLECTED, SENSITIVE, Form, Use, uses_in
from clustering.text.languages import choice
from clustering.text.languages.japanese import Tagger
from clustering.text.languages.words import BREAK, Kind, Word, as_kind
from clustering.text.lexicon import Entry, Found, Lexicon, Sense
from clustering.text.memo import Memo
from clustering.text.phrases import Candidate, best_phrases, is_phrase
from clustering.text.reading import SEPARATOR, Reading, Sign
from clustering.text.word_lists import word_list

MAX_TERMS = 600


class Sentence(NamedTuple):
    digest: int
    words: list[Word]


class SplitPage(NamedTuple):
    headline: list[Sentence]
    text: list[Sentence]
    languages: tuple[str, ...]


@dataclass
class _Notes:
    """What has been seen of a page so far."""

    lexicon: Lexicon
    uses: list[Use] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)
    sentence_ends: list[int] = field(default_factory=list)
    phrases: list[Candidate] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)


class Analyser:
    """Reads Japanese, English, Chinese, Korean and Russian, mixed in any way.

    `ng_words` are dropped besides the built-in ones; `drop_ng_words=False` keeps both.
    With `compound_parts`, 機械学習 also gives 機械 and 学習.
    """

    def __init__(
        self,
        ng_words: Iterable[str] = (),
        sensitive_words: Iterable[Entry] = (),
        *,
        sensitive_words_in: Callable[[str], Iterable[Entry]] = lambda language: (),
        japanese: Tagger = "janome",
        drop_ng_words: bool = True,
        compounds: bool = True,
        compound_parts: bool = True,
    ) -> None:
        entries = list(sensitive_words)
        if drop_ng_words:
            entries += [Entry(text, Sense.NG) for text in word_list("ng-words")]
            entries += [Entry(text, Sense.NG, bool(choice.CJK.search(text))) for text in ng_words]
        # A language's list is read when its script is first seen.
        self._lexicon = cache(
            lambda languages: Lexicon(chain(entries, *map(sensitive_words_in, languages)))
        )
        self._tagger = japanese
        self._uses_in = Memo(partial(uses_in, compounds=compounds, parts=compound_parts))

    def read(self, text: str, headline: str = "", language: str | None = None) -> Reading:
        """Both texts have been through `clean`."""
        return self.read_words(self.split(text, headline, language))

    def split(self, text: str, headline: str = "", language: str | None = None) -> SplitPage:
        """The first half of `read`."""
        whole = f"{headline}\n{text}"
        language = language or choice.detect_language(whole)

        def split(part: str) -> list[Sentence]:
            return [
                Sentence(crc32(each.encode()), choice.words(each, language, self._tagger))
                for each in sentences(part)
            ]

        return SplitPage(split(headline), split(text), choice.possible_languages(whole))

    def read_words(self, page: SplitPage) -> Reading:
        """The second half of `read`. It uses the page up."""
        notes = _Notes(self._lexicon(page.languages))
        for sentence in page.headline:
            self._note(notes, sentence, in_headline=True)
        headline_keys = {use.key for use in notes.uses}
        for sentence in page.text:
            self._note(notes, sentence, in_headline=False)
        return _reading(notes, headline_keys)

    def word_keys(self, text: str) -> list[dict[str, int]]:
        """A short text's words with their rarity, once for each language that it may be in."""
        text = clean(text)
        only_han = choice.CJK.search(text) and not choice.KANA.search(text)
        lexicon = self._lexicon(choice.possible_languages(text))
        found: list[dict[str, int]] = []
        for language in ("ja", "zh") if only_han else ("en",):
            keys: dict[str, int] = {}
            for sentence in sentences(text):
                words = choice.words(sentence, language, self._tagger)
                _mark(words, lexicon.find(words))
                keys |= {word.key: _rarity_alone(word) for word in words if word.kind < Kind.LINK}
            if keys and keys not in found:
                found.append(keys)
        return found

    def _note(self, notes: _Notes, sentence: Sentence, *, in_headline: bool) -> None:
        digest, words = sentence
        if found := notes.lexicon.find(words):
            notes.signs += [
                Sign(entry.text, entry.subject, entry.sense is Sense.HINT, in_headline, digest)
                for entry in _mark(words, found)
            ]
        words.append(BREAK)
        uses, uses_in, first_break = notes.uses, self._uses_in, Kind.LINK
        start, last_start, last_end = 0, 0, 0
        for end in [n for n, word in enumerate(words) if word.kind >= first_break]:
            if start < end:  # A run of nouns and their affixes ends here.
                uses += uses_in[tuple(words[start:end])]
                if (
                    last_end
                    and words[last_end].kind is first_break
                    and is_phrase(words, last_start, last_end, start, end)
                ):
                    notes.phrases.append(Candidate(words[last_start:end], digest))
                last_start, last_end = start, end
            start = end + 1
        notes.sentences.append(digest)
        notes.sentence_ends.append(len(uses))


def _rarity_alone(word: Word) -> int:
    return 0 if word.kind >= Kind.VAGUE else word.rarity


def _mark(words: list[Word], found: list[Found]) -> list[Entry]:
    """Bar NG words from every term, flag sensitive ones, and return the signs among them."""
    signs = []
    # "Credit union" speaks before "union" does, and any other entry before a hint.
    taken: set[int] = set()
    for entry, start, end in sorted(found, key=_precedence):
        span = range(start, end)
        if entry.sense is Sense.NG:
            words[start:end] = [as_kind(word, Kind.OTHER) for word in words[start:end]]
        elif entry.sense is Sense.HARMLESS:
            taken.update(span)
        elif not taken.issuperset(span):
            if entry.sense is Sense.SENSITIVE:
                words[start:end] = [replace(word, sensitive=True) for word in words[start:end]]
            taken.update(span)
            signs.append(entry)
    return signs


def _precedence(found: Found) -> tuple[bool, int, int]:
    return found.entry.sense is Sense.HINT, -len(found.entry.text), -found.entry.sense


def _reading(notes: _Notes, headline_keys: set[str]) -> Reading:
    keys = [use.key for use in notes.uses]
    times = Counter(keys)
    terms = _merge(Counter(notes.uses))
    ends = notes.sentence_ends
    if len(terms) > MAX_TERMS:
        terms = _most_salient(terms, times)
        kept = [0]
        for key in keys:
            kept.append(kept[-1] + (key in terms))
        keys, ends = [key for key in keys if key in terms], [kept[end] for end in ends]
    positions = {key: position for position, key in enumerate(terms)}
    return Reading(
        keys=SEPARATOR.join(terms),
        spellings=SEPARATOR.join([use.spelling for use in terms.values()]),
        rarities=[use.rarity for use in terms.values()],
        traits=[use.traits for use in terms.values()],
        headline_terms=len(headline_keys & terms.keys()),
        uses=[positions[key] for key in keys],
        sentences=notes.sentences,
        sentence_sizes=[end - start for start, end in zip([0, *ends], ends, strict=False)],
        phrases=best_phrases(notes.phrases, times),
        signs=notes.signs,
    )


def _merge(uses: Counter[Use]) -> dict[str, Use]:
    """One use for each term: its best form, and the spelling that suits a keyword best."""
    terms: dict[str, Use] = {}
    rivals: dict[str, list[Use]] = {}
    for use in uses:
        if (first := terms.setdefault(use.key, use)) is not use:
            rivals.setdefault(use.key, [first]).append(use)
    for key, group in rivals.items():
        votes: dict[tuple[int, str], int] = {}
        form = sensitive = 0
        for use in group:
            ballot = spelling_rank(use.traits), use.spelling
            votes[ballot] = votes.get(ballot, 0) + uses[use]
            form, sensitive = max(form, use.traits & FORM), sensitive | use.traits & SENSITIVE
        rank, spelling = best_spelling(votes)
        rarity = min([use.rarity for use in group])
        terms[key] = Use(key, spelling, rarity, form | sensitive | INFLECTED * (rank % 2 == 0))
    return terms


def spelling_rank(traits: int) -> int:
    """A noun goes before a verb, and then a dictionary form before another."""
    return 2 * (traits & FORM != Form.VERB) + (not traits & INFLECTED)


def best_spelling(votes: dict[tuple[int, str], int]) -> tuple[int, str]:
    """Ties go to lower case, since a headline's capitals are not the word's own."""
    return max(votes, key=lambda ballot: (ballot[0], votes[ballot], ballot[1]))


def _most_salient(terms: dict[str, Use], times: Counter[str]) -> dict[str, Use]:
    """Long pages give up their chance neighbours before their words."""

    def weakness(key: str) -> tuple[bool, float]:
        return times[key] == 1 and " " in key, -(1 + log(times[key])) * terms[key].rarity

    kept = set(sorted(terms, key=weakness)[:MAX_TERMS])
    return {key: use for key, use in terms.items() if key in kept}
