"""Splits CSV and TSV into rows, without letting a stray quote join two of them.

This is also part of the mitmproxy addon, so it uses only the standard library.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from io import StringIO
from itertools import chain, repeat
from unicodedata import normalize

NumberedRows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet counts, and its cells."""
NamedRow = tuple[int, dict[str, str]]
"""A row's number, and its cells by `column_name`. A column without a name is like #5."""
IsHeader = Callable[[set[str]], bool]
"""Is given a row's cells as column names."""

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_SEPARATOR_IN_PROSE = re.compile(r"[,;|] |(?<=\d),(?=\d{3}(?!\d))")


class TableError(ValueError):
    """It quotes no cell. `kind` is for whoever says it in another language."""

    def __init__(self, cause: str, row: int = 0, kind: str = "") -> None:
        super().__init__(f"row {row}: {cause}" if row else cause)
        self.cause, self.row, self.kind = cause, row, kind


@lru_cache(maxsize=1000)  # The keys of JSON records recur.
def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", normalize("NFKC", cell).lstrip("\ufeff").strip().lower())


class Header:
    def __init__(self, cells: Iterable[str], known: Iterable[str]) -> None:
        """Raises TableError if a `known` column stands twice."""
        self._names = list(map(column_name, cells))
        if twice := [name for name in known if self._names.count(name) > 1]:
            raise TableError(f"two columns named {twice[0]}: remove one", kind="twice")

    def named(self, cells: Sequence[str]) -> dict[str, str] | None:
        """None for an empty row, and for the header again, as in files that were joined."""
        if any(map(str.strip, cells[len(self._names) :])):
            cause = "more cells than columns: put quotes around a cell that holds the separator"
            raise TableError(cause, kind="cells")
        named = list(zip(self._names, chain(cells, repeat("")), strict=False))
        same = (len(cell) < 100 and column_name(cell) == name for name, cell in named[: len(cells)])
        if not any(map(str.strip, cells)) or (len(cells) > 1 and all(same)):
            return None
        return {name or f"#{n}": cell for n, (name, cell) in enumerate(named, 1) if name or cell}


def find_header(lines: Iterable[str], fits: IsHeader) -> tuple[int, str] | None:
    """The number of lines above the first whose column names fit, and its separator."""
    for above, line in enumerate(lines):
        for separator in ",;\t|":
            if fits(set(map(column_name, line.replace('"', "").split(separator)))):
                return above, separator
    return None


def delimited_rows(text: str, fits: IsHeader) -> NumberedRows:
    """From the header on, which is the first line that fits."""
    lines = StringIO(text, newline="").readlines()
    if header := find_header(lines, fits):
        yield from enumerate(_split_rows(lines, *header), start=header[0] + 1)


def named_rows(rows: NumberedRows, fits: IsHeader, known: Iterable[str]) -> list[NamedRow] | None:
    """The filled rows below the header. None if no row fits as one."""
    header, named = None, []
    for number, cells in rows:
        try:
            if header and (row := header.named([cell.strip() for cell in cells])):
                named.append((number, row))
            elif not header and fits(set(map(column_name, cells))):
                header = Header(cells, known)
        except TableError as error:
            raise TableError(error.cause, number, error.kind) from None
    return named if header else None


def _split_rows(lines: list[str], start: int, separator: str) -> Iterator[list[str]]:
    """Spreadsheets quote the cells of a TSV, but in a feed's TSV a quote is only text."""
    csv.field_size_limit(2**24)
    header, at, number = lines[start], start, start + 1
    width = 0
    while at < len(lines):
        rest = map(lines.__getitem__, range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            if width and reader.line_num > 1 and _joins_rows(cells, width, separator, header):
                raise csv.Error("one opens here and closes in what looks like a later row")
            if separator == "\t" and len(cells) < lines[at].count("\t") + 1 == width:
                raise csv.Error("one joins two cells")
        except csv.Error as error:
            if separator != "\t":
                raise TableError(f"check the quotes ({error})", number, "quotes") from None
            # The last line that was read may open a quoted cell of its own.
            taken = max(reader.line_num - 1, 1)
            rows = [_plain_cells(line) for line in lines[at : at + taken]]
        else:
            taken, rows = reader.line_num, [cells]
        yield from rows
        at, number, width = at + taken, number + len(rows), width or len(rows[0])


def _plain_cells(line: str) -> list[str]:
    cells = map(str.strip, line.split("\t"))
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]


def _joins_rows(cells: Sequence[str], width: int, separator: str, header: str) -> bool:
    """Whether a cell with line breaks begins in one whole row and ends in another."""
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
