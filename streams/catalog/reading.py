"""Reads a catalog's file, as ad staff save it from a spreadsheet or a shop exports it."""

import gzip
import re
from collections.abc import Mapping
from datetime import datetime
from io import BytesIO
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from clustering.meaning.taxonomy import find_all
from streams.catalog.columns import FIELD_OF, fields_of, is_on, is_opposite, used_columns
from streams.catalog.items import Item
from streams.catalog.keywords import keywords_in
from streams.catalog.remarks import CatalogError, Remark
from streams.catalog.shops import shop_of
from streams.files.delimited import NamedRow, TableError, column_name
from streams.files.lines import GZIP_ERRORS
from streams.files.tables import table_rows
from streams.records.times import day_end, day_start, in_zone, parse_year_first
from streams.settings import Settings

MAX_CATALOG_BYTES = 256 * 2**20
# Exports put this before a cell that a spreadsheet would take for a formula.
_ESCAPE = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")
_SHOWN_CHARS = 100


class Listing(NamedTuple):
    items: list[Item]
    notes: list[Remark]
    """On the file's columns."""


def read_items(content: bytes, name: str, settings: Settings) -> Listing:
    """One bad row refuses the file: CatalogError names each by row and column."""
    mapped = {column_name(column): field for field, column in settings.feed.columns}
    rows, notes = _rows(content, name, mapped), list[Remark]()
    present = dict.fromkeys(column for _, cells in rows for column in cells)
    absent = [column for column in mapped if column not in present and mapped[column] != "unused"]
    notes += [Remark("unmapped", {"name": column}) for column in absent if rows]
    mapped = {column: field for column, field in mapped.items() if column in present}
    if shop := shop_of(set(present)):
        rows = shop.as_catalog(rows, list(mapped))
    columns = used_columns(rows, mapped)
    if not shop and (unused := [column for column in present if column not in columns]):
        notes.append(Remark("unused", {"names": ", ".join(map(repr, unused))}))
    items, mistakes = items_of(rows, columns, settings)
    if mistakes:
        raise CatalogError(name, mistakes)
    if shop and not all(item.url for item in items):
        notes.append(Remark("no_urls", {"shop": shop.name, "example": shop.address}))
    return Listing(items, notes)


def items_of(
    rows: list[NamedRow], columns: Mapping[str, str], settings: Settings
) -> tuple[list[Item], list[Remark]]:
    """`columns` gives the field of each that is used. With the items come the mistakes."""
    items: dict[str, Item] = {}
    mistakes = []
    column_of = {field: column for column, field in reversed(list(columns.items()))}
    for row, cells in rows:
        filled = {name: _ESCAPE.sub("", cells[name]) for name in columns if cells.get(name)}
        values, bad = _values(filled, columns, settings.day.timezone)
        if settings.feed.url and "id" in values:
            values.setdefault("url", _address(settings.feed.url, values))
        try:
            item = Item.model_validate(values)
        except ValidationError as errors:
            for field in (str(error["loc"][0]) for error in errors.errors()):
                own = (column for column in filled if columns[column] == field)
                bad.append(next(own, column_of.get(field, field)))
        for column in bad:
            kind = "opposite" if is_opposite(column) else columns.get(column, "")
            cell = filled.get(column, "")[:_SHOWN_CHARS]
            mistakes.append(Remark(kind if cell else "empty", {"cell": cell}, row, column))
        if bad:
            continue
        if item.start and item.end and item.end <= item.start:
            ends = " or ".join(column for column in filled if columns[column] == "end")
            mistakes.append(Remark("backwards", {}, row, ends))
        if "\n" in item.id:
            mistakes.append(Remark("line_break", {}, row, column_of["id"]))
        if items.setdefault(item.id, item) is not item:
            mistakes.append(Remark("repeated", {"id": item.id}, row, column_of["id"]))
    return list(items.values()), mistakes


def _rows(content: bytes, name: str, mapped: Mapping[str, str]) -> list[NamedRow]:
    # A catalog that Ashiato wrote, or one from elsewhere, need not have the mapped columns.
    known = {**FIELD_OF, **mapped}

    def fits(columns: set[str]) -> bool:
        return {"id", "title"} <= set(map(known.get, columns)) or bool(shop_of(columns))

    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(MAX_CATALOG_BYTES + 1)
        if len(content) > MAX_CATALOG_BYTES:
            mistake = Remark("large", {"limit": MAX_CATALOG_BYTES >> 20})
        elif (rows := table_rows(content, fits, fields_of(mapped))) is not None:
            return rows
        else:
            mistake = Remark("header")
    except GZIP_ERRORS:
        mistake = Remark("gzip")
    except TableError as error:
        mistake = Remark(error.kind, {"cause": error.cause}, error.row)
    raise CatalogError(name, [mistake])


def _values(
    cells: dict[str, str], columns: Mapping[str, str], timezone: ZoneInfo
) -> tuple[dict[str, Any], list[str]]:
    """By field, and the columns that cannot be read.

    Where columns mean one thing, every limit holds, lists add up, and the first text counts.
    """
    values: dict[str, Any] = {"keywords": [], "negative_keywords": [], "categories": []}
    bad = []
    for column, cell in cells.items():
        try:
            match field := columns[column]:
                case "active":
                    values[field] = is_on(column, cell) and values.get(field, True)
                case "start" | "end":
                    moment = _moment(field, cell, timezone)
                    stricter = max if field == "start" else min
                    values[field] = stricter(moment, values.get(field, moment))
                case "keywords" | "negative_keywords":
                    plain, negative = keywords_in(cell)
                    values[field] += plain
                    values["negative_keywords"] += negative
                case "categories":
                    values[field] += find_all(cell)
                case "match" | "bid":
                    values.setdefault(field, normalize("NFKC", cell).lower())
                case _:
                    values.setdefault(field, cell)
        except ValueError:
            bad.append(column)
    return values, bad


def _moment(field: str, cell: str, timezone: ZoneInfo) -> datetime:
    """An item runs from the start of its first day to the end of its last."""
    moment = parse_year_first(normalize("NFKC", cell))
    try:
        if isinstance(moment, datetime):
            return in_zone(moment, timezone)
        return (day_start if field == "start" else day_end)(moment, timezone)
    except OverflowError:  # 9999-12-31, for "no end"
        return datetime(moment.year, 6, 1, tzinfo=timezone)


def _address(template: str, values: Mapping[str, Any]) -> str:
    parts = {"id": values["id"], "group": values.get("group") or values["id"]}
    return re.sub(r"\{(id|group)\}", lambda name: quote(parts[name[1]], safe=""), template)
