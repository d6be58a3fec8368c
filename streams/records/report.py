"""Defines the report on outcomes, as the API and the command give it."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, get_args

from pydantic import Field

from clustering.lift import Lift
from clustering.rates import Trend
from streams.records.record import Record

Breakdown = Literal["day", "item", "segment", "category", "grounds", "strength", "interest"]
BREAKDOWNS: tuple[Breakdown, ...] = get_args(Breakdown)


class Figures(Record):
    """The counts and rates of some outcomes. All are null if too few users are behind them."""

    users: int | None = Field(
        default=None, description="The number of users with any of the outcomes."
    )
    impressions: int | None = None
    clicks: int | None = None
    conversions: int | None = None
    value: float | None = Field(default=None, description="The sum of the conversions' values.")
    click_rate: float | None = Field(default=None, description="Clicks over impressions.")
    click_rate_low: float | None = Field(default=None, description="Its 95% interval, over users.")
    click_rate_high: float | None = None
    conversion_rate: float | None = Field(default=None, description="Conversions over impressions.")


class _Named(Record):
    key: str | None = Field(description="Null for the row that pools those of too few users.")
    name: str | None = Field(default=None, description="The item's title, or the like.")


class Row(Figures, _Named):
    """One part of a breakdown."""


class PoorMatch(Row):
    """An interest with which an item is clearly clicked less than on the whole.

    `key` and `name` are the item's.
    """

    interest: str
    item_click_rate: float


class Report(Figures):
    """The chosen outcomes in all, and broken down."""

    first_day: date | None = Field(default=None, description="Of the days in `by_day`.")
    last_day: date | None = None
    is_withheld: bool = Field(
        default=False, description="Whether too few users fit what was asked for."
    )
    pending_users: int = Field(description="Those whose matches are not yet up to date.")
    holdout: float
    lift: Lift | None = Field(default=None, description="Of the click rate.")
    conversion_lift: Lift | None = None
    strength_trend: Trend = Field(
        default="too_little_data", description="Whether stronger matches are clicked more."
    )
    by_day: list[Row] = Field(default=[])
    by_item: list[Row] = Field(default=[])
    by_segment: list[Row] = Field(default=[])
    by_category: list[Row] = Field(default=[])
    by_grounds: list[Row] = Field(default=[])
    by_strength: list[Row] = Field(default=[])
    by_interest: list[Row] = Field(default=[], description="Only in a report on one item.")
    poor_matches: list[PoorMatch] = Field(
        default=[], description="Those that cost most clicks first."
    )

    def rows(self, by: Breakdown) -> list[Row]:
        rows: list[Row] = getattr(self, f"by_{by}")
        return rows

    def table(self, by: Breakdown | None = None) -> Iterator[list[object]]:
        """Yield rows with the `TABLE_COLUMNS`: those of one breakdown, or else of everything."""
        parts: list[tuple[str, Figures]] = [] if by else [("total", self)]
        parts += [(name, row) for name in ([by] if by else BREAKDOWNS) for row in self.rows(name)]
        parts += [] if by else [("poor_match", row) for row in self.poor_matches]
        for name, row in parts:
            yield [name, *(getattr(row, column, None) for column in TABLE_COLUMNS[1:])]


TABLE_COLUMNS = ["by", "key", "name", "interest", *Figures.model_fields]
