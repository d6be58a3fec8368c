"""The records of JSON and CSV files, one at a time, so that a file may be larger than memory."""

import csv
import json
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import Any

from streams.collection.documents import MAX_DOCUMENT_BYTES, Columns, column_name
from streams.errors import AshiatoError, RejectedError
from streams.files.json_events import json_values, read_lines
from streams.files.lines import InputFile

FileRecord = tuple[str, dict[str, Any]]
"""Its place, and its values under their `column_name`."""

TOO_LARGE = RejectedError("too_large", "the document is over 16 MiB")
_SEPARATORS = ",;\t|"
_HEADER_LINES = 50
_UNDECODED = re.compile("[\udc80-\udcff]")


def json_records(source: InputFile, start: str) -> Iterator[FileRecord]:
    """Of JSON Lines, an array or indented objects. `start` is the text that the file opens with."""
    if start.startswith("["):
        values = json_values(source, "item")
    elif re.match(r"\{\s*\n", start):
        values = json_values(source, "")
    else:
        values = _json_lines(source)
    for place, value in values:
        if isinstance(value, dict):
            yield place, {column_name(name): each for name, each in value.items()}
        else:
            source.reject(place, RejectedError("not_json", "a document should be a JSON object"))


def _json_lines(source: InputFile) -> Iterator[tuple[str, Any]]:
    for place, raw in read_lines(source):
        if len(raw) > MAX_DOCUMENT_BYTES:
            source.reject(place, TOO_LARGE)
            continue
        try:
            value = json.loads(raw.decode())
        except (ValueError, RecursionError) as error:
            is_text = not isinstance(error, UnicodeDecodeError)
            cause = "the line is not JSON" if is_text else "the line is not UTF-8: save it as that"
            source.reject(place, RejectedError("not_json", cause))
        else:
            yield place, value


def find_header(start: str, columns: Columns) -> tuple[int, str] | None:
    """The number of lines above the header of a CSV file, and its separator."""
    for above, line in enumerate(re.split(r"\r\n?|\n", start)[:_HEADER_LINES]):
        for separator in _SEPARATORS:
            names = dict.fromkeys(map(column_name, line.replace('"', "").split(separator)))
            if columns.id in names and columns.has_text(names):
                return above, separator
    return None


def csv_records(
    source: InputFile, encoding: str, above: int, separator: str, columns: Columns
) -> Iterator[FileRecord]:
    text = TextIOWrapper(source.content, encoding, "surrogateescape", newline="")
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    lines = islice(text, above, None)
    header = chain([next(lines).lstrip("\ufeff")], lines)
    rows = csv.reader(header, delimiter=separator, skipinitialspace=True, strict=True)
    names: list[str] = []
    while True:
        place = f"{source.name}:{above + rows.line_num + 1}"
        try:
            if (cells := next(rows, None)) is None:
                return
        except (csv.Error, UnicodeError) as error:
            cause = f"check the quotes, up to line {above + rows.line_num} ({error})"
            source.reject(place, RejectedError("bad_field", cause))
            continue
        if not names:
            names = list(map(column_name, cells))
            if twice := [n for n in (columns.id, columns.text, "title") if names.count(n) > 1]:
                raise AshiatoError(f"{source.name} has two columns named {twice[0]}: remove one")
        elif any(map(str.strip, cells[len(names) :])):
            cause = "more cells than columns: put quotes around a cell that holds the separator"
            source.reject(place, RejectedError("bad_field", cause))
        elif len(cells) == 1 and cells[0].strip():
            cause = "the row has only one cell: put quotes around a cell that holds a line break"
            source.reject(place, RejectedError("bad_field", cause))
        elif any(map(_UNDECODED.search, cells)):
            cause = f"the row is not {encoding}, as the file's start is: save the file as UTF-8"
            source.reject(place, RejectedError("bad_field", cause))
        elif any(map(str.strip, cells)) and not _is_header(cells, names):
            yield place, dict(zip(names, chain(cells, [""] * len(names)), strict=False))


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Files that were joined repeat it."""
    pairs = zip(cells, names, strict=False)
    return all(len(cell) < 100 and column_name(cell.lstrip("\ufeff")) == n for cell, n in pairs)
