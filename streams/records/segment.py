"""Defines a segment: a saved rule on a user's unexpired days, with a name and a lasting id."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from clustering.interests.interest import Intent, Interest
from clustering.meaning import taxonomy
from streams.errors import AshiatoError
from streams.records.record import Record
from streams.records.results import DayInterests
from streams.records.rules import Rules

log = logging.getLogger(__name__)

# An id fits into an ad server's key-values as it is.
ID = re.compile("[a-z0-9_-]{1,40}")
# Every pool process builds an index of all segments, which these limits keep to some seconds.
MAX_SEGMENTS = 5000
MAX_VALUES_IN_ALL = 50_000
MAX_ABOUTS_IN_ALL = 5000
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

# An error's message names so many faults.
_FAULTS_NAMED = 10
_FAULT_TEXTS = {
    "bad_id": "an id is up to 40 of a-z, 0-9, - and _",
    "invalid": "{value}",
    "sensitive": "{value!r} is about a sensitive subject, of which no segment can be made",
    "special": "{value!r} is a special category, of which no segment can be made",
    "too_many": f"there can be {MAX_SEGMENTS:,} segments, with {MAX_VALUES_IN_ALL:,} values and "
    f"{MAX_ABOUTS_IN_ALL:,} of `about` among them",
}


class Fault(NamedTuple):
    """Why a segment is refused. `kind` names its text, here and in the dashboard."""

    kind: str
    segment: str = ""
    """Its id, or else its place in a file."""
    field: str = ""
    value: str = ""

    def __str__(self) -> str:
        where = [self.segment and f"segment {self.segment}", self.field]
        return ": ".join([*filter(None, where), _FAULT_TEXTS[self.kind].format(value=self.value)])


class SegmentError(AshiatoError):
    """Some segments are refused, and so none of those given with them is taken."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)  # So it can be pickled, and leave a pool's process.
        self.faults = faults

    def __str__(self) -> str:
        more = len(self.faults) - _FAULTS_NAMED
        named = "; ".join(map(str, self.faults[:_FAULTS_NAMED]))
        return f"{named}; and {more:,} more" if more > 0 else named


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
        return self.model_dump_json(exclude_defaults=True)


class IdentifiedSegment(Segment):
    """A segment with its id, as files and the API have it."""

    id: str = Field(description="Up to 40 of a-z, 0-9, - and _.")


def with_id(id: str, segment: Segment) -> dict[str, Any]:
    """Return a segment as an entry of a file, with all of its fields."""
    return {"id": id} | segment.model_dump(mode="json")


def parse_segment(id: str, fields: object) -> Segment:
    """Return the segment that a JSON value describes. It may repeat the id. Raises SegmentError."""
    if not ID.fullmatch(id):
        raise SegmentError([Fault("bad_id", ascii(id[:MAX_NAME_CHARS]))])
    if not isinstance(fields, dict):
        raise SegmentError([Fault("invalid", id, value="it should be a JSON object")])
    if str(fields.get("id", id)) != id:
        raise SegmentError([Fault("invalid", id, "id", "it is not the segment's own")])
    try:
        segment = Segment.model_validate({name: fields[name] for name in fields if name != "id"})
    except ValidationError as error:
        raise SegmentError([_fault(id, each) for each in error.errors()]) from None
    if len(list(segment.pairs())) > MAX_VALUES:
        raise SegmentError([Fault("invalid", id, value=f"it has over {MAX_VALUES} values")])
    return segment


def _fault(id: str, error: Mapping[str, Any]) -> Fault:
    """Return one of pydantic's errors as a fault."""
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        cause = f"there is no such field, only {', '.join(Segment.model_fields)}"
    field = str(error["loc"][0])[:MAX_NAME_CHARS] if error["loc"] else ""
    return Fault("invalid", id, field if field.isprintable() else ascii(field), cause)


def check_totals(segments: Mapping[str, Segment]) -> None:
    """Raise SegmentError if these are more segments or values than an installation may have."""
    names = [name for segment in segments.values() for name, _ in segment.pairs()]
    has_too_many_values = len(names) > MAX_VALUES_IN_ALL or names.count("about") > MAX_ABOUTS_IN_ALL
    if len(segments) > MAX_SEGMENTS or has_too_many_values:
        raise SegmentError([Fault("too_many")])


def as_rules(segments: Mapping[str, Segment]) -> dict[str, str]:
    """Return the texts under which the installation's rules hold these segments."""
    return {id: segment.as_rule() for id, segment in segments.items()}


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
