"""Reads a table as people save it: CSV with any separator and encoding, XLSX, JSON or a feed."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from streams.errors import AshiatoError
from streams.files.delimited import (
    IsHeader,
    NamedRow,
    NumberedRows,
    TableError,
    column_name,
    delimited_rows,
    named_rows,
)
from streams.files.feeds import feed_rows
from streams.files.text import as_text, read_bytes

_MAX_SHEET_BYTES = 2**30


def read_table(
    path: Path, what: str, required: Sequence[str], known: Collection[str]
) -> list[NamedRow]:
    """The header is the first row that has the `required` columns."""
    try:
        rows = table_rows(read_bytes(path, what), set(required).issubset, known)
    except TableError as error:
        raise AshiatoError(f"{path}{', ' if error.row else ': '}{error}") from None
    if rows is None:
        columns = " and ".join(required)
        raise AshiatoError(f"{path} ({what}) needs a header with the columns {columns}")
    return rows


def table_rows(content: bytes, fits: IsHeader, known: Collection[str]) -> list[NamedRow] | None:
    """None without a header. A title may stand above that. Raises TableError."""
    tables: Iterable[NumberedRows]
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        cause = "it is an old or locked Excel file: save it as plain XLSX or CSV"
        raise TableError(cause, kind="excel")
    if content.startswith(b"PK\x03\x04"):
        tables = _sheets(content)
    elif re.match(r"\s*(\[\s*)?\{|\s*\[\s*\]\s*$", text := as_text(content)):
        return list(_json_rows(text))
    elif re.match(r"\s*<(\?xml|!--|(\w+:)?(rss|feed|RDF)\b)", text):
        return list(feed_rows(text))
    else:
        tables = [delimited_rows(text, fits)]
    found = (named_rows(table, fits, known) for table in tables)
    return next((rows for rows in found if rows is not None), None)


def _sheets(content: bytes) -> Iterator[NumberedRows]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(BytesIO(content)).infolist()) > _MAX_SHEET_BYTES:
            raise TableError("it unpacks to over 1 GiB: save it as CSV", kind="excel")
        for sheet in load_workbook(BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()
            rows = sheet.iter_rows(values_only=True)
            yield enumerate([[_cell(value) for value in row] for row in rows], start=1)
    except TableError:
        raise
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise TableError("it is damaged, or no XLSX file: save it again", kind="excel") from None


def _json_rows(text: str) -> Iterator[NamedRow]:
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), start=1):
        try:
            value = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            raise TableError(f"not JSON ({error})", 0 if is_array else number, "json") from None
        for row, fields in enumerate(value, start=1) if is_array else [(number, value)]:
            if not isinstance(fields, dict):
                raise TableError("it should be a JSON object", row, "json")
            if fields:
                yield row, {column_name(name): _cell(own).strip() for name, own in fields.items()}


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case list():
            return "\n".join(map(_cell, value))
        case datetime() if value.time() == time():  # Excel has no dates without a time.
            return str(value.date())
        case float() if value.is_integer():
            return str(int(value))
    return str(value).encode(errors="replace").decode()
