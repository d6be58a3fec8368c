"""JSON Schemas of the public records.

`scripts/schemas` writes them.
"""

import json
import sys
from pathlib import Path

from streams.records.event import Event
from streams.records.outcome import OutcomeRecord
from streams.records.results import CurrentRecord, Failure, Profile, Recommendation


def schema_files() -> dict[str, str]:
    """Return the text of each schema, by the name of its file."""
    schemas = {"event": Event.model_json_schema(), "outcome": OutcomeRecord.model_json_schema()} | {
        record.__name__.removesuffix("Record").lower(): record.model_json_schema(
            mode="serialization"
        )
        for record in (Profile, Recommendation, CurrentRecord, Failure)
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.json": json.dumps(dialect | schema, indent=2, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
