"""The catalog of delivery content, as ad staff save it from a spreadsheet."""

import re
from datetime import datetime
from pathlib import Path
from unicodedata import normalize
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from streams.errors import AshiatoError
from streams.records.times import day_end, day_start, in_zone, parse_year_first
from streams.tables import read_table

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


class CatalogError(AshiatoError):
    def __init__(self, problems: list[str]) -> None:
        more = len(problems) - 1
        advice = f" (and {more} more: see `ashiato catalog check`)" if more else ""
        super().__init__(problems[0] + advice)
        self.problems = problems


def read_catalog(path: Path, timezone: ZoneInfo) -> list[Item]:
    """One bad row refuses the file. Each is named by row and column."""
    items: dict[str, Item] = {}
    problems = []
    for row, cells in read_table(path, "catalog", ("id", "title"), Item.model_fields):
        try:
            item = Item.model_validate(cells, context=timezone)
        except ValidationError as errors:
            found = [_problem(str(error["loc"][0]), cells) for error in errors.errors()]
        else:
            found = []
            if item.start and item.end and item.end <= item.start:
                found.append("end: it is before the start")
            if items.setdefault(item.id, item) is not item:
                found.append(f"id: an earlier row has {item.id!r} too")
        problems += [f"{path}, row {row}, column {problem}" for problem in found]
    if problems:
        raise CatalogError(problems)
    return list(items.values())


def _problem(column: str, cells: dict[str, str]) -> str:
    if column not in cells:
        return f"{column}: it is empty"
    return f"{column}: {cells[column]!r} should be {Item.model_fields[column].description}"
