"""Writes CSV that Excel opens with Japanese intact, and without running anything."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from clustering.batches import batched

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_ROWS_A_PIECE = 500
_NAME_CHARS = 120

CsvRows = Iterable[Sequence[object]]


def csv_response(name: str, columns: Sequence[str], rows: CsvRows) -> StreamingResponse:
    """Return a download of these rows, which are drawn while it is sent."""
    name = re.sub(r"[\W_]+", "-", name).strip("-")[:_NAME_CHARS] + ".csv"
    plain = re.sub(r"[^ -~]+", "_", name)
    disposition = f'attachment; filename="{plain}"'
    if plain != name:
        disposition += f"; filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": disposition}
    return StreamingResponse(csv_pieces(columns, rows), 200, headers, "text/csv; charset=utf-8")


def csv_pieces(columns: Sequence[str], rows: CsvRows) -> Iterator[str]:
    """Yield the file's text in pieces, starting with the byte order mark that Excel needs."""
    csv.writer(text := StringIO()).writerow(map(_cell, columns))
    yield f"\ufeff{text.getvalue()}"
    for batch in batched(rows, lambda _: 1, _ROWS_A_PIECE):
        # With every text quoted, a semicolon starts no cell where Excel takes it for the separator.
        writer = csv.writer(text := StringIO(), quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_cell, row) for row in batch)
        yield text.getvalue()


def _cell(value: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
