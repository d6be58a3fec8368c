"""From text to terms: nouns, and the compounds that they form."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, chain
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from clustering.batches import batched
from clustering.text.clean import clean, sentences
from clustering.text.languages import choice
from clustering.text.languages.japanese import Tagger
from clustering.text.languages.words import Word, WordKind
from clustering.text.lexicon import Lexicon, ListedWord, Sense
from clustering.text.own_words import OwnWords, joined
from clustering.text.reading import Mention, Reading
from clustering.text.scripts import ANY_KANA, CJK, has_russian
from clustering.text.terms.compounds import uses_in
from clustering.text.terms.counts import TermCounts, as_reading, shortened, term_counts
from clustering.text.terms.listed_words import mark
from clustering.text.terms.phrases import Candidate, best_phrases, candidates_in
from clustering.text.terms.word_table import WordTable
from clustering.text.word_lists import word_list

MAX_TERMS = 600
# Enough to spread the fixed cost of arrays, and little enough to keep them small.
_GROUP_CHARS = 50_000


class Text(NamedTuple):
    """Both parts have been through `clean`."""

    body: str
    headline: str = ""
    language: str | None = None


class _Sentences(NamedTuple):
    sentences: list[str]
    headline_sentences: int
    language: str
    possible_languages: tuple[str, ...]

    @classmethod
    def of(cls, text: Text) -> Self:
        whole, headline = f"{text.headline}\n{text.body}", sentences(text.headline)
        return cls(
            headline + sentences(text.body),
            len(headline),
            text.language or choice.detect_language(whole),
            choice.possible_languages(whole),
        )


class Analyser:
    """Reads Japanese, English, Chinese, Korean and Russian, mixed in any way.

    `ng_words` are dropped besides the built-in ones; `drop_ng_words=False` keeps both.
    Each of `own_words` is one noun, unless that would hide an NG word or a sensitive one.
    With `compound_parts`, 機械学習 also gives 機械 and 学習.
    """

    def __init__(
        self,
        ng_words: Iterable[str] = (),
        sensitive_words: Iterable[ListedWord] = (),
        *,
        own_words: Iterable[str] = (),
        sensitive_words_in: Callable[[str], Iterable[ListedWord]] = lambda language: (),
        japanese: Tagger = "mecab",
        drop_ng_words: bool = True,
        compounds: bool = True,
        compound_parts: bool = True,
    ) -> None:
        own = list(sensitive_words)
        if drop_ng_words:
            own += [ListedWord(text, Sense.NG, bool(CJK.search(text))) for text in ng_words]
        shipped = [ListedWord(text, Sense.NG) for text in word_list("ng-words") if drop_ng_words]

        # A language's entries are read when its script is first seen: Russian needs a dictionary.
        @cache
        def lexicon(languages: tuple[str, ...]) -> Lexicon:
            ng = (e for e in shipped if "ru" in languages or not has_russian(e.text))
            return Lexicon(chain(own, ng, *map(sensitive_words_in, languages)))

        self.lexicon = lexicon
        self._tagger = japanese
        self._uses_in = partial(uses_in, compounds=compounds, parts=compound_parts)
        self._own_words: OwnWords | None = None
        if harmless := [
            word for word in map(clean, own_words) if word and not self._is_listed(word)
        ]:
            self._own_words = OwnWords(harmless)

    def read(self, body: str, headline: str = "", language: str | None = None) -> Reading:
        """It costs a millisecond however short the text is: give many to `read_all`."""
        return self.read_all([Text(body, headline, language)])[0]

    def read_all(self, texts: Iterable[Text]) -> list[Reading]:
        """Each text gives what it would alone. Together they are quicker, as they share arrays."""
        groups = batched(texts, lambda text: len(text.headline) + len(text.body), _GROUP_CHARS)
        return [each for group in groups for each in self._read(list(map(_Sentences.of, group)))]

    def mentions_in(self, texts: Sequence[Text]) -> list[list[Mention]]:
        """As in their readings. Most short texts have no listed word, and need none."""
        pages = list(map(_Sentences.of, texts))
        split = self._words([(page.sentences, page.language) for page in pages]) if pages else []
        suspects = [
            text
            for text, page, words in zip(texts, pages, split, strict=True)
            if any(each.entry.subject for each in self.lexicon(page.possible_languages).find(words))
        ]
        found = dict(zip(suspects, self.read_all(suspects), strict=True))
        return [found[text].mentions if text in found else [] for text in texts]

    def word_keys(self, text: str) -> list[dict[str, int]]:
        """A short text's words with their rarity, once for each language that it may be in."""
        text = clean(text)
        only_han = CJK.search(text) and not ANY_KANA.search(text)
        lexicon = self.lexicon(choice.possible_languages(text))
        readings: list[dict[str, int]] = []
        for language in ("ja", "zh") if only_han else ("en",):
            (words,) = self._words([(sentences(text), language)])
            spans = (each for each in lexicon.find(words) if each.entry.sense is Sense.NG)
            barred = {place for each in spans for place in range(each.start, each.end)}
            keys = {
                word.key: word.rarity if word.kind < WordKind.VAGUE else 0
                for place, word in enumerate(words)
                if word.kind < WordKind.LINK and place not in barred
            }
            if keys and keys not in readings:
                readings.append(keys)
        return readings

    def _is_listed(self, text: str) -> bool:
        (words,) = self._words([([text], choice.detect_language(text))])
        return bool(self.lexicon(choice.possible_languages(text)).find(words))

    def _words(self, pages: Sequence[tuple[list[str], str]]) -> list[list[Word]]:
        if self._own_words is None:
            return choice.words(pages, self._tagger)
        cuts = [(*self._own_words.cut(own), language) for own, language in pages]
        found = choice.words([(parts, language) for parts, _, language in cuts], self._tagger)
        return [joined(words, joints) for words, (_, joints, _) in zip(found, cuts, strict=True)]

    def _read(self, pages: Sequence[_Sentences]) -> Iterator[Reading]:
        """Words and sentences are numbered through all the pages."""
        # 1. Words, and the listed ones among them.
        split = self._words([(page.sentences, page.language) for page in pages])
        table, mentions, start = WordTable(list(chain.from_iterable(split))), [], 0
        for page, words in zip(pages, split, strict=True):
            found = self.lexicon(page.possible_languages).find(words, start)
            mentions.append(mark(table, found))
            start += len(words)

        # 2. Terms and phrases.
        digests = [sentence_hash(sentence) for page in pages for sentence in page.sentences]
        firsts = [0, *accumulate(len(page.sentences) for page in pages[:-1])]
        terms = term_counts(self._uses_in(table), firsts)
        candidates = candidates_in(table, firsts)
        for each in zip(pages, firsts, terms, candidates, mentions, strict=True):
            yield _reading(digests, *each)


def sentence_hash(sentence: str) -> int:
    """By which a reading names a sentence."""
    return crc32(sentence.encode())


def _reading(
    digests: list[int],
    page: _Sentences,
    first: int,
    every: TermCounts,
    candidates: list[Candidate],
    mentions: list[tuple[int, ListedWord]],
) -> Reading:
    """`first` is the number of the page's first sentence."""
    body = first + page.headline_sentences
    terms, size = shortened(every, MAX_TERMS), len(page.sentences)
    times = dict(zip(every.keys.tolist(), every.times.tolist(), strict=True))
    return as_reading(terms, body)._replace(
        sentences=digests[first : first + size],
        sentence_sizes=np.bincount(terms.sentences - first, minlength=size).tolist(),
        phrases=best_phrases(candidates, times, digests),
        mentions=[
            Mention(entry.text, entry.subject, entry.sense is Sense.HINT, at < body, digests[at])
            for at, entry in mentions
        ],
    )
