"""From a profile to what ad delivery may see."""

from collections.abc import Sequence
from datetime import timedelta

from clustering.labels import Keyword
from streams.recipe import Recipe
from streams.records.results import Cluster, Interest, Profile, Recommendation, RecommendedItem
from streams.records.times import day_end

MAX_ITEMS = 20
_MAX_ITEMS_PER_INTEREST = 5
# One page is weak evidence of an interest.
_SINGLE_PAGE = 0.5


def recommend(
    recipe: Recipe, profile: Profile, keywords: Sequence[Sequence[Keyword]]
) -> Recommendation:
    """`keywords` are those of the profile's clusters, with their keys."""
    settings = recipe.settings
    last_day = profile.day + timedelta(days=settings.recommendations.ttl_days)
    starts_at = day_end(profile.day, settings.day.timezone)
    expires_at = day_end(last_day, settings.day.timezone)
    interests = [_interest(cluster) for cluster in profile.clusters]

    offers = [
        (round(interest.weight * match.strength, 6), item, interest, match.keywords)
        for interest, own in zip(interests, keywords, strict=True)
        for match in recipe.matcher.match(own)
        if (item := recipe.items[match.item]).is_live_between(starts_at, expires_at)
    ]
    offers.sort(key=lambda offer: (-offer[0], -offer[1].bid, offer[1].id))
    items: dict[str, RecommendedItem] = {}
    for score, item, interest, matched in offers:
        siblings = sum(other.interest == interest.label for other in items.values())
        if item.id not in items and siblings < _MAX_ITEMS_PER_INTEREST:
            items[item.id] = RecommendedItem(
                **item.model_dump(include={"id", "title", "url", "start", "end"}),
                score=score,
                interest=interest.label,
                matched=matched,
            )
        if len(items) == MAX_ITEMS:
            break

    return Recommendation(
        **profile.model_dump(include={"user_id", "day", "revision", "settings_version"}),
        expires_at=expires_at,
        catalog_version=recipe.catalog_version,
        interests=interests,
        items=list(items.values()),
    )


def _interest(cluster: Cluster) -> Interest:
    weight = cluster.weight * (_SINGLE_PAGE if cluster.pages[0].role == "single" else 1)
    return Interest(label=cluster.label, weight=round(weight, 5), keywords=cluster.keywords)
