"""Reads a table as people save it: CSV with any separator and encoding, XLSX, or JSON."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from streams.errors import AshiatoError
from streams.files.delimited import (
    NamedRow,
    NumberedRows,
    TableError,
    column_name,
    delimited_rows,
    named_rows,
)
from streams.files.text import as_text, read_bytes

_MAX_SHEET_BYTES = 2**30


def read_table(
    path: Path, what: str, required: Sequence[str], known: Collection[str]
) -> list[NamedRow]:
    """The header is the first row that has the `required` columns. A title may stand above it."""
    tables: Iterable[NumberedRows]
    content = read_bytes(path, what)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise AshiatoError(f"{path} is an old or locked Excel file: save it as plain XLSX or CSV")
    if content.startswith(b"PK\x03\x04"):
        tables = _sheets(path, content)
    elif re.match(r"\s*(\[\s*)?\{", text := as_text(content)):
        return list(_json_rows(path, text))
    else:
        tables = [delimited_rows(text, required)]
    try:
        for table in tables:
            if (rows := named_rows(table, required, known)) is not None:
                return rows
    except TableError as error:
        raise AshiatoError(f"{path}, {error}") from None
    raise AshiatoError(f"{path} ({what}) needs a header with the columns {' and '.join(required)}")


def _sheets(path: Path, content: bytes) -> Iterator[NumberedRows]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(BytesIO(content)).infolist()) > _MAX_SHEET_BYTES:
            raise AshiatoError(f"{path} unpacks to over 1 GiB: save it as CSV")
        for sheet in load_workbook(BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()
            rows = sheet.iter_rows(values_only=True)
            yield enumerate([[_cell(value) for value in row] for row in rows], start=1)
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise AshiatoError(f"{path} is damaged, or no XLSX file: save it again") from None


def _json_rows(path: Path, text: str) -> Iterator[NamedRow]:
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), start=1):
        try:
            value = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            place = path if is_array else f"{path}, row {number}"
            raise AshiatoError(f"{place}: not JSON ({error})") from None
        for row, fields in enumerate(value, start=1) if is_array else [(number, value)]:
            if not isinstance(fields, dict):
                raise AshiatoError(f"{path}, row {row}: it should be a JSON object")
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
