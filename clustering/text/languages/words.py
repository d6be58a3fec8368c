"""What every language's analyser returns."""

from enum import Enum, auto
from importlib.resources import files
from typing import NamedTuple


class Kind(Enum):
    NOUN = auto()
    """Names a thing, and is a term by itself."""
    PERSON = auto()
    """A noun that is a family name or a given name."""
    VERB = auto()
    """Tells what a page is about, but makes a poor name: "arrested", 離陸 in 離陸する."""
    VAGUE = auto()
    """Means something only in a compound: "new" in New York, 情報 in 情報処理."""
    PREFIX = auto()
    SUFFIX = auto()
    OTHER = auto()
    """Grammar, numbers and punctuation. Ends a compound."""


class Word(NamedTuple):
    key: str
    """The same for all spellings and inflections of the word."""
    spelling: str
    kind: Kind
    rarity: float = 0.0
    gap: str = ""
    """What stands between this word and the one before it: nothing, a space or a joiner."""
    tagged: bool = False
    """Whether the kind comes from a tagger, so that a run of nouns is surely one compound."""


def word_list(name: str) -> list[str]:
    """The comma-separated entries of a file in `lists/`."""
    text = (files("clustering.text") / "lists" / f"{name}.txt").read_text(encoding="utf-8")
    lines = (line for line in text.splitlines() if not line.startswith("#"))
    return [entry.strip() for line in lines for entry in line.split(",") if entry.strip()]
