"""Reads a table as people save it: CSV with any separator and encoding, XLSX, or JSON."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from io import BytesIO, StringIO
from pathlib import Path
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from streams.errors import AshiatoError
from streams.user_files import as_text, read_bytes

_SEPARATORS = ",;\t|"
_MAX_SHEET_BYTES = 2**30

Row = tuple[int, dict[str, str]]


def read_table(
    path: Path, what: str, required: Sequence[str], known: Collection[str]
) -> Iterator[Row]:
    """Each row's number and its filled cells, under lower-case column names.

    The header is the first row that has the `required` columns, so a title may stand above it.
    """
    content = read_bytes(path, what)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise AshiatoError(f"{path} is an old or locked Excel file: save it as plain XLSX or CSV")
    if content.startswith(b"PK\x03\x04"):
        tables = _sheets(path, content)
    elif re.match(r"\s*(\[\s*)?\{", text := as_text(content)):
        yield from _json_rows(path, text)
        return
    else:
        tables = _csv_table(path, text, required)
    for table in tables:
        rows = iter(table)
        for _, cells in rows:
            if set(required) <= set(columns := _names(cells)):
                if twice := [name for name in known if columns.count(name) > 1]:
                    raise AshiatoError(f"{path} has two columns named {twice[0]}: remove one")
                yield from _below_header(path, columns, rows)
                return
    raise AshiatoError(f"{path} ({what}) needs a header with the columns {' and '.join(required)}")


def _below_header(
    path: Path, columns: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[Row]:
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(columns) :]):
            raise AshiatoError(
                f"{path}, row {number}: more cells than columns; "
                "put quotes around a cell that holds the separator"
            )
        is_header = _names(cells[:1]) == columns[:1] and _names(cells) == columns
        if any(cells) and not is_header:
            yield number, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}


def _csv_table(
    path: Path, text: str, required: Sequence[str]
) -> Iterator[Iterable[tuple[int, list[str]]]]:
    """From the header on, which also tells the separator."""
    lines = StringIO(text, newline="").readlines()
    for start, line in enumerate(lines):
        for separator in _SEPARATORS:
            if set(required) <= set(_names(line.replace('"', "").split(separator))):
                yield _csv_rows(path, lines, start, separator)
                return


def _csv_rows(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**24)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start
    try:
        for number, cells in enumerate(reader, start=start + 1):
            yield number, cells
    except csv.Error as error:
        raise AshiatoError(f"{path}, row {number + 1}: check the quotes ({error})") from None


def _sheets(path: Path, content: bytes) -> Iterator[Iterable[tuple[int, list[str]]]]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(BytesIO(content)).infolist()) > _MAX_SHEET_BYTES:
            raise AshiatoError(f"{path} unpacks to over 1 GiB: save it as CSV")
        for sheet in load_workbook(BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()
            rows = sheet.iter_rows(values_only=True)
            yield [(n, [_cell(value) for value in row]) for n, row in enumerate(rows, start=1)]
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise AshiatoError(f"{path} is damaged, or no XLSX file: save it again") from None


def _json_rows(path: Path, text: str) -> Iterator[Row]:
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
            cells = zip(_names(list(fields)), map(_cell, fields.values()), strict=True)
            if fields:
                yield row, {name: cell.strip() for name, cell in cells if cell.strip()}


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


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", normalize("NFKC", cell).strip().lower()) for cell in cells]
