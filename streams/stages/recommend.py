"""From a day's interests to what ad delivery may see."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from clustering.interests.interest import Interest
from streams.catalog.items import Item
from streams.records.results import Recommendation, RecommendedItem
from streams.records.times import day_end
from streams.stages.day import DayInterests
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from clustering.interests.matching import Match

MAX_ITEMS = 20
MAX_ITEMS_PER_INTEREST = 5


def recommend(pipeline: Pipeline, day: DayInterests) -> Recommendation:
    settings = pipeline.settings
    last_day = day.day + timedelta(days=settings.recommendations.ttl_days)
    starts_at = day_end(day.day, settings.day.timezone)
    expires_at = day_end(last_day, settings.day.timezone)
    offers = [
        _offers(pipeline, each, starts_at, expires_at)
        for each in day.interests
        if pipeline.catalog.items
    ]
    return Recommendation(
        user_id=day.user_id,
        day=day.day,
        revision=day.revision,
        settings_version=pipeline.settings_version,
        expires_at=expires_at,
        catalog_version=pipeline.catalog.version,
        interests=day.interests,
        items=_best(offers),
    )


class _Offer(NamedTuple):
    score: float
    item: Item
    label: str
    match: "Match"


def _offers(
    pipeline: Pipeline, interest: Interest, start: datetime, end: datetime
) -> Iterator[_Offer]:
    for match in pipeline.matcher.match(interest):
        if (item := pipeline.catalog.items[match.item]).is_live_between(start, end):
            yield _Offer(round(interest.weight * match.strength, 6), item, interest.label, match)


def _best(offers: list[Iterator[_Offer]]) -> list[RecommendedItem]:
    """Merge the interests' offers, which each come best first, drawing no more than is needed."""
    heads: list[tuple[float, float, str, int, _Offer]] = []
    room = [MAX_ITEMS_PER_INTEREST] * len(offers)

    def draw(number: int) -> None:
        if room[number] and (offer := next(offers[number], None)):
            heappush(heads, (-offer.score, -offer.item.bid, offer.item.id, number, offer))

    for number in range(len(offers)):
        draw(number)
    items: dict[str, RecommendedItem] = {}
    while heads and len(items) < MAX_ITEMS:
        *_, number, (score, item, label, match) = heappop(heads)
        if item.id not in items:
            shown = item.model_dump(include={"id", "title", "url", "start", "end"})
            items[item.id] = RecommendedItem(
                **shown, score=score, interest=label, matched=match.keywords, by=match.by
            )
            room[number] -= 1
        draw(number)
    return list(items.values())
