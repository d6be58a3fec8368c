"""Short phrases: two names and the words that link them, as in アイスのおいしい店."""

from collections.abc import Mapping
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clustering.text.languages.words import Word, WordKind, spell
from clustering.text.reading import Phrase
from clustering.text.terms.word_table import WordTable

MAX_PHRASES = 6
_MAX_WORDS = 7
_MAX_CHARS = 48
_MAX_LINK_WORDS = 2
_POOR_ENDS = (WordKind.VERB, WordKind.ACTION, WordKind.PREFIX)
_ENDS_WELL = np.array([kind not in _POOR_ENDS for kind in range(max(WordKind) + 1)])


class Candidate(NamedTuple):
    words: list[Word]
    sentence: int
    is_sensitive: bool


def candidates_in(table: WordTable, first_sentences: list[int]) -> list[list[Candidate]]:
    """Of each page, given the sentence with which it starts."""
    # A run of nouns from `start`, a link at `link`, and the next run from `name` up to `end`.
    (starts, ends), kind = table.runs, table.kind
    start, link, name, end = starts[:-1], ends[:-1], starts[1:], ends[1:]
    is_phrase = (
        (kind[link] == WordKind.LINK)
        & (name - link <= _MAX_LINK_WORDS)
        & (kind[name - 1] < WordKind.OTHER)
        & (end - start <= _MAX_WORDS)
        & ~table.facts["inflected"][start]
        & (kind[start] != WordKind.SUFFIX)
        & (kind[name] != WordKind.SUFFIX)
        & _ENDS_WELL[kind[link - 1]]
        & _ENDS_WELL[kind[end - 1]]
    )
    start, end = start[is_phrase], end[is_phrase]
    flagged = np.flatnonzero(table.sensitive)
    is_sensitive = np.searchsorted(flagged, start) < np.searchsorted(flagged, end)
    words = map(table.words.__getitem__, map(slice, start.tolist(), end.tolist()))
    sentences = table.sentence_of(start)
    candidates = list(map(Candidate, words, sentences.tolist(), is_sensitive.tolist()))
    edges = [*sentences.searchsorted(first_sentences), None]
    return [candidates[low:high] for low, high in pairwise(edges)]


def best_phrases(
    candidates: list[Candidate], times: Mapping[str, int], digests: list[int]
) -> list[Phrase]:
    """Those made of the page's rare and frequent words."""

    def worth(candidate: Candidate) -> float:
        total = 0
        for word in candidate.words:
            if count := times.get(word.key):
                total += word.rarity * (count if count < 5 else 5)
        return total / (len(candidate.words) + 3)

    phrases: dict[str, Phrase] = {}
    for words, sentence, is_sensitive in nlargest(2 * MAX_PHRASES, candidates, key=worth):
        text = spell(words)
        if len(text) <= _MAX_CHARS and not is_sensitive and text not in phrases:
            keys = " ".join([word.key for word in words])
            phrases[text] = Phrase(text, keys, digests[sentence])
            if len(phrases) == MAX_PHRASES:
                break
    return list(phrases.values())
