"""Splits CSV and TSV into rows, without letting a stray quote join two of them.

This is also part of the mitmproxy addon, so it uses only the standard library.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from io import StringIO
from unicodedata import normalize

NumberedRows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet counts, and its cells."""

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_SEPARATOR_IN_PROSE = re.compile(r"[,;|] |(?<=\d),(?=\d{3}(?!\d))")


class TableError(ValueError):
    """The message follows the file's name, and quotes no cell."""


def column_names(cells: Iterable[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", normalize("NFKC", cell).strip().lower()) for cell in cells]


def delimited_rows(text: str, required: Collection[str]) -> NumberedRows:
    """From the header on, which is the first line with these columns and tells the separator."""
    lines = StringIO(text, newline="").readlines()
    for start, line in enumerate(lines):
        for separator in ",;\t|":
            if set(required) <= set(column_names(line.replace('"', "").split(separator))):
                return enumerate(_split_rows(lines, start, separator), start=start + 1)
    return iter(())


def named_rows(
    rows: NumberedRows, required: Collection[str], known: Iterable[str]
) -> Iterator[tuple[int, dict[str, str]]] | None:
    """The filled rows below the header, by column name. None if no row is such a header."""
    for number, cells in rows:
        if set(required) <= set(columns := column_names(cells)):
            if twice := [name for name in known if columns.count(name) > 1]:
                raise TableError(f"row {number}: two columns named {twice[0]}: remove one")
            return _below_header(columns, rows)
    return None


def _below_header(columns: list[str], rows: NumberedRows) -> Iterator[tuple[int, dict[str, str]]]:
    names = [name or f"#{place}" for place, name in enumerate(columns, start=1)]
    blank = dict.fromkeys(filter(None, columns), "")
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(columns) :]):
            raise TableError(
                f"row {number}: more cells than columns; "
                "put quotes around a cell that holds the separator"
            )
        is_header = column_names(cells[:1]) == columns[:1] and column_names(cells) == columns
        if any(cells) and not is_header:
            yield number, blank | {n: cell for n, cell in zip(names, cells, strict=False) if cell}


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
                raise TableError(f"row {number}: check the quotes ({error})") from None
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
