"""All that is kept of a page's text."""

from collections import Counter
from enum import IntEnum
from math import log
from typing import NamedTuple

SEPARATOR = "|"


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


class Sign(NamedTuple):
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
    rarities: list[int]
    traits: list[int]
    headline_terms: int
    """This many of the first terms stand in the headline."""
    uses: list[int]
    """Positions of terms, in the order of the text."""
    sentences: list[int]
    """A hash of each sentence. Phrases and signs name their sentence by it."""
    sentence_sizes: list[int]
    """The number of uses in each."""
    phrases: list[Phrase]
    signs: list[Sign]

    def terms(self) -> list[Term]:
        times = Counter(self.uses)
        keys, spellings = self.keys.split(SEPARATOR), self.spellings.split(SEPARATOR)
        return [
            Term(keys[n], spellings[n], times[n], rarity, Form(t & FORM), bool(t & SENSITIVE))
            for n, (rarity, t) in enumerate(zip(self.rarities, self.traits, strict=True))
        ]


NOTHING = Reading("", "", [], [], 0, [], [], [], [], [])
