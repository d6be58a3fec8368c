"""Splits CSV and TSV into rows, without letting a stray quote join two of them.

It also holds what tables of all kinds share: the header, the errors and the limits.
This is part of the mitmproxy addon too, so it uses only the standard library.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, islice
from typing import NamedTuple
from unicodedata import normalize

_MAX_NAME_CHARS = 200
_MAX_ROWS_ABOVE_HEADER = 1000

TOO_MANY_CELLS = "more cells than columns: put quotes around a cell that holds the separator"
NumberedRows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet counts, and its cells."""
NamedRow = tuple[int, dict[str, str]]
"""A row's number, and its cells by `column_name`. A fifth column without a name is called #5."""
IsHeader = Callable[[set[str]], bool]
"""A function that is given a row's cells as column names, and tells whether it is the header."""

_TEXT_LINE = re.compile(r"(?!\Z)[^\r\n]*+(?:\r\n?|\n|\Z)")
_BYTE_ORDER_MARK = re.compile(r"\A\s*+\ufeff")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SEPARATOR_IN_PROSE = re.compile(r"[,;|] |(?<=\d),(?=\d{3}(?!\d))")


class TableError(ValueError):
    """An error that says why a table cannot be read, and quotes no cell.

    `kind` and `limit` are for whoever says the cause in another language.
    """

    def __init__(self, cause: str, row: int = 0, kind: str = "", limit: int = 0) -> None:
        super().__init__(f"row {row}: {cause}" if row else cause)
        self.cause, self.row, self.kind, self.limit = cause, row, kind, limit


class Limit(NamedTuple):
    """The most that a table, or one of its rows, may have of a `unit` such as "cells"."""

    most: int
    unit: str

    def check(self, count: int, row: int = 0) -> None:
        """Raise TableError if `count` is past the limit."""
        if count > self.most:
            raise self.error(row)

    def error(self, row: int) -> TableError:
        cause = f"it has over {self.most:,} {self.unit}"
        return TableError(cause, row, f"too_many_{self.unit}", self.most)


# A small compressed file can hold far more rows and cells than memory does. The first two limits
# are those of a sheet in Excel.
MAX_ROWS = Limit(2**20, "rows")
MAX_COLUMNS = Limit(2**14, "columns")
MAX_FILLED_CELLS = Limit(20_000_000, "cells")
MAX_ROW_CHARS = Limit(2**24, "characters")
MAX_ROW_LINES = Limit(2**20, "lines")
MAX_DEPTH = Limit(100, "levels")


class Table(NamedTuple):
    """The names of a table's columns, and its rows below the header."""

    columns: list[str]
    rows: list[NamedRow]
    """Rows hold only their filled cells, since a shop's export has hundreds of empty ones."""


def table_of(rows: Iterable[NamedRow], header: Iterable[str] = ()) -> Table:
    """Gather rows within the limits. The columns are the header's, and any others of the rows."""
    columns, gathered, cell_count = dict.fromkeys(header, ""), [], 0
    for number, cells in rows:
        columns.update(cells)
        cell_count += len(cells)
        MAX_COLUMNS.check(len(columns))
        MAX_ROWS.check(number)
        MAX_FILLED_CELLS.check(cell_count)
        if cells:
            gathered.append((number, {name: cell for name, cell in cells.items() if cell}))
    return Table(list(columns), gathered)


def without_byte_order_mark(text: str) -> str:
    """Remove the mark from the start, with any white space that a shop's plugin put before it."""
    return _BYTE_ORDER_MARK.sub("", text, count=1)


def column_name(cell: str) -> str:
    """Return the cell in lower case, with underscores between its words."""
    return _column_name(cell[:_MAX_NAME_CHARS])


@lru_cache(maxsize=1000)  # The keys of JSON records recur.
def _column_name(cell: str) -> str:
    plain = normalize("NFKC", cell).replace("\ufeff", "").strip().lower()
    return re.sub(r"[\s-]+", "_", plain)


class Header:
    """The names of a table's columns, which it gives to the cells of the rows below."""

    def __init__(self, cells: Iterable[str], known: Iterable[str], row: int = 0) -> None:
        """Raise TableError if a `known` column stands twice."""
        names = list(map(column_name, cells))
        if twice := [name for name in known if names.count(name) > 1]:
            raise TableError(f"two columns named {twice[0]}: remove one", row, "twice")
        self.names = list(filter(None, names))
        self._keys = [name or f"#{place}" for place, name in enumerate(names, start=1)]

    def filled(self, cells: Sequence[str], row: int = 0) -> dict[str, str]:
        """Return a row's filled cells. A repeated header, as in joined files, has none."""
        if any(map(str.strip, cells[len(self._keys) :])):
            raise TableError(TOO_MANY_CELLS, row, "cells")
        filled = dict(compress(zip(self._keys, cells, strict=False), cells))
        is_header = len(filled) > 1 and all(column_name(filled[key]) == key for key in filled)
        return {} if is_header or not any(map(str.strip, cells)) else filled

    def named(self, cells: Sequence[str]) -> dict[str, str] | None:
        """Return a row's cells with the empty ones, or None if none is filled."""
        return dict.fromkeys(self.names, "") | filled if (filled := self.filled(cells)) else None


