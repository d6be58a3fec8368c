"""Defines a segment: a saved rule on a user's unexpired days, with a name and a lasting id."""

import logging
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from clustering.interests.interest import Intent, Interest
from clustering.meaning import taxonomy
from streams.records.record import Record
from streams.records.results import DayInterests
from streams.records.rules import Rules

log = logging.getLogger(__name__)

# An id fits into an ad server's key-values as it is.
ID = re.compile("[a-z0-9_-]{1,40}")
MAX_SEGMENTS = 5000
MAX_NAME_CHARS = 120
# An audience has the same two limits.
MAX_VALUES = 100
MAX_VALUE_CHARS = 300
# No day is kept longer than this, and no user reads more pages.
_MAX_DAYS = 3650
_MAX_PAGES = 1_000_000

WANTED = ("category", "keyword", "about")
"""The conditions that a member meets."""
UNWANTED = ("not_category", "not_keyword")
"""The conditions that a member does not meet."""


def _text(given: str) -> str:
    """Return a text on one line. Raises ValueError if it is blank, or is no text to read."""
    if not (text := " ".join(given.split())):
        raise ValueError("it is empty: give it a value, or leave it out")
    if re.search("[\0-\x1f\x7f\ud800-\udfff]", text):
        raise ValueError("it has a control character")
    return text


def _category_id(text: str) -> str:
    if id := taxonomy.find(text):
        return id
    raise ValueError(f"{text!r} is no id or name of the IAB Content Taxonomy 3.1")


def _as_list(given: object) -> object:
    """Take one value for a list of one, null for an empty list, and a number for its digits."""
    values = [] if given is None else given if isinstance(given, list | tuple) else [given]
    return [str(each) if type(each) is int else each for each in values]


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))


_Text = Annotated[str, Field(max_length=MAX_VALUE_CHARS), AfterValidator(_text)]
_LIST = Field(max_length=MAX_VALUES), BeforeValidator(_as_list), AfterValidator(_distinct)
_Texts = Annotated[tuple[_Text, ...], *_LIST]
_Categories = Annotated[tuple[Annotated[_Text, AfterValidator(_category_id)], ...], *_LIST]


class Segment(Record):
    """Who is in a segment. Values of one condition are alternatives, and all conditions hold."""

    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(_text)]
    category: _Categories = Field(
        default=(), description="Ids or names of IAB categories. Each stands for those below it."
    )
    keyword: _Texts = Field(default=(), description="Found also as a part of a word.")
    about: _Texts = Field(default=(), description="Texts that are matched as an item's title is.")
    not_category: _Categories = ()
    not_keyword: _Texts = ()
    intent: Intent | None = Field(
        default=None, description="Only interests with it count for category, keyword and about."
    )
    min_days: int = Field(
        default=1, ge=1, le=_MAX_DAYS, description="On how many days each of those must hold."
    )
    min_pages: int = Field(
        default=1, ge=1, le=_MAX_PAGES, description="With how many pages in all each must hold."
    )

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Yield each value with the name of its condition."""
        for name in (*WANTED, *UNWANTED):
            yield from ((name, value) for value in getattr(self, name))

    def as_rule(self) -> str:
        """Return the text under which the installation's rules hold the segment."""
        return self.model_dump_json(include=set(Segment.model_fields), exclude_defaults=True)


def segments_of(rules: Rules) -> dict[str, Segment]:
    """Return the segments among the rules, in order of id. One that cannot be read is left out."""
    segments = {}
    for id, text in sorted(rules.of_kind("segment").items()):
        try:
            if ID.fullmatch(id):
                segments[id] = Segment.model_validate_json(text)
        except ValidationError:
            log.warning("the segment %s cannot be read, and has no members", id)
    return segments


def pages_of(interest: Interest, day: DayInterests) -> int:
    """Return the number of distinct pages of one of a day's interests, as `min_pages` counts it."""
    return max(1, round(interest.weight * day.pages))
