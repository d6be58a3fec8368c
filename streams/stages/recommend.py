"""Makes a day's recommendation: its interests as ad delivery sees them, and the best items."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from clustering.interests.interest import Interest
from streams.catalog.items import Item
from streams.records.results import DayInterests, PublicInterest, Recommendation, RecommendedItem
from streams.records.times import day_end
from streams.stages.day import expiry
from streams.stages.pipeline import Pipeline
from streams.stages.rejecting import rejected_products

if TYPE_CHECKING:
    from clustering.matching.interest_table import InterestTable
    from clustering.matching.matcher import Match

# A recommendation or a current record has at most this many items.
MAX_ITEMS = 20
# No interest gets more of them than this, which leaves room for the lighter ones.
MAX_ITEMS_PER_INTEREST = 5


def recommend(pipeline: Pipeline, day: DayInterests) -> Recommendation:
    """Return a day's recommendation, with the items of the pipeline's catalog."""
    recommendation = Recommendation(
        user_id=day.user_id,
        day=day.day,
        revision=day.revision,
        settings_version=pipeline.settings_version,
        expires_at=expiry(pipeline.settings, day.day),
        catalog_version=None,
        interests=list(map(PublicInterest.model_validate, day.interests)),
        items=[],
    )
    return matched(pipeline, recommendation, day.interests)


def matched(
    pipeline: Pipeline, recommendation: Recommendation, interests: Sequence[Interest]
) -> Recommendation:
    """Return a recommendation with its items chosen anew from the pipeline's catalog.

    `interests` are that day's, with the stems and vectors that a recommendation leaves out.
    """
    items, suited = best_items(
        pipeline, interests, _eligibility(pipeline, recommendation, interests)
    )
    unmatched = [interest.label for interest in interests if not suited(interest.id)]
    update = {"catalog_version": pipeline.catalog.version, "items": items, "unmatched": unmatched}
    return recommendation.model_copy(update=update)


def rivals_without(
    pipeline: Pipeline, day: Recommendation, interests: Sequence[Interest], left_out: Item
) -> list[RecommendedItem]:
    """Return the items that a day would get if the catalog had no variant of one product."""
    is_eligible = _eligibility(pipeline, day, interests)

    def is_rival(item: Item) -> bool:
        return item.product != left_out.product and is_eligible(item)

    return best_items(pipeline, interests, is_rival)[0]


def _eligibility(
    pipeline: Pipeline, day: Recommendation, interests: Sequence[Interest]
) -> Callable[[Item], bool]:
    """Return the test of whether a day may get an item.

    It must be live at some time from the day's end to its expiry, and no rejection may take it.
    """
    rejected = rejected_products(pipeline, interests)
    starts_at = day_end(day.day, pipeline.settings.day.timezone)
    return lambda item: (
        item.is_live_between(starts_at, day.expires_at) and item.product not in rejected
    )


def has_room(items: Sequence[RecommendedItem], label: str, score: float) -> bool:
    """Tell whether a day with these items would take one more of this score, for an interest."""
    ahead = [item.interest for item in items if item.score >= score]
    return len(ahead) < MAX_ITEMS and ahead.count(label) < MAX_ITEMS_PER_INTEREST


class _Offer(NamedTuple):
    """An item that suits an interest. Its score is the match's strength times that one's weight."""

    score: float
    item: Item
    match: "Match"


def best_items(
    pipeline: Pipeline,
    interests: Sequence[Interest],
    is_live: Callable[[Item], bool],
    places: Sequence[int] = (),
    table: "InterestTable | None" = None,
) -> tuple[list[RecommendedItem], Callable[[int], bool]]:
    """Return the best live items for some interests, with one variant of each product.

    Each interest's offers come best first, and a heap merges them, so that no more are drawn than
    is needed. The second value is a function that takes an interest's id, and tells whether any
    item suits it, even one that got no place. `places` may give each interest another limit.
    A caller that has the interests' `table` passes it, so that they are not classified again.
    """
    if not pipeline.catalog.items:
        return [], lambda _: False
    offers = [_offers(pipeline, interest, is_live, table) for interest in interests]
    room, suited = list(places) or [MAX_ITEMS_PER_INTEREST] * len(offers), set[int]()
    # The heap has each interest's next offer, under its negated score and bid and its item's id.
    # No score is above its interest's weight, so an interest is matched only when that is reached.
    heads: list[tuple[float, float, str, int, _Offer | None]]
    heads = sorted((-each.weight, -inf, "", each.id, None) for each in interests)
    items: dict[tuple[str, str], RecommendedItem] = {}
    while heads and len(items) < MAX_ITEMS:
        *_, number, offer = heappop(heads)
        if offer and offer.item.product not in items:
            items[offer.item.product] = RecommendedItem(
                **offer.item.model_dump(include={"id", "title", "url", "start", "end"}),
                score=offer.score,
                strength=offer.match.strength,
                interest=interests[number].label,
                matched=pipeline.matcher.matched_keywords(interests[number], offer.match.item),
                by=offer.match.by,
            )
            room[number] -= 1
        if room[number] and (offer := next(offers[number], None)):
            suited.add(number)
            heappush(heads, (-offer.score, -offer.item.bid, offer.item.id, number, offer))
    return list(items.values()), lambda number: number in suited or any(offers[number])


def _offers(
    pipeline: Pipeline,
    interest: Interest,
    is_live: Callable[[Item], bool],
    table: "InterestTable | None",
) -> Iterator[_Offer]:
    """Yield the live items that suit an interest, the best first."""
    from streams.stages.recent_matches import matches  # It loads the matcher, which is slow.

    if table:
        found = matches(pipeline, table.single(interest.id))
    else:
        found = pipeline.matcher.match(interest)
    for match in found:
        if is_live(item := pipeline.catalog.items[match.item]):
            yield _Offer(round(interest.weight * match.strength, 6), item, match)
