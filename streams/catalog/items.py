"""The catalog of delivery content, as ad staff save it from a spreadsheet."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from clustering.meaning.taxonomy import find_all
from streams.catalog.columns import FIELD_OF, expected_words, is_on, used_columns
from streams.errors import AshiatoError
from streams.files.tables import read_table
from streams.records.times import day_end, day_start, in_zone, parse_year_first

_REQUIRED = ("id", "title")
_KEYWORD_SEPARATORS = re.compile(r"[,;|、\n]")


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    title: str
    description: str = ""
    url: str = ""
    keywords: tuple[str, ...] = ()
    negative_keywords: tuple[str, ...] = ()
    categories: tuple[str, ...] = Field(
        (), description="ids or names of the IAB Content Taxonomy 3.1, like 677 or Camping"
    )
    match: Literal["broad", "words"] = Field("broad", description="broad or words")
    start: datetime | None = Field(None, description="a date with the year first, like 2026-04-01")
    end: datetime | None = Field(None, description="a date with the year first, like 2026-04-30")
    bid: float = Field(0, allow_inf_nan=False, description="a plain number, like 1200 or 0.5")
    active: bool = True

    @field_validator("keywords", "negative_keywords", mode="before")
    @classmethod
    def _split(cls, cell: str) -> list[str]:
        keywords = _KEYWORD_SEPARATORS.split(normalize("NFKC", cell))
        return [keyword.strip() for keyword in keywords if keyword.strip()]

    @field_validator("bid", mode="before")
    @classmethod
    def _half_width(cls, cell: str) -> str:
        return normalize("NFKC", cell)

    def is_live_between(self, start: datetime, end: datetime) -> bool:
        return self.active and max(self.start or start, start) < min(self.end or end, end)


class CatalogError(AshiatoError):
    def __init__(self, problems: list[str]) -> None:
        more = len(problems) - 1
        advice = f" (and {more} more: see `ashiato catalog check`)" if more else ""
        super().__init__(problems[0] + advice)
        self.problems = problems


def read_catalog(path: Path, timezone: ZoneInfo) -> list[Item]:
    """One bad row refuses the file. Each is named by row and column."""
    rows = read_table(path, "catalog", _REQUIRED, FIELD_OF)
    columns = used_columns(rows)
    items: dict[str, Item] = {}
    problems = []
    for row, cells in rows:
        filled = {column: cells[column] for column in columns if cells.get(column)}
        values, bad = _values(filled, timezone)
        try:
            item = Item.model_validate(values)
        except ValidationError as errors:
            bad += [str(error["loc"][0]) for error in errors.errors()]
        found = [_problem(column, filled) for column in bad]
        if not bad:
            if item.start and item.end and item.end <= item.start:
                ends = " or ".join(column for column in filled if FIELD_OF[column] == "end")
                found.append(f"{ends}: it is before the start")
            if "\n" in item.id:
                found.append("id: it holds a line break, so check the quotes")
            if items.setdefault(item.id, item) is not item:
                found.append(f"id: an earlier row has {item.id!r} too")
        problems += [f"{path}, row {row}, column {problem}" for problem in found]
    if problems:
        raise CatalogError(problems)
    return list(items.values())


def unused_columns(path: Path) -> list[str]:
    """In the file's order. One without a name is given by its place, like #5."""
    rows = read_table(path, "catalog", _REQUIRED, FIELD_OF)
    used = used_columns(rows)
    return list({column: None for _, cells in rows for column in cells if column not in used})


def _values(cells: dict[str, str], timezone: ZoneInfo) -> tuple[dict[str, Any], list[str]]:
    """By field, and the columns that cannot be read.

    Where columns mean one thing, every limit holds, lists add up, and the first text counts.
    """
    values: dict[str, Any] = {}
    bad = []
    for column, cell in cells.items():
        try:
            match field := FIELD_OF[column]:
                case "active":
                    values[field] = is_on(column, cell) and values.get(field, True)
                case "start" | "end":
                    moment = _moment(field, cell, timezone)
                    stricter = max if field == "start" else min
                    values[field] = stricter(moment, values.get(field, moment))
                case "keywords" | "negative_keywords":
                    values[field] = f"{values.get(field, '')}\n{cell}"
                case "categories":
                    values[field] = [*values.get(field, ()), *find_all(cell)]
                case "match":
                    values[field] = normalize("NFKC", cell).lower()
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


def _problem(column: str, cells: dict[str, str]) -> str:
    if column not in cells:
        return f"{column}: it is empty"
    field = FIELD_OF[column]
    form = expected_words(column) if field == "active" else Item.model_fields[field].description
    problem = f"{column}: {cells[column]!r} should be {form}"
    return problem if column == field else f"{problem} (rename a column that means something else)"
