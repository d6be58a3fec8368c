"""Makes a day's profile, for analysts, and its interests, for ad delivery."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date

from clustering.interests.interest import Interest
from clustering.interests.labels import free_label
from clustering.interests.naming import best_names
from clustering.meaning.taxonomy import deliverable
from streams.records.event_ids import numbered, shown_id
from streams.records.page import Page
from streams.records.results import (
    Cluster,
    ClusterPage,
    DayInterests,
    Profile,
    PublicKeyword,
    Skipped,
)
from streams.stages.day import Day, DayClusterer
from streams.stages.groups import Group
from streams.stages.later_filters import with_later_filters
from streams.stages.removals import removed_ids
from streams.stages.withholding import group_pages

# One page is weak evidence of an interest, so it gets only this much of its share.
_SINGLE_PAGE = 0.5
# An interest with neither keywords nor a category is still matched, by its meaning.
_NAMELESS = "Other"


def profile_day(clusterer: DayClusterer, day: Day) -> tuple[Profile, DayInterests]:
    """Cluster a day, and return its profile and its interests."""
    stored = [Page.model_validate_json(page) for page in day.pages]
    pages, barred = with_later_filters(clusterer.reader, stored)
    groups = _labelled_groups(clusterer, pages, barred)
    ids = _shown_ids(day.key.user_id, pages, _shown_pages(clusterer, groups))
    profile = Profile(
        user_id=day.key.user_id,
        day=date.fromisoformat(day.key.day),
        revision=len(pages),
        settings_version=clusterer.settings_version,
        clusters=_clusters(clusterer, groups, ids),
        skipped=[Skipped(event_id=ids[p.event_id], reason=p.skipped) for p in pages if p.skipped],
        dropped=day.dropped,
    )
    # The rest of the day is clustered again, so that a removed interest leaves no trace on it.
    while removed := removed_ids(day.removals, interests := _day_interests(profile, groups)):
        named = _named(_for_ads(groups))
        staying = _delivered_ids(groups) - _delivered_ids(named[id] for id in removed)
        groups = _labelled_groups(clusterer, [p for p in pages if p.event_id in staying], barred)
    return profile, interests


def _day_interests(profile: Profile, groups: Sequence[Group]) -> DayInterests:
    """Return what ad delivery may see of a day's groups."""
    delivered = _for_ads(groups)
    times = [m.page.timestamp for g in delivered for m in g.members if m.standing == "delivered"]
    distinct_pages = sum(group.distinct_pages for group in delivered)
    named = _named(delivered)
    has_larger = not all(map(_is_single, named))
    return DayInterests(
        user_id=profile.user_id,
        day=profile.day,
        revision=len(times),
        pages=distinct_pages,
        newest=max(times, default=None),
        interests=[_interest(group, distinct_pages, has_larger=has_larger) for group in named],
    )


def _for_ads(groups: Iterable[Group]) -> list[Group]:
    return [each for each in groups if each.standing == "delivered" and not each.interest.is_chore]


def _delivered_ids(groups: Iterable[Group]) -> set[str]:
    """Return the event ids of the pages that no filter withholds."""
    return {
        member.page.event_id
        for group in groups
        for member in group.members
        if group.standing == member.standing == "delivered"
    }


def _named(groups: Iterable[Group]) -> list[Group]:
    return list(filter(_delivered_names, groups))


def clusters_of(clusterer: DayClusterer, pages: Sequence[Page]) -> list[Cluster]:
    """Return the clusters that a day of these newly read pages would have."""
    ids = {page.event_id: page.event_id for page in pages}
    return _clusters(clusterer, _labelled_groups(clusterer, pages, barred=()), ids)


def _labelled_groups(
    clusterer: DayClusterer, pages: Sequence[Page], barred: Collection[str]
) -> list[Group]:
    """Group the pages, and give each group a label of its own. Sensitive ones choose last."""
    groups = group_pages(clusterer, [page for page in pages if not page.skipped], barred)
    groups.sort(key=lambda group: group.standing == "sensitive")
    taken: set[str] = set()
    for group in groups:
        names = _delivered_names(group) or best_names(group.interest.matching_keywords)
        group.interest = group.interest.model_copy(update={"label": free_label(names, taken)})
        taken.add(group.interest.label.casefold())
    return groups


def _delivered_names(group: Group) -> list[str]:
    """Return what ad delivery may call a group: its attested keywords, or else its category."""
    terms = best_names(group.interest.keywords)
    if terms or group.standing != "delivered":
        return terms
    if any(group.interest.vector) and not group.interest.categories:
        return [_NAMELESS]
    return [category.name for category in deliverable(group.interest.categories)]


def _clusters(
    clusterer: DayClusterer, groups: Sequence[Group], ids: Mapping[str, str]
) -> list[Cluster]:
    """Return the groups as a profile has them: the heaviest first, and then the earliest."""
    total = sum(group.distinct_pages + group.stray_pages for group in groups)
    shown = _shown_pages(clusterer, groups)
    clusters = [
        Cluster(
            label=group.interest.label,
            weight=round((group.distinct_pages + group.stray_pages) / total, 4),
            sensitive=group.standing == "sensitive",
            keywords=list(map(PublicKeyword.model_validate, group.interest.matching_keywords)),
            categories=group.interest.categories,
            phrases=group.phrases,
            pages=[
                ClusterPage(
                    event_id=ids[page.event_id],
                    timestamp=page.timestamp,
                    url=page.url if page.event_id in shown else "",
                    title=page.title if page.event_id in shown else "",
                    role="core" if role == "single" and group.stray_pages else role,
                )
                for page, _, role, _ in sorted(group.members, key=lambda each: each.page.timestamp)
            ],
        )
        for group in groups
    ]
    return sorted(clusters, key=lambda cluster: (-cluster.weight, cluster.pages[0].timestamp))


def _shown_pages(clusterer: DayClusterer, groups: Iterable[Group]) -> set[str]:
    """Return the event ids of the pages whose URL and title a profile shows."""
    return {
        member.page.event_id
        for group in groups
        for member in group.members
        if clusterer.show_sensitive or "sensitive" not in (group.standing, member.standing)
    }


def _shown_ids(user_id: str, pages: Sequence[Page], shown: Collection[str]) -> dict[str, str]:
    """Return the id under which the profile lists each event, by the event's own id."""
    ids, uses = {}, Counter[str]()
    for page in pages:
        id = shown_id(page, user_id, page.url if page.event_id in shown else "")
        ids[page.event_id] = numbered(id, uses[id])
        uses[id] += 1
    return ids


def _interest(group: Group, distinct_pages: int, *, has_larger: bool) -> Interest:
    """Return a group's interest with its weight, and without special categories.

    `has_larger` says whether any interest of the day has several pages.
    """
    share = round(group.distinct_pages / distinct_pages, 4)
    update = {
        "weight": round(share * (_SINGLE_PAGE if _is_single(group) else 1), 5),
        "categories": deliverable(group.interest.categories),
        "is_passing": has_larger and _is_single(group) and group.interest.intent == "reading",
    }
    return group.interest.model_copy(update=update)


def _is_single(group: Group) -> bool:
    return group.members[0].role == "single"
