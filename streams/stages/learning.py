"""Turns a user's outcomes into cases to learn from, each with the interests from before it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from clustering.learning.cases import Cases, cases_of_day
from clustering.matching.interest_table import InterestTable
from streams.records.outcome import Outcome
from streams.records.results import DayInterests
from streams.stages.current import MAX_INTERESTS
from streams.stages.merge import merge_days
from streams.stages.pipeline import Pipeline
from streams.stages.showings import showings


class ShownDay(NamedTuple):
    """What a user was shown on one day. A click or a conversion counts on its impression's day."""

    day: date
    first_time: float
    counts: list[tuple[int, int, int]]
    """For each item, its position in the catalog, its showings, and how many were chosen."""
    unknown: int
    """The number of further showings, of items that the catalog lacks."""


def shown_days(pipeline: Pipeline, outcomes: Iterable[Outcome]) -> list[ShownDay]:
    """Count one user's outcomes by day and item. They may come in any order, and repeat."""
    timezone, positions, days = pipeline.settings.day.timezone, pipeline.catalog.positions, []
    for day, of_day in groupby(
        showings(outcomes), lambda showing: datetime.fromtimestamp(showing.time, timezone).date()
    ):
        own, were_chosen = list(of_day), defaultdict(list)
        for showing in own:
            were_chosen[positions.get(showing.item_id, -1)].append(bool(showing.responses))
        unknown = len(were_chosen.pop(-1, []))
        counts = [(item, len(each), sum(each)) for item, each in sorted(were_chosen.items())]
        days.append(ShownDay(day, own[0].time, counts, unknown))
    return days


def cases_of(
    pipeline: Pipeline, user: int, shown: ShownDay, before: Sequence[DayInterests]
) -> Cases:
    """Return a day's cases. No page of the days `before` may be later than its first showing."""
    interests = merge_days(before)[:MAX_INTERESTS]
    table = InterestTable.of(interests) if interests else None
    return cases_of_day(pipeline.matcher, table, user, shown.first_time, shown.counts)
