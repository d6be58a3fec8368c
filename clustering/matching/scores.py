"""Loads the fitted scores of matching, which `python -m fitting.relevance` writes."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

from clustering.logistic import Logistic, Network

SCORES_FILE = files("clustering.matching") / "scores.json"


@dataclass(frozen=True)
class Scores:
    strength: Network
    """Whether an item's advertiser would accept a match."""
    strength_by_words: Network
    """The same, where meaning is not known or may not count."""
    passing: float
    """The factor on the odds of either, for a page that was read in passing."""
    choice: Logistic
    """Whether a person would choose an item from among ten."""


@cache
def shipped_scores() -> Scores:
    return TypeAdapter(Scores).validate_json(SCORES_FILE.read_bytes())
