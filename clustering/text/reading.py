"""All that is kept of a page's text."""

from collections import Counter
from enum import IntEnum
from math import log
from struct import unpack
from typing import NamedTuple

SEPARATOR = "|"
NUMBERS = "<H"
"""Two bytes each. As JSON arrays, they cost more to pass on than to cluster."""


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


class Phrase(NamedTuple):
    text: str
    keys: str
    """The keys of its words, with spaces between them."""
    sentence: int


class Mention(NamedTuple):
    """A word from the lists of sensitive subjects."""

    entry: str
    subject: str
    is_hint: bool
    in_headline: bool
    sentence: int


class Term(NamedTuple):
    key: str
    spelling: str
    times: int
    rarity: int
    form: Form
    sensitive: bool

    @property
    def salience(self) -> float:
        return (1 + log(self.times)) * self.rarity


class Reading(NamedTuple):
    """Terms stand in columns, in order of first use: a day is clustered without an object each.

    Uses are kept by sentence, so that what a site repeats on every page can be taken out later.
    """

    keys: str
    spellings: str
    """Both with SEPARATOR between terms."""
    rarities: bytes
    """As NUMBERS."""
    traits: bytes
    headline_terms: int
    """This many of the first terms stand in the headline."""
    uses: bytes
    """Positions of terms as NUMBERS, in the order of the text."""
    sentences: list[int]
    """A hash of each sentence. Phrases and mentions name their sentence by it."""
    sentence_sizes: list[int]
    """The number of uses in each."""
    phrases: list[Phrase]
    mentions: list[Mention]

    def terms(self) -> list[Term]:
        times = Counter(numbers(self.uses))
        keys, spellings = self.keys.split(SEPARATOR), self.spellings.split(SEPARATOR)
        return [
            Term(keys[n], spellings[n], times[n], rarity, Form(t & FORM), bool(t & SENSITIVE))
            for n, (rarity, t) in enumerate(zip(numbers(self.rarities), self.traits, strict=True))
        ]


NOTHING = Reading("", "", b"", b"", 0, b"", [], [], [], [])


def numbers(packed: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(packed) // 2}H", packed)
