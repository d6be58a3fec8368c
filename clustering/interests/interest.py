"""Defines an interest: a cluster of pages as matching and merging see it.

What ad delivery sees of it is `streams.records.results.PublicInterest`.
"""

from typing import Literal

from pydantic import BaseModel, Field

from clustering.meaning.taxonomy import Category

Ground = Literal["words", "meaning", "category"]
"""A kind of evidence that an item suits an interest."""
Intent = Literal["shopping", "reading"]
# People read about a thing while they shop for it, so shopping need not have most of the pages.
_MIN_SHOPPING_SHARE = 1 / 3


class Keyword(BaseModel, frozen=True):
    """A term that describes a cluster."""

    term: str
    """The term as the pages spell it."""
    weight: float
    """From 0 to 1. The first keyword has 1."""
    stems: str = ""
    """The stems of its words, with spaces between them."""
    naming: float = 0
    """The chance that a person would call its cluster by this keyword, and not by another."""


class Interest(BaseModel, frozen=True):
    """What one cluster of a day, or several merged ones, is about."""

    id: int = 0
    """Its place among the interests of its day, or among a user's merged interests."""
    label: str = ""
    weight: float = 0
    """Its share of the pages that ad delivery may see."""
    keywords: list[Keyword] = []
    """The keywords that ad delivery may see, which are the attested ones."""
    categories: list[Category] = []
    vector: list[int] = Field(default=[], repr=False)
    """Its meaning as signed bytes, of the length `spaces.VECTOR_LENGTH`. Empty without a model."""
    words: dict[str, float] = {}
    """The stems of its pages' main words, with weights whose squares add up to 1."""
    all_keywords: list[Keyword] = []
    """The keywords with those that are not attested. Empty if all of them are."""
    language: str = ""
    """The language of most of its pages."""
    avoided: list[str] = []
    """The stems of what its pages do without, as "egg" of "egg-free cakes". Each is one word."""
    shopping_share: float = 0
    """The share of its pages that offer something, or help to choose what to buy."""
    is_chore: bool = False
    """Whether most of its pages are look-ups such as the weather. Ad delivery gets no chore."""
    is_passing: bool = False
    """Whether it is one page that was only read, on a day that has an interest of several."""

    @property
    def intent(self) -> Intent:
        """Whether its reader is looking for something to buy."""
        return "shopping" if self.shopping_share >= _MIN_SHOPPING_SHARE else "reading"

    @property
    def matching_keywords(self) -> list[Keyword]:
        """The keywords that matching may use, whether or not ad delivery may see them."""
        return self.all_keywords or self.keywords
