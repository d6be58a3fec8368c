"""The public input: one person looked at one page."""

import json
import re
from datetime import datetime
from hashlib import sha256
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import from_json

from streams.errors import RejectedError
from streams.records.digest import digest
from streams.records.event_ids import default_id
from streams.records.times import parse_timestamp

# An event has room for the largest page in base64, which is a third longer.
MAX_EVENT_BYTES = 16 * 2**20
MAX_PAGE_BYTES = 10 * 2**20
# A producer's clock or time zone may be wrong, so an event may be dated a day ahead.
MAX_SECONDS_AHEAD = 86400
# An earlier time is a zero, or a date such as 20260401 that was written as a number.
_FIRST_YEAR = 1990
_SURROGATE = re.compile("[\ud800-\udfff]")
_TIME_RULE = "RFC 3339, or epoch seconds or milliseconds. Without an offset: day.timezone."
_ID_RULE = "should be 1 to 200 characters, none of them a control character"


def whole_as_digits(value: object) -> object:
    """Return a whole number as its digits, and any other value as it is."""
    is_whole = type(value) is int or (type(value) is float and value.is_integer() and value < 2**53)
    return str(int(value)) if is_whole else value  # type: ignore[call-overload]


Id = Annotated[
    str,
    Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,200}$"),
    BeforeValidator(whole_as_digits, json_schema_input_type=str | int),
]


def _in_the_zone_of_days(value: object, info: ValidationInfo) -> datetime:
    assert isinstance(info.context, ZoneInfo)
    return parse_timestamp(value, info.context)


Timestamp = Annotated[
    datetime,
    BeforeValidator(_in_the_zone_of_days),
    WithJsonSchema({"type": ["string", "number"]}),
    Field(description=_TIME_RULE),
]
"""The time of an event or an outcome. Validating it needs the time zone as the context."""


class Event(BaseModel):
    """A page view. Its content is `html`, else `text`, else `body_base64`, else only `title`."""

    model_config = ConfigDict(frozen=True)

    user_id: Id = Field(description="An opaque panel id. A number is read as its digits.")
    timestamp: Timestamp
    url: str
    event_id: Id | None = Field(None, description="By default a hash of user, time and URL.")
    title: str = ""
    referrer: str = ""
    search: str = Field("", description="A search's words, if `url` no longer has its query.")
    html: str = ""
    text: str = ""
    body_base64: str = Field("", description="The response body as the server sent it.")
    content_type: str = ""
    content_encoding: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_producers_write_it(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Leave out unknown fields, nulls and an empty `event_id`, as if they were absent."""
        return {
            name: value
            for name, value in given.items()
            if name in cls.model_fields and value is not None and (name, value) != ("event_id", "")
        }

    @property
    def id(self) -> str:
        return self.event_id or default_id(self.user_id, self.timestamp.timestamp(), self.url)

    @property
    def digest(self) -> str:
        """A hash of all that the event says, however its JSON was laid out."""
        large = (self.html, self.text, self.body_base64)
        hashes = [text and sha256(text.encode()).hexdigest() for text in large]
        hashes += [self.search] * bool(self.search)
        content = digest(self.url, self.title, self.content_type, self.content_encoding, hashes)
        return digest(self.user_id, self.event_id, self.referrer, content)


class Arrived(NamedTuple):
    event: Event
    arrival: float
    """In epoch seconds."""


def parse_event(raw: bytes, timezone: ZoneInfo, arrival: float) -> Event:
    """Read an event from JSON, or raise RejectedError with a cause that quotes none of it."""
    if len(raw) > MAX_EVENT_BYTES:
        raise RejectedError("too_large", f"the event is over {MAX_EVENT_BYTES >> 20} MiB")
    try:
        event = Event.model_validate(json_object(raw, "event"), context=timezone)
    except ValidationError as errors:
        raise rejection_of(errors, "event") from None
    check_time(event.timestamp, arrival)
    if len(content := event.html or event.text) * 4 > MAX_PAGE_BYTES:
        check_page_size(content.encode())
    return event


def check_time(timestamp: datetime, arrival: float) -> None:
    """Raise RejectedError if a record that arrived then cannot have this timestamp."""
    if timestamp.year < _FIRST_YEAR:
        raise RejectedError("bad_time", f"timestamp is before {_FIRST_YEAR}")
    if timestamp.timestamp() > arrival + MAX_SECONDS_AHEAD:
        raise RejectedError("bad_time", "timestamp is more than a day in the future")


def check_page_size(content: bytes) -> None:
    if len(content) > MAX_PAGE_BYTES:
        raise RejectedError("too_large", f"the page is over {MAX_PAGE_BYTES >> 20} MiB")


def json_object(raw: bytes, noun: str) -> dict[str, Any]:
    """Parse one JSON object, or raise a RejectedError that calls it by this noun."""
    try:
        value = from_json(raw, cache_strings="keys")
    except ValueError:
        value = _leniently(raw, noun)
    if not isinstance(value, dict):
        raise RejectedError("not_json", f"an {noun} is one JSON object, in braces")
    return value


def _leniently(raw: bytes, noun: str) -> object:
    """Parse JSON that the fast parser refused, or raise RejectedError with the cause.

    Half an emoji, as left by cutting a string in JavaScript, becomes U+FFFD.
    """
    try:
        value = json.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise RejectedError("not_json", f"the {noun} is not UTF-8") from None
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").replace("Extra data", "a second value").lower()
        raise RejectedError("not_json", f"{problem} at character {error.pos + 1}") from None
    except (RecursionError, ValueError):
        raise RejectedError("not_json", "a value is too long or too deeply nested") from None
    if not isinstance(value, dict):
        return value
    return {
        name: _SURROGATE.sub("\ufffd", each) if isinstance(each, str) else each
        for name, each in value.items()
    }


def rejection_of(errors: ValidationError, noun: str) -> RejectedError:
    """Turn pydantic's errors into one rejection that names the field and its rule."""
    problems = errors.errors()
    if missing := [str(problem["loc"][0]) for problem in problems if problem["type"] == "missing"]:
        return RejectedError("missing_field", f"the {noun} has no {', '.join(missing)}")
    field = problems[0]["loc"][0]
    if field == "timestamp":
        return RejectedError(
            "bad_time",
            "timestamp should be like 2026-04-01T21:03:10+09:00, or epoch seconds or milliseconds",
        )
    rule = _ID_RULE
    if problems[0]["type"] == "string_type":
        rule = "should be a string"
    elif problems[0]["type"] == "value_error":  # A validator of ours has given the rule.
        rule = str(problems[0]["ctx"]["error"])
    return RejectedError("bad_field", f"{field} {rule}")
