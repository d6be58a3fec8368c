"""The base of all that is published."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, serialize_by_alias=True, json_schema_serialization_defaults_required=True
    )

    def encode(self) -> bytes:
        """One line of UTF-8 JSON: the same bytes in a topic, a database and on standard output."""
        return self.model_dump_json().encode()
