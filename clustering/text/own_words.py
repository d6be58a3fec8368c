"""An operator's words, each of which is one noun whatever the dictionaries say."""

import re
from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from clustering.text.languages.words import END, Word, WordKind
from clustering.text.rarity import MAX_RARITY
from clustering.text.scripts import CYRILLIC

_SPACED_PAIR = re.compile(f"[0-9a-z{CYRILLIC}]{{2}}")


class OwnWords:
    """Sentences are cut at them, and the parts' words are then put together again."""

    def __init__(self, words: Iterable[str]) -> None:
        self._search = AhoCorasick(map(_lower, words), matchkind=MatchKind.LeftmostLongest)

    def cut(self, sentences: Iterable[str]) -> tuple[list[str], list[Word]]:
        """The parts, and what follows each: an own word, or the end of a sentence."""
        parts, joints = [], []
        for sentence in sentences:
            done = 0
            for start, end in self._spans(_lower(sentence)):
                spelling = sentence[start:end]
                key = re.sub(r"[\s|]", "", spelling.lower())
                gap = " " * sentence.endswith(" ", 0, start)
                parts.append(sentence[done:start].rstrip())
                joints.append(Word(key, spelling, WordKind.NOUN, MAX_RARITY, gap, tagged=not gap))
                done = end
            parts.append(sentence[done:])
            joints.append(END)
        return parts, joints

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """In a script with spaces, it must be a whole word."""
        for _, start, end in self._search.find_matches_as_indexes(text):
            if not any(at and _SPACED_PAIR.match(text, at - 1) for at in (start, end)):
                yield start, end


def joined(words: list[Word], joints: list[Word]) -> list[Word]:
    """`words` are those of the parts, with END after each."""
    following = iter(joints)
    return [next(following) if word is END else word for word in words]


def _lower(text: str) -> str:
    """Of the same length, which İ would change."""
    return text.replace("İ", "I").lower()
