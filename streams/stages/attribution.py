"""Works out how the items that a user was shown matched their interests at the time.

Only what the user had read before counts, so a page that a click led to never explains that click.
An item's strength is the one that a ranking gives it with the user's earlier days. An interest of
the same day counts only where those give no match, and only from its first page on. Its later pages
have shaped it too, so reports keep such matches apart.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import numpy as np

from clustering.interests.interest import Ground, Interest
from clustering.matching.interest_table import InterestTable
from clustering.matching.scores import shipped_scores
from clustering.matching.strength import grounds, strengths
from streams.records.attribution import DayMatches, ItemMatch
from streams.records.results import DayInterests, Profile
from streams.stages.current import MAX_INTERESTS
from streams.stages.membership import memberships
from streams.stages.merge import merge_days
from streams.stages.pipeline import Pipeline
from streams.stages.showings import days_before

PageTimes = Mapping[str, list[float]]
"""The times of the pages of each of a day's interests, in order, by its label."""


def day_matches(
    pipeline: Pipeline,
    days: Sequence[DayInterests],
    profile: Profile | None,
    day: date,
    item_ids: Sequence[str],
) -> DayMatches:
    """Match the items that were shown on `day`, whose `profile` is known once it has closed."""
    earlier = days_before(pipeline.settings, days, day)
    times = _page_times(profile)
    same_day = next((each for each in days if each.day == day), None)
    begun = [each for each in same_day.interests if each.label in times] if same_day else []
    begun.sort(key=lambda interest: times[interest.label][0])

    catalog, floor = pipeline.catalog, pipeline.settings.matching.min_strength
    items: dict[str, list[ItemMatch]] = {id: [] for id in item_ids}
    weak = {catalog.positions[id] for id in item_ids if id in catalog.positions}
    for item, match in _earlier_matches(pipeline, earlier, sorted(weak)):
        items[catalog.items[item].id].append(match)
        if match.strength >= catalog.items[item].floor(floor):
            weak.remove(item)
    for item, match in _same_day_matches(pipeline, begun, times, sorted(weak)):
        items[catalog.items[item].id].append(match)

    segments = [(0.0, list(memberships(pipeline, earlier)))]
    if same_day and pipeline.rules.version("segment"):
        segments += _segment_changes(pipeline, earlier, same_day, times, segments[0][1])
    return DayMatches(items, segments)


def _page_times(profile: Profile | None) -> PageTimes:
    """Return the times of the pages that ad delivery may see. A hidden one has no URL or title."""
    clusters = profile.clusters if profile else []
    return {
        cluster.label: sorted(page.timestamp.timestamp() for page in shown)
        for cluster in clusters
        if not cluster.sensitive and (shown := [p for p in cluster.pages if p.url or p.title])
    }


def _earlier_matches(
    pipeline: Pipeline, days: Sequence[DayInterests], items: list[int]
) -> Iterator[tuple[int, ItemMatch]]:
    """Yield each item that is not vetoed, by its position, with its best match however weak."""
    if items and (interests := merge_days(days)[:MAX_INTERESTS]):
        for choice in pipeline.matcher.choices(InterestTable.of(interests), np.array(items)):
            yield choice.item, _match(0, choice.strength, choice.by, interests[choice.interest])


def _same_day_matches(
    pipeline: Pipeline, interests: Sequence[Interest], times: PageTimes, items: list[int]
) -> Iterator[tuple[int, ItemMatch]]:
    """Yield each item that reaches its floor with any of the interests, with the first of those."""
    if not (interests and items):
        return
    evidence = pipeline.matcher.evidence(InterestTable.of(interests), np.array(items))
    pair_strengths = strengths(evidence, shipped_scores())
    default_floor = pipeline.settings.matching.min_strength
    floors = np.array([pipeline.catalog.items[item].floor(default_floor) for item in items])
    is_match = (pair_strengths >= floors) & ~evidence.is_vetoed
    columns = np.flatnonzero(is_match.any(axis=0))
    rows = is_match.argmax(axis=0)[columns]
    for row, column, by in zip(rows, columns, grounds(evidence, rows, columns), strict=True):
        since = times[interests[row].label][0]
        yield items[column], _match(since, pair_strengths.item(row, column), by, interests[row])


def _match(since: float, strength: float, by: list[Ground], interest: Interest) -> ItemMatch:
    if not by:  # The nearest interest says nothing of an item that nothing speaks for.
        return ItemMatch(since, strength, [], "", "")
    category = interest.categories[0].id if interest.categories else ""
    return ItemMatch(since, strength, by, interest.label, category)


def _segment_changes(
    pipeline: Pipeline,
    earlier: Sequence[DayInterests],
    day: DayInterests,
    times: PageTimes,
    at_first: list[str],
) -> list[tuple[float, list[str]]]:
    """Return each time of a day's page that changed the user's segments, with the new ones.

    Few pages do, so they are found by halving the day.
    """
    moments = [0.0, *sorted({time for own in times.values() for time in own})]

    def segments_after(place: int) -> list[str]:
        return list(memberships(pipeline, [*earlier, _so_far(day, times, moments[place])]))

    def changes(
        first: int, before: list[str], last: int, after: list[str]
    ) -> list[tuple[float, list[str]]]:
        if before == after:
            return []
        if last == first + 1:
            return [(moments[last], after)]
        between = segments_after(middle := (first + last) // 2)
        return changes(first, before, middle, between) + changes(middle, between, last, after)

    return changes(0, at_first, len(moments) - 1, segments_after(len(moments) - 1))


def _so_far(day: DayInterests, times: PageTimes, until: float) -> DayInterests:
    """Return a day with each interest's weight cut to the share of its pages read by `until`."""
    interests = []
    for interest in day.interests:
        if read := bisect_right(own := times.get(interest.label, []), until):
            weight = interest.weight * read / len(own)
            interests.append(interest.model_copy(update={"weight": weight}))
    return day.model_copy(update={"interests": interests})
