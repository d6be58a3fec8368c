"""Splits an ad server's log into rows, one at a time, so that its length does not matter.

Unlike in a catalog, a row with a stray quote costs only itself.
"""

import codecs
import csv
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from io import BufferedReader, TextIOWrapper
from itertools import dropwhile, tee

from w3lib.encoding import html_to_unicode

from streams.files.delimited import IsHeader, NumberedRows, TableError, column_name, find_header
from streams.files.lines import InputFile
from streams.files.workbooks import sheets

# The encoding is told from this much of the file.
_START_BYTES = 2**18
_ZIP_START = b"PK\x03\x04"
# A workbook has to be read whole.
_MAX_WORKBOOK_BYTES = 2**28
# This is the csv module's own limit on a cell.
_MAX_LINE_CHARS = 2**17
# A quoted cell may run over so many lines.
_MAX_ROW_LINES = 20


def log_rows(source: InputFile, fits: IsHeader) -> NumberedRows:
    """Yield the rows from the first that `fits` as a header. Raises TableError."""
    content = BufferedReader(source.content, _START_BYTES)
    start = content.peek(_START_BYTES)
    if start.startswith(_ZIP_START):
        yield from _workbook_rows(content.read(_MAX_WORKBOOK_BYTES + 1), fits)
        return
    lines, first_lines = tee(_lines(TextIOWrapper(content, _encoding(start), "replace")))
    header = find_header(first_lines, fits)
    del first_lines  # Otherwise every line would be kept for it.
    if header:
        above, separator = header
        numbered = dropwhile(lambda line: line[0] <= above, enumerate(lines, start=1))
        yield from _split(numbered, separator, source)


def _encoding(start: bytes) -> str:
    """Return the encoding of a file with this start, whose last character may be cut."""
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    whole_lines = start if is_utf16 else start.rpartition(b"\n")[0] or start
    encoding = html_to_unicode(None, whole_lines)[0]
    return "utf-8" if encoding == "ascii" else encoding


def _workbook_rows(content: bytes, fits: IsHeader) -> NumberedRows:
    """Yield the rows of the first sheet that has a header."""
    if len(content) > _MAX_WORKBOOK_BYTES:
        raise TableError(f"the workbook is over {_MAX_WORKBOOK_BYTES >> 20} MiB: save it as CSV")
    with closing(sheets(content)) as workbook:
        for rows in workbook:
            for number, cells in rows:
                if fits(set(map(column_name, cells))):
                    yield number, cells
                    yield from rows
                    return


def _lines(text: TextIOWrapper) -> Iterator[str]:
    """Yield the lines. Of one that is too long, only the start is kept."""
    while line := text.readline(_MAX_LINE_CHARS):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(_MAX_LINE_CHARS)
        yield line.removeprefix("\ufeff")


def _split(lines: Iterator[tuple[int, str]], separator: str, source: InputFile) -> NumberedRows:
    """Split numbered lines into rows, of which the first is the header."""
    ahead: deque[tuple[int, str]] = deque()
    """These lines were read for a quoted cell, and may yet prove to be rows of their own."""

    def continued(first: str) -> Iterator[str]:
        yield first
        for place in range(_MAX_ROW_LINES):
            if place == len(ahead):
                if (following := next(lines, None)) is None:
                    return
                ahead.append(following)
            if ahead[place][1].count(separator) + 1 >= width > 1 and '"' not in ahead[place][1]:
                return  # That is a whole row, so the quote before it was left open.
            yield ahead[place][1]

    width = 0
    while numbered := ahead.popleft() if ahead else next(lines, None):
        number, line = numbered
        if len(line) >= _MAX_LINE_CHARS - 1:
            source.reject("too_large", "the line is too long", f"{source.name}:{number}")
            continue
        cells = line.rstrip("\n").split(separator)
        if '"' in line:
            reader = csv.reader(
                continued(line), delimiter=separator, skipinitialspace=True, strict=True
            )
            try:
                cells = next(reader)
            except csv.Error:
                if separator != "\t":  # Between tabs, a quote may be only text.
                    source.reject("bad_field", "check the quotes", f"{source.name}:{number}")
                    continue
            else:
                for _ in range(reader.line_num - 1):
                    ahead.popleft()
        width = width or len(cells)
        yield number, cells
