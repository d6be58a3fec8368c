"""The public input from ad delivery: one person was shown an item, clicked it, or converted."""

from datetime import UTC, datetime
from math import inf, isnan
from typing import Annotated, Any, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

import orjson
from pydantic import BaseModel, Field, ValidationError, WithJsonSchema, field_validator

from streams.errors import RejectedError
from streams.records.event import (
    Id,
    Timestamp,
    check_time,
    json_object,
    rejection_of,
    whole_as_digits,
)

Kind = Literal["impression", "click", "conversion"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The kinds, in the order in which they happen."""
# This leaves room for the other fields of an ad server's record, which are ignored.
MAX_OUTCOME_BYTES = 2**16
# The catalog allows no longer id.
_MAX_ITEM_ID_CHARS = 500
# No price is larger, and no sum of such values overflows.
_MAX_VALUE = 1e15


class Outcome(NamedTuple):
    """An outcome that has been checked. It is a plain tuple, since there are millions."""

    user_id: str
    time: float
    """In epoch seconds, to the millisecond."""
    item_id: str
    kind: Kind
    outcome_id: str = ""
    value: float = 0
    arrival: float = 0
    """When Ashiato got it, in epoch seconds. Its retention counts from then."""

    @property
    def identity(self) -> tuple[object, ...]:
        """What two outcomes share if they are the same one."""
        if self.outcome_id:
            return self.user_id, self.kind, self.outcome_id
        return self.user_id, self.kind, self.time, self.item_id, self.value

    def encode(self, *, with_arrival: bool = False) -> bytes:
        """Return the outcome as one line of JSON, which `parse_outcome` reads."""
        fields: dict[str, object] = {
            "user_id": self.user_id,
            "item_id": self.item_id,
            "kind": self.kind,
            "timestamp": datetime.fromtimestamp(self.time, UTC),
        }
        optional = {
            "outcome_id": self.outcome_id,
            "value": self.value,
            "first_arrival": with_arrival and self.arrival,
        }
        return orjson.dumps(fields | {name: given for name, given in optional.items() if given})


class OutcomeRecord(BaseModel, title="Outcome"):
    """An impression of an item, a click on it, or a conversion. Other fields are ignored."""

    user_id: Id = Field(description="The panel id, as in an event.")
    item_id: Annotated[str, WithJsonSchema({"type": ["string", "integer"]})] = Field(
        description="It need not be in the catalog. A number is read as its digits."
    )
    kind: Kind
    timestamp: Timestamp
    outcome_id: Id | None = Field(
        None, description="A user's outcomes of one kind that share it count once."
    )
    value: float = Field(0, description="What it was worth, such as a purchase's price.")
    first_arrival: float | None = Field(
        None, description="Only `restore` writes it: when it first arrived, in epoch seconds."
    )

    @field_validator("item_id", mode="before")
    @classmethod
    def _as_in_a_catalog(cls, given: object) -> object:
        text = whole_as_digits(given)
        if isinstance(text, str) and not (len(text) <= _MAX_ITEM_ID_CHARS and "\0" not in text):
            raise ValueError(f"should be 1 to {_MAX_ITEM_ID_CHARS} characters, none of them NUL")
        return text

    @field_validator("kind", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> str:
        if (kind := str(given).strip().lower()) not in KINDS:
            raise ValueError("should be impression, click or conversion")
        return kind

    @field_validator("value", "first_arrival", mode="before")
    @classmethod
    def _finite(cls, given: Any) -> float:
        try:
            number = inf if isinstance(given, bool) else float(given)
        except (TypeError, ValueError, OverflowError):
            number = inf
        if not abs(number) <= _MAX_VALUE:
            raise ValueError("should be a number, like 1280 or 12.8")
        return number


def parse_outcome(raw: bytes, timezone: ZoneInfo, arrival: float) -> Outcome:
    """Read an outcome from JSON, or raise RejectedError with a cause that quotes none of it."""
    if len(raw) > MAX_OUTCOME_BYTES:
        raise RejectedError("too_large", f"the outcome is over {MAX_OUTCOME_BYTES >> 10} KiB")
    return checked_outcome(json_object(raw, "outcome"), timezone, arrival)


def checked_outcome(fields: dict[str, Any], timezone: ZoneInfo, arrival: float) -> Outcome:
    """Return the outcome with these fields, or raise RejectedError."""
    filled = {name: value for name, value in fields.items() if not _is_absent(value)}
    try:
        given = OutcomeRecord.model_validate(filled, context=timezone)
    except ValidationError as errors:
        raise rejection_of(errors, "outcome") from None
    check_time(given.timestamp, arrival)
    return Outcome(
        given.user_id,
        round(given.timestamp.timestamp(), 3),
        given.item_id,
        given.kind,
        given.outcome_id or "",
        given.value,
        min(arrival, given.first_arrival or inf),
    )


def _is_absent(value: object) -> bool:
    """Tell whether a value is one of those by which programs write a table's empty cell."""
    return value is None or value == "" or (type(value) is float and isnan(value))