def find_header(lines: Iterable[str], fits: IsHeader) -> tuple[int, str] | None:
    """Return the number of lines above the first whose column names fit, and its separator."""
    for above, line in enumerate(islice(lines, _MAX_ROWS_ABOVE_HEADER + 1)):
        for separator in ",;\t|":
            cells = line.replace('"', "").split(separator, MAX_COLUMNS.most)
            if fits(set(map(column_name, set(cells)))):
                return above, separator
    return None


def delimited_rows(text: str, fits: IsHeader) -> NumberedRows:
    """Yield the rows from the header on, which is the first line that fits."""
    if header := find_header(_text_lines(text), fits):
        above, separator = header
        yield from _split_rows(islice(_text_lines(text), above, None), above + 1, separator)


def named_rows(rows: NumberedRows, fits: IsHeader, known: Iterable[str]) -> Table | None:
    """Return the table below the first row that fits as a header, or None if no row does."""
    for number, names in islice(rows, _MAX_ROWS_ABOVE_HEADER + 1):
        if fits(set(map(column_name, names))):
            header = Header(names, known, number)
            below = (
                (row, header.filled(list(map(str.strip, cells)), row) if any(cells) else {})
                for row, cells in rows
            )
            return table_of(below, header.names)
    return None


def _text_lines(text: str) -> Iterator[str]:
    return (line[0] for line in _TEXT_LINE.finditer(text))


def _split_rows(lines: Iterator[str], number: int, separator: str) -> NumberedRows:
    """Split lines into rows, of which the first is the header and has this `number`.

    Spreadsheets quote the cells of a TSV, but in a feed's TSV a quote is only text. So where the
    quotes make no sense, a TSV's lines are each taken as a row, while a CSV is refused.
    """
    csv.field_size_limit(MAX_ROW_CHARS.most)
    header = without_byte_order_mark(next(lines))
    first_line: str | None = header
    width = 0
    while first_line:
        row_lines: list[str] = []
        next_line = None
        recorded = _recorded(chain([first_line], lines), row_lines, number)
        reader = csv.reader(recorded, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            rows = [cells := next(reader)]
            if width and len(row_lines) > 1 and _joins_rows(cells, width, separator, header):
                raise csv.Error("one opens here and closes in what looks like a later row")
            if separator == "\t" and len(cells) < first_line.count("\t") + 1 == width:
                raise csv.Error("one joins two cells")
        except csv.Error as error:
            if separator != "\t":
                raise TableError(f"check the quotes ({error})", number, "quotes") from None
            if len(row_lines) > 1:  # The last line that was read may open a quoted cell of its own.
                next_line = row_lines.pop()
            rows = list(map(_plain_cells, row_lines))
        for cells in rows:
            MAX_COLUMNS.check(len(cells), number)
            yield number, cells
            number += 1
        first_line, width = next_line or next(lines, None), width or len(rows[0])


def _recorded(lines: Iterable[str], row_lines: list[str], number: int) -> Iterator[str]:
    """Yield the lines of the row `number`, and add each of them to `row_lines`."""
    size = 0
    for line in lines:
        size += len(line)
        row_lines.append(line)
        MAX_ROW_CHARS.check(size, number)
        MAX_ROW_LINES.check(len(row_lines), number)
        yield line


def _plain_cells(line: str) -> list[str]:
    """Split a line at every tab. Quotes are removed only where they enclose a whole cell."""
    cells = map(str.strip, line.split("\t"))
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _joins_rows(cells: Sequence[str], width: int, separator: str, header: str) -> bool:
    """Tell whether a cell with line breaks begins in one whole row and ends in another."""
    is_spaced = f"{separator} " in header
    for place, cell in enumerate(cells):
        lines = re.split("[\r\n]", cell if is_spaced else _SEPARATOR_IN_PROSE.sub("", cell))
        if len(lines) > 1:
            first_width = place + 1 + lines[0].count(separator)
            last_width = lines[-1].count(separator) + len(cells) - place
            if separator in cell and min(first_width, last_width) >= width:
                return True
            # People who type rows leave off empty cells. Then only an inch mark gives it away.
            ends_in_inches = separator in lines[-1] and cell[-1].isdigit()
            if ends_in_inches and (last_width == width or len(cells) < width):
                return True
    return False
