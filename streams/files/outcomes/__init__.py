"""Reads outcomes from files: JSON as for events, or an ad server's log as CSV or XLSX."""

import codecs
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from zoneinfo import ZoneInfo

from streams.errors import Reject, RejectedError
from streams.files import json_events
from streams.files.delimited import TableError
from streams.files.events import is_stream
from streams.files.lines import GZIP_ERRORS, InputFile, opened, shown_name
from streams.files.outcomes.columns import NO_HEADER, Columns, Layout
from streams.files.outcomes.log_rows import log_rows
from streams.records.outcome import Kind, Outcome, checked_outcome, parse_outcome

_START_BYTES = 4096
_ARRAY = re.compile(rb"\s*\[\s*[{\]]")
_INDENTED_OBJECT = re.compile(rb'\s*\{\r?\n\s+"')
# A file of JSON Lines may start with a damaged line.
_JSON_LINES = re.compile(rb'\s*\{|[^\n]*\n\s*\{\s*"')


def read_outcomes(
    names: Sequence[str],
    timezone: ZoneInfo,
    reject: Reject,
    *,
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    time_format: str | None = None,
) -> Iterator[Outcome]:
    """Yield the valid outcomes of these files, repeats too, and name the others to `reject`.

    `kind` is that of a log without a column for it, and `columns` names a log's column for a field.
    `time_format` says how a log writes times. A missing file is refused before any outcome is used.
    """
    check_files(names)
    wanted = Columns(columns or {}, kind, time_format)
    for name in names:
        place = shown_name(name)
        try:
            with opened(name) as (_, content):
                yield from _outcomes_in(InputFile(place, content, "", reject), wanted, timezone)
        except GZIP_ERRORS:
            reject(place, RejectedError("not_json", "the gzip data is damaged or cut off"))
        except TableError as error:
            reject(place, RejectedError("bad_body", str(error)))


def check_files(names: Sequence[str]) -> None:
    """Raise AshiatoError if one of the files is missing or cannot be read."""
    for name in names:
        if not is_stream(name):
            with opened(name):
                pass


def _outcomes_in(source: InputFile, wanted: Columns, timezone: ZoneInfo) -> Iterator[Outcome]:
    """Yield the outcomes of one file, whose start tells its form."""
    start = source.content.peek(_START_BYTES)
    bare_start = start.removeprefix(codecs.BOM_UTF8)
    if not (_ARRAY.match(bare_start) or _JSON_LINES.match(bare_start)):
        yield from _outcomes_in_log(source, wanted, timezone) if start else ()
        return
    source.content.read(len(start) - len(bare_start))
    if _ARRAY.match(bare_start):
        lines = json_events.read_values("item", source)
    elif _INDENTED_OBJECT.match(bare_start):
        lines = json_events.read_values("", source)
    else:
        lines = json_events.read_lines(source)
    for place, raw in lines:
        try:
            yield parse_outcome(raw, timezone, time.time())
        except RejectedError as error:
            source.on_rejection(place, error)


def _outcomes_in_log(source: InputFile, wanted: Columns, timezone: ZoneInfo) -> Iterator[Outcome]:
    """Yield the outcomes of a table. Raise TableError if it has no header that says enough."""
    rows = log_rows(source, wanted.fits)
    if (header := next(rows, None)) is None:
        raise TableError(NO_HEADER)
    layout = Layout(header[1], wanted, source.name)
    for number, cells in rows:
        try:
            for fields in layout.outcomes(cells):
                yield checked_outcome(fields, timezone, time.time())
        except RejectedError as error:
            source.on_rejection(f"{source.name}:{number}", error)
