"""Reads files of members' consent: an operator's table, or what `consent export` has written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from unicodedata import normalize
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from clustering.meaning import taxonomy
from streams.errors import AshiatoError, Reject, RejectedError
from streams.files.cells import bare_name, check_id
from streams.files.delimited import TOO_MANY_CELLS, NamedRow, TableError
from streams.files.json_tables import json_rows
from streams.files.lines import GZIP_ERRORS, InputFile, opened, shown_name
from streams.files.outcomes.log_rows import log_rows
from streams.files.text import as_text
from streams.records.event import Id
from streams.records.member_changes import FOREVER, PURPOSES, Change, Purpose, decode_change
from streams.records.times import day_start, parse_timestamp, parse_year_first

# What each column may be called, without spaces or signs.
_NAMES = {
    "user_id": "userid user memberid member panelid id ユーザーid ユーザid 会員id 会員番号",
    "version": "version termsversion consentversion terms バージョン 規約バージョン 規約の版 版",
    "purposes": "purposes purpose 目的 利用目的",
    "ads": "ads advertising 広告",
    "research": "research 調査 研究",
    "timestamp": "timestamp time at date datetime consentedat updatedat 日時 日付 同意日時 同意日",
    "blocked_categories": "blockedcategories",
    "blocked_interests": "blockedinterests",
    "paused_from": "pausedfrom",
    "paused_until": "pauseduntil",
}
_FIELD_OF_NAME = {name: field for field, names in _NAMES.items() for name in names.split()}
_PREFERENCES = {"blocked_categories", "blocked_interests", "paused_from", "paused_until"}
_YES = {"1", "true", "yes", "y", "on", "はい", "同意", "同意する", "○", "◯", "〇"}
_NO = {"0", "false", "no", "n", "off", "いいえ", "不同意", "同意しない", "×", "-", ""}
_TOTALS = {"total", "合計"}
_NO_PURPOSE = {"none", "なし", "-"}
# An earlier time is a zero, or a date such as 20260401 that was written as a number.
_FIRST_YEAR = 1990
_START_BYTES = 4096
_JSON_START = re.compile(r"\ufeff?\s*(\{|\[\s*[{\]])")
_EXPORT_START = re.compile(rb'\W*schema":\s*\d+,\s*"user_hash"')
# A spreadsheet has written 1001 as 1001.0 or as 1,001. A withdrawal would then reach nobody.
_FORMATTED_ID = re.compile(r"\d+[.,]0{1,2}|\d{1,3}([,\s']\d{3})+|\d{1,3}(\.\d{3}){1,2}")
_EMPTY_LIST = "[]"
_USER_ID: TypeAdapter[str] = TypeAdapter(Id)
_NO_HEADER = "it needs the columns user_id and purposes, or user_id, ads and research"


class Row(NamedTuple):
    """What one row of a table says of a member. Times are in epoch seconds."""

    user_id: str
    stated: dict[Purpose, bool]
    """It is empty for a row that has only preferences."""
    version: str | None
    at: float | None
    blocked_categories: list[str]
    blocked_interests: list[str]
    paused_from: float | None
    paused_until: float | None


def read_consent(
    names: Sequence[str], timezone: ZoneInfo, reject: Reject
) -> Iterator[tuple[str, Row | Change]]:
    """Yield each valid row or change after its place, and name the others to `reject`.

    A file that cannot be read raises an error, since it may hold withdrawals.
    """
    for name in names:
        try:
            with opened(name) as (_, content):
                source = InputFile(shown_name(name), content, "", reject)
                if _EXPORT_START.match(content.peek(_START_BYTES)):
                    yield from _changes(source)
                else:
                    yield from _rows(source, timezone)
        except GZIP_ERRORS:
            raise AshiatoError(f"{name}: the gzip data is damaged or cut off") from None
        except TableError as error:
            raise AshiatoError(f"{shown_name(name)}: {error}") from None


def _changes(source: InputFile) -> Iterator[tuple[str, Change]]:
    for number, line in enumerate(source.content, start=1):
        if change := decode_change(line.strip().removeprefix(b"\xef\xbb\xbf")):
            yield f"{source.name}:{number}", change
        elif line.strip():
            source.reject("bad_field", "it is no change of a record", f"{source.name}:{number}")


def _rows(source: InputFile, timezone: ZoneInfo) -> Iterator[tuple[str, Row]]:
    start = source.content.peek(_START_BYTES)
    if not start.strip():
        return  # The export of an installation without records is empty.
    is_json = _JSON_START.match(as_text(start[:_START_BYTES]))
    for number, cells in _json_cells(source) if is_json else _table_cells(source):
        if any(cells.values()) and _field(cells.get("user_id", "")) != "user_id":
            try:
                yield f"{source.name}:{number}", _row(cells, timezone)
            except RejectedError as error:
                source.on_rejection(f"{source.name}:{number}", error)


def _json_cells(source: InputFile) -> Iterator[NamedRow]:
    """Yield each object's values by field. An empty list is a cell too, as it may withdraw all."""
    text = as_text(source.content.read()).removeprefix("\ufeff")
    for number, cells in json_rows(re.sub(r":\s*\[\s*\](?=\s*[,}])", f': "{_EMPTY_LIST}"', text)):
        yield (
            number,
            {f: cell for f, cell in zip(_fields([*cells]), cells.values(), strict=True) if f},
        )


