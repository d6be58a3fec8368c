"""Makes a user's current record from their unexpired days."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from math import inf
from typing import NamedTuple

import numpy as np

from clustering.interests.merging import MergedInterest
from clustering.matching.interest_table import InterestTable
from streams.catalog.items import Item
from streams.records.results import (
    CurrentInterest,
    CurrentRecord,
    DayInterests,
    RecommendedItem,
    user_categories,
)
from streams.records.taste import Taste
from streams.stages.day import expiry
from streams.stages.membership import memberships
from streams.stages.merge import merge_days
from streams.stages.pipeline import Pipeline
from streams.stages.recent_matches import table_of
from streams.stages.recommend import MAX_ITEMS_PER_INTEREST, best_items
from streams.stages.rejecting import rejected_products
from streams.stages.weights import weighted_items

MAX_INTERESTS = 50
# An interest gets one more place for each day on which it came back, up to this many in all.
_MAX_ITEMS_OF_LASTING_INTEREST = 8


class Current(NamedTuple):
    """What is made of a user's unexpired days. A user without interests has neither record."""

    record: CurrentRecord | None
    taste: Taste | None
    holds_until: float
    """The first moment at which the same days would give other records."""


def current_record(
    pipeline: Pipeline,
    days: Sequence[DayInterests],
    at: datetime,
    expiry_of: Mapping[date, datetime] | None = None,
) -> Current:
    """Merge a user's days, and choose the items that are live at the time `at`.

    Days without interests do not count, and a user who has only such days has no record. The days
    expire as the settings say, unless `expiry_of` gives their times.
    """
    if not (days := [day for day in days if day.interests]):
        return Current(None, None, inf)
    expiries = {
        str(each.day): expiry_of[each.day] if expiry_of else expiry(pipeline.settings, each.day)
        for each in days
    }
    starts: list[datetime] = []
    rejected = rejected_products(pipeline, [each for day in days for each in day.interests])

    def is_eligible(item: Item) -> bool:
        if item.start and item.standing(at) == "scheduled":
            starts.append(item.start)
        return item.standing(at) == "live" and item.product not in rejected

    interests = merge_days(days)[:MAX_INTERESTS]
    table = table_of(interests)
    items, _ = best_items(pipeline, interests, is_eligible, _places(interests), table)
    public = list(map(CurrentInterest.model_validate, interests))
    expires_at = max(expiries.values())
    last_days = memberships(pipeline, days, interests, table)
    segments = {id: expiries[str(day)] for id, day in last_days.items()}
    record = CurrentRecord(
        user_id=days[0].user_id,
        as_of=max(day.newest for day in days if day.newest),
        expires_at=expires_at,
        settings_version=pipeline.settings_version,
        interests=public,
        categories=user_categories(public),
        items=_in_order_of_choice(pipeline, table, items),
        segments=list(segments),
        segments_until={id: until for id, until in segments.items() if until < expires_at},
    )
    taste = Taste(
        user_id=record.user_id,
        labels=[each.label for each in interests],
        expiries=[expiries[each.last_day].timestamp() for each in interests],
        rows=table.rows.tobytes(),
        tags=table.tags.tobytes(),
        rejected=sorted(rejected),
    )
    ends = [item.end for item in record.items if item.end]
    return Current(record, taste, min([*expiries.values(), *starts, *ends]).timestamp())


def _places(interests: Sequence[MergedInterest]) -> list[int]:
    """Return the most items that each interest may get.

    Beside an interest that has lasted, a single page gets only its best item. Its others would
    fill the record with ads for what the user merely passed by.
    """
    has_lasted = any(each.days > 1 for each in interests)
    return [
        1
        if has_lasted and each.pages == 1
        else min(MAX_ITEMS_PER_INTEREST + each.days - 1, _MAX_ITEMS_OF_LASTING_INTEREST)
        for each in interests
    ]


def _in_order_of_choice(
    pipeline: Pipeline, interests: InterestTable, items: list[RecommendedItem]
) -> list[RecommendedItem]:
    """Give the items the scores and the order that they would have in a ranking."""
    if not items:
        return []
    placed = {pipeline.catalog.positions[item.id]: item for item in items}
    matcher, positions = pipeline.matcher, np.array(sorted(placed))
    weighted = weighted_items(pipeline.catalog, matcher, pipeline.rules)
    adjust = weighted.adjuster(interests, positions) if weighted else None
    choices = matcher.choices(interests, positions, adjust)
    return [placed[each.item].model_copy(update={"score": each.score}) for each in choices]
