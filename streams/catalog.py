"""The catalog of delivery content, as ad staff save it from a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from datetime import datetime
from io import StringIO
from pathlib import Path
from unicodedata import normalize
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from streams.errors import AshiatoError
from streams.records.times import day_end, day_start, in_zone, parse_year_first
from streams.user_files import read_text

_SEPARATORS = ",;\t|"
_KEYWORD_SEPARATORS = re.compile(r"[,;|、\n]")


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    title: str
    description: str = ""
    url: str = ""
    keywords: tuple[str, ...] = ()
    negative_keywords: tuple[str, ...] = ()
    start: datetime | None = Field(None, description="a date with the year first, like 2026-04-01")
    end: datetime | None = Field(None, description="a date with the year first, like 2026-04-30")
    bid: float = Field(0, allow_inf_nan=False, description="a plain number, like 1200 or 0.5")
    active: bool = Field(True, description="true or false")

    @field_validator("keywords", "negative_keywords", mode="before")
    @classmethod
    def _split(cls, cell: str) -> list[str]:
        keywords = _KEYWORD_SEPARATORS.split(normalize("NFKC", cell))
        return [keyword.strip() for keyword in keywords if keyword.strip()]

    @field_validator("bid", "active", mode="before")
    @classmethod
    def _half_width(cls, cell: str) -> str:
        return normalize("NFKC", cell)

    @field_validator("start", "end", mode="before")
    @classmethod
    def _moment(cls, cell: str, info: ValidationInfo) -> datetime:
        """An item runs from the start of its first day to the end of its last."""
        assert isinstance(info.context, ZoneInfo)
        moment = parse_year_first(normalize("NFKC", cell))
        try:
            if isinstance(moment, datetime):
                return in_zone(moment, info.context)
            return (day_start if info.field_name == "start" else day_end)(moment, info.context)
        except OverflowError:  # 9999-12-31, for "no end"
            return datetime(moment.year, 6, 1, tzinfo=info.context)

    def is_live_between(self, start: datetime, end: datetime) -> bool:
        return self.active and max(self.start or start, start) < min(self.end or end, end)


def read_catalog(path: Path, timezone: ZoneInfo) -> list[Item]:
    """One bad row refuses the file, by row and column."""
    items: dict[str, Item] = {}
    for row, cells in _rows(path):
        try:
            item = Item.model_validate(cells, context=timezone)
        except ValidationError as errors:
            column = str(errors.errors()[0]["loc"][0])
            problem = "it is empty"
            if column in cells:
                problem = f"{cells[column]!r} should be {Item.model_fields[column].description}"
            raise AshiatoError(f"{path}, row {row}, column {column}: {problem}") from None
        if item.id in items:
            raise AshiatoError(f"{path}, row {row}, column id: an earlier row has {item.id!r} too")
        items[item.id] = item
    return list(items.values())


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled cells of each row below the header, with the row's number."""
    lines = StringIO(read_text(path, "catalog"), newline="").readlines()
    header_at, separator, columns = _find_header(path, lines)
    if twice := [name for name in Item.model_fields if columns.count(name) > 1]:
        raise AshiatoError(f"{path} has two columns named {twice[0]}: remove one")
    reader = csv.reader(
        lines[header_at + 1 :], delimiter=separator, skipinitialspace=True, strict=True
    )
    row = header_at + 1
    try:
        for row, cells in enumerate(reader, start=header_at + 2):
            cells = [cell.strip() for cell in cells]
            if any(cells[len(columns) :]):
                raise AshiatoError(
                    f"{path}, row {row}: more cells than columns; "
                    f"put quotes around a cell that holds {separator!r}"
                )
            if any(cells) and _names(cells) != columns:
                yield row, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}
    except csv.Error as error:
        raise AshiatoError(f"{path}, row {row + 1}: check the quotes ({error})") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names `id` and `title`, which also tells the separator."""
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            columns = _names(line.replace('"', "").split(separator))
            if {"id", "title"} <= set(columns):
                return number, separator, columns
    raise AshiatoError(f"{path} is not a catalog: it should be CSV with the columns id and title")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", normalize("NFKC", cell).strip().lower()) for cell in cells]
