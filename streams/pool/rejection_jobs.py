"""The pool's job that tries a rejection before it is made."""

from collections.abc import Sequence
from dataclasses import replace

from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.records.rejection import Rejection
from streams.records.results import DayInterests
from streams.stages.pipeline import Pipeline
from streams.stages.rejecting import rejecting_interests


def losing_users(
    pipeline: Pipeline, rejection: Rejection, item: Item, days: Sequence[DayInterests]
) -> set[str]:
    """Return the users of these days from whom a rejection would take its item."""
    user_ids = [day.user_id for day in days for _ in day.interests]
    interests = [interest for day in days for interest in day.interests]
    taken = rejecting_interests(replace(pipeline, catalog=Catalog([item])), [rejection], interests)
    return {user_ids[position] for position in taken.get(item.product, ())}
