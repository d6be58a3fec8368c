"""Defines the base classes of all records, and decodes a record that was read from a topic."""

import re
from collections.abc import Callable
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from streams.errors import AshiatoError

_SCHEMA = re.compile(rb'\{"schema": ?(\d{1,9}),')


Decoded = TypeVar("Decoded")


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, serialize_by_alias=True, json_schema_serialization_defaults_required=True
    )

    def encode(self) -> bytes:
        """Return one line of UTF-8 JSON, the same for a topic, a database and standard output."""
        return self.model_dump_json().encode()


class Versioned(Record):
    """A record with a `schema` number.

    A release raises the number when it writes what earlier releases must not pass over.
    """

    schema_version: Literal[1] = Field(default=1, alias="schema")


def refuse_newer(raw: bytes, topic: str) -> None:
    """Raise an error if a record's schema is newer than this release knows."""
    if (schema := _SCHEMA.match(raw)) and int(schema[1]) > 1:
        raise AshiatoError(f"a newer ashiato has written to the topic {topic}: upgrade")


def decoded(parse: Callable[[bytes], Decoded], raw: bytes, topic: str) -> Decoded | None:
    """Return what `parse` makes of a topic's record, or None if it is a stray one.

    A record from a later release raises an error.
    """
    try:
        return parse(raw)
    except ValidationError:
        refuse_newer(raw, topic)
        return None