def _table_cells(source: InputFile) -> Iterator[NamedRow]:
    """Yield each row's cells by field, with an empty one for each that it lacks."""
    rows = log_rows(source, _is_header)
    if (header := next(rows, None)) is None:
        raise TableError(_NO_HEADER)
    fields = _fields(header[1])
    for number, cells in rows:
        if any(map(str.strip, cells[len(fields) :])):
            source.reject("bad_field", TOO_MANY_CELLS, f"{source.name}:{number}")
        elif len(cells) == 1 and cells[0].strip():  # It would count as a withdrawal of all.
            cause = "it has only one cell: remove the row, or write none as its purposes"
            source.reject("missing_field", cause, f"{source.name}:{number}")
        else:
            cells += [""] * len(fields)
            yield number, {f: cell.strip() for f, cell in zip(fields, cells, strict=False) if f}


def _fields(header: Sequence[str]) -> list[str]:
    """Return each column's field, or an empty string. Refuse two columns for one field."""
    fields = list(map(_field, header))
    if fields.count("user_id") > 1:  # A database's own `id` may stand beside the user's.
        fields = ["" if bare_name(name) == "id" else _field(name) for name in header]
    if twice := [field for field in fields if field and fields.count(field) > 1]:
        raise TableError(f"two columns could be its {twice[0]}: remove or rename one")
    return fields


def _field(name: str) -> str:
    return _FIELD_OF_NAME.get(bare_name(name), "")


def _is_header(names: set[str]) -> bool:
    fields = set(map(_field, names))
    return "user_id" in fields and bool(fields & {"purposes", *PURPOSES, *_PREFERENCES})


def _row(cells: dict[str, str], timezone: ZoneInfo) -> Row:
    cells = cells | {field: "" for field in _PREFERENCES if cells.get(field) == _EMPTY_LIST}
    has_preferences = any(cells.get(field) for field in _PREFERENCES)
    is_statement = not has_preferences or any(map(cells.get, ("purposes", "version", *PURPOSES)))
    stated = _stated(cells) if is_statement else {}
    if not (stated or has_preferences):
        raise RejectedError("missing_field", "purposes")
    try:
        categories = taxonomy.find_all(cells.get("blocked_categories", ""))
    except ValueError as error:
        raise RejectedError("bad_field", f"blocked_categories: {error}") from None
    labels = map(str.strip, re.split("[;|、\n]", cells.get("blocked_interests", "")))
    is_for_good = cells.get("paused_until", "").lower().startswith(("resumed", "9999"))
    return Row(
        user_id=_user_id(cells.get("user_id", "")),
        stated=stated,
        version=cells.get("version") or None,
        at=_time(cells, "timestamp", timezone),
        blocked_categories=categories,
        blocked_interests=list(filter(None, labels)),
        paused_from=_time(cells, "paused_from", timezone),
        paused_until=FOREVER if is_for_good else _time(cells, "paused_until", timezone),
    )


def _stated(cells: dict[str, str]) -> dict[Purpose, bool]:
    """Return what a row says of each purpose: in a list of them, or in a column for each."""
    stated: dict[Purpose, bool] = {}
    if "purposes" in cells:
        words = set(re.findall(r"[^\s,;|、・/+&\[\]{}\"']+", _plain(cells["purposes"]))) - {"and"}
        named = set(map(_field, words - _NO_PURPOSE))
        if not named <= set(PURPOSES):
            raise RejectedError("bad_field", "purposes should be ads, research, both or none")
        stated = {purpose: purpose in named for purpose in PURPOSES}
    for purpose in (each for each in PURPOSES if each in cells):
        if (word := _plain(cells[purpose]).removesuffix(".0")) not in _YES | _NO:
            raise RejectedError("bad_field", f"{purpose} should be yes or no")
        if stated.setdefault(purpose, word in _YES) != (word in _YES):
            raise RejectedError("bad_field", f"purposes and {purpose} disagree")
    return stated


def _plain(cell: str) -> str:
    return normalize("NFKC", cell).lower()


def _user_id(cell: str) -> str:
    check_id("user_id", cell)
    if _FORMATTED_ID.fullmatch(cell):
        raise RejectedError(
            "bad_field", f"user_id {cell} is formatted as a number: save it as text"
        )
    if cell and not any(map(str.isalnum, cell)):
        raise RejectedError("bad_field", "user_id has no letter or digit")
    if cell.lower() in _TOTALS:
        raise RejectedError("bad_field", "it is a row of totals: remove it")
    try:
        return _USER_ID.validate_python(cell)
    except ValidationError:
        raise RejectedError("bad_field", "user_id should be 1 to 200 characters") from None


def _time(cells: dict[str, str], field: str, timezone: ZoneInfo) -> float | None:
    """Return the time in a cell, if it has one. A day alone stands for its start."""
    if not (cell := normalize("NFKC", cells.get(field, ""))):
        return None
    with suppress(ValueError):
        if not isinstance(day := parse_year_first(cell), datetime):
            return day_start(day, timezone).timestamp()
    with suppress(ValueError):
        if (moment := parse_timestamp(cell, timezone)).year >= _FIRST_YEAR:
            return moment.timestamp()
    raise RejectedError("bad_time", f"{field} should have the year first, as in 2026-04-01 21:00")
