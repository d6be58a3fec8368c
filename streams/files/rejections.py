"""Reads a file of rejections, as `GET /v1/rejections` gives it."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from streams.errors import AshiatoError
from streams.files.delimited import TableError
from streams.files.json_tables import json_rows
from streams.files.text import read_text
from streams.records.rejection import Rejection, problem_of

# The most rejections that there can be fit into this, even with every character escaped.
_MAX_BYTES = 16 * 2**20


def read_rejections(path: Path) -> Iterator[Rejection]:
    """Yield the rejections in a JSON array or in JSON Lines. A bad one raises AshiatoError."""
    # A failed download must not undo all rejections.
    if not (text := read_text(path, "--rejections", _MAX_BYTES)).strip():
        raise AshiatoError(f"{path} is empty: for no rejections, write []")
    try:
        for number, cells in json_rows(text):
            # An id follows from the other fields.
            fields = {name: cell for name, cell in cells.items() if cell and name != "id"}
            keywords = list(filter(None, fields.get("keywords", "").split("\n")))
            try:
                if cells:
                    yield Rejection.model_validate(fields | {"keywords": keywords})
            except ValidationError as errors:
                raise AshiatoError(f"{path}, rejection {number}: {problem_of(errors)}") from None
    except TableError as error:
        raise AshiatoError(f"{path}: {error}") from None
