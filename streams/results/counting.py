"""Turns a day's recommendation into the row that the panel counts."""

from collections.abc import Iterable
from typing import get_args

from clustering.interests.interest import Ground, Interest, Keyword
from clustering.interests.keyword_keys import keyword_keys
from clustering.interests.theme_keys import theme_key
from clustering.meaning.taxonomy import lineage, taxonomy
from clustering.text.clean import caseless
from storage.results.panel import Offer, PanelDay, PanelInterest, PanelStore
from storage.window.pages import DayKey
from streams.records.results import DayInterests, PublicInterest, Recommendation
from streams.records.segment import pages_of
from streams.stages.holdout import draw_of

GROUND_BITS = {ground: 1 << number for number, ground in enumerate(get_args(Ground))}


def count_day(panel: PanelStore, day: Recommendation, whole: DayInterests | None) -> None:
    """Enter a day in the panel. `whole` adds stems and pages, once it has come."""
    panel.put_day(DayKey(day.user_id, str(day.day)), row_of(day, whole), draw_of(day.user_id))
    panel.put_items((item.id, item.title) for item in day.items)


def row_of(day: Recommendation, whole: DayInterests | None) -> PanelDay:
    by_label = {each.label: each for each in whole.interests} if whole else {}
    ranks = {each.label: rank for rank, each in enumerate(day.interests)}
    with_items = {item.interest for item in day.items}
    interests = []
    for public in day.interests:
        interest = by_label.get(label := public.label) or as_interest(public)
        # Without `unmatched`, only the items tell whether one suits the interest.
        is_matched = label in with_items if day.unmatched is None else label not in day.unmatched
        pages = pages_of(interest, whole) if whole else 1
        interests.append(_interest_row(interest, pages, is_matched=is_matched))
    offers = [
        Offer(
            item=item.id,
            rank=ranks.get(item.interest),
            grounds=ground_bits(item.by),
            matched=item.matched,
            strength=item.strength,
        )
        for item in day.items
    ]
    catalog = day.catalog_version or ""
    return PanelDay(pages=day.revision, catalog=catalog, interests=interests, offers=offers)


def ground_bits(grounds: Iterable[Ground]) -> int:
    return sum(map(GROUND_BITS.__getitem__, grounds))


def as_interest(public: PublicInterest) -> Interest:
    """Return an interest of which only what a recommendation has is known."""
    return Interest(
        label=public.label,
        weight=public.weight,
        keywords=[Keyword(term=each.term, weight=each.weight) for each in public.keywords],
        categories=public.categories,
        shopping_share=public.intent == "shopping",
    )


def _interest_row(interest: Interest, pages: int, *, is_matched: bool) -> PanelInterest:
    keywords = interest.keywords or [Keyword(term=interest.label, weight=1)]
    categories = [each.id for each in interest.categories]
    return PanelInterest(
        label=interest.label,
        key=theme_key(interest),
        weight=interest.weight,
        pages=pages,
        is_shopping=interest.intent == "shopping",
        is_matched=is_matched,
        categories=categories,
        within=sorted({above for id in categories if id in taxonomy() for above in lineage(id)}),
        keywords=[each.term for each in keywords],
        terms=[caseless(each.term) for each in keywords],
        weights=[round(each.weight * 1000) for each in keywords],
        words=sorted(keyword_keys(interest)),
    )
