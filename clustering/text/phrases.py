"""Short phrases: two names and the words that link them, as in アイスのおいしい店."""

from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from clustering.text.languages.words import Kind, Word, spell
from clustering.text.reading import Phrase

MAX_PHRASES = 6
_MAX_WORDS = 7
_MAX_CHARS = 48
_MAX_LINK_WORDS = 2


class Candidate(NamedTuple):
    words: list[Word]
    sentence: int


def is_phrase(words: list[Word], start: int, link: int, name: int, end: int) -> bool:
    """For a run of nouns from `start`, a link at `link`, and a run from `name` up to `end`."""
    return (
        name - link <= _MAX_LINK_WORDS
        and end - start <= _MAX_WORDS
        and not words[start].inflected
        and words[name - 1].kind is not Kind.OTHER
        and Kind.SUFFIX not in (words[start].kind, words[name].kind)
        and words[link - 1].kind not in _POOR_ENDS
        and words[end - 1].kind not in _POOR_ENDS
    )


_POOR_ENDS = (Kind.VERB, Kind.ACTION, Kind.PREFIX)


def best_phrases(candidates: list[Candidate], times: Mapping[str, int]) -> list[Phrase]:
    """Those made of the page's rare and frequent words."""

    def worth(candidate: Candidate) -> float:
        words = candidate.words
        return sum([word.rarity * min(times.get(word.key, 0), 5) for word in words]) / (
            len(words) + 3
        )

    phrases: dict[str, Phrase] = {}
    for words, sentence in nlargest(2 * MAX_PHRASES, candidates, key=worth):
        text = spell(words)
        if len(text) <= _MAX_CHARS and not any(word.sensitive for word in words):
            phrases.setdefault(text, Phrase(text, " ".join([w.key for w in words]), sentence))
        if len(phrases) == MAX_PHRASES:
            break
    return list(phrases.values())
