"""Chooses among the items of stored recommendations, without matching the catalog again."""

from collections import Counter
from collections.abc import Container, Sequence
from datetime import datetime

from streams.catalog.items import standing
from streams.records.results import CurrentRecord, DayInterests, Recommendation, RecommendedItem
from streams.stages.current import MAX_INTERESTS
from streams.stages.merge import merge_days
from streams.stages.recommend import MAX_ITEMS_PER_INTEREST


def with_own_items(
    record: CurrentRecord,
    days: Sequence[DayInterests],
    recommendations: Sequence[Recommendation],
    at: datetime,
    rejected_ids: Container[str] = (),
) -> tuple[CurrentRecord, float]:
    """Give a current record its days' own items, and return it with the time at which it is due.

    This is for days that cannot be matched again, as those of release 0.1. Each item keeps the
    strength of its match, and takes the weight of the merged interest.
    """
    items_of = {str(each.day): each.items for each in recommendations}
    offers = [
        item.model_copy(
            update={
                "interest": merged.label,
                "score": round(merged.weight * min(1, item.score / part.weight), 6),
            }
        )
        for merged in merge_days(days)[:MAX_INTERESTS]
        for day, part, *_ in merged.occurrences
        for item in items_of[day]
        if item.interest == part.label and item.id not in rejected_ids
    ]
    items: dict[str, RecommendedItem] = {}
    places_taken = Counter[str]()
    for item in sorted(offers, key=lambda item: -item.score):
        has_room = item.id not in items and places_taken[item.interest] < MAX_ITEMS_PER_INTEREST
        if has_room and standing(item.start, item.end, at) == "live":
            items[item.id] = item
            places_taken[item.interest] += 1
    changes = [each.expires_at for each in recommendations]
    changes += [each for item in offers for each in (item.start, item.end) if each and each > at]
    return record.model_copy(update={"items": list(items.values())}), min(changes).timestamp()
