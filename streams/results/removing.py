"""Takes removed interests out of the days that `run --db` has stored, and puts them back.

A file has no pages to cluster again. So the other interests of such a day keep their keywords, and
only the day's counts, weights and time are worked out anew.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

from storage.results.records import ResultStore
from streams.records.member import Member
from streams.records.member_changes import Examples
from streams.records.results import DayInterests, Profile, PublicInterest, Recommendation
from streams.stages.removals import new_examples, removed_ids


class WrittenDay(NamedTuple):
    """A day's records. One that was stored without a purpose lacks that purpose's record."""

    profile: Profile | None
    recommendation: Recommendation | None
    whole: DayInterests
    """The interests as they were stored, before any was taken out."""
    shown: DayInterests

    @property
    def is_unexpired(self) -> bool:
        return not self.recommendation or self.recommendation.expires_at.timestamp() > time.time()


def written_days(results: ResultStore, user_id: str, day: str | None) -> list[WrittenDay]:
    """Return all of a user's written days, or only one."""
    return [
        WrittenDay(
            Profile.model_validate_json(profile) if profile else None,
            Recommendation.model_validate_json(recommendation) if recommendation else None,
            DayInterests.model_validate_json(whole),
            DayInterests.model_validate_json(shown),
        )
        for profile, recommendation, whole, shown in results.whole_days(user_id, day)
    ]


def examples_in(member: Member, days: list[WrittenDay]) -> list[Examples]:
    """Tie the member's blocks to the interests that they name on these days."""
    if not member.may_get_examples:
        return []
    searched = member.for_search()
    unexpired = [_without_removed(searched, day) for day in days if day.is_unexpired]
    older = [_without_removed(searched, day) for day in days if not day.is_unexpired]
    return new_examples(member, unexpired, older)


def changed_days(member: Member, days: list[WrittenDay]) -> Iterator[WrittenDay]:
    """Yield the days that now show other interests. Their items are yet to be chosen again."""
    for day in days:
        if (shown := _without_removed(member, day)) != day.shown:
            recommendation = day.recommendation and _showing(day.recommendation, shown)
            yield day._replace(recommendation=recommendation, shown=shown)


def _without_removed(member: Member, written: WrittenDay) -> DayInterests:
    day = written.whole
    if not (gone := removed_ids(member.removals, day)):
        return day
    kept = [each for each in day.interests if each.id not in gone]
    # A single page counts half in a weight, and whole in the day's pages.
    gone_pages = sum(max(1, round(day.interests[id].weight * day.pages)) for id in gone)
    pages = max(day.pages - gone_pages, len(kept))
    weights = [round(min(1, each.weight * day.pages / pages), 4) for each in kept]
    times = [
        page.timestamp
        for cluster in (written.profile.clusters if written.profile else [])
        if cluster.label in {each.label for each in kept}
        for page in cluster.pages
        if page.url or page.title  # A page without either is hidden.
    ]
    return DayInterests(
        user_id=day.user_id,
        day=day.day,
        revision=len(times) or pages,
        pages=pages,
        newest=max(times, default=day.newest if kept else None),
        interests=[e.model_copy(update={"weight": w}) for e, w in zip(kept, weights, strict=True)],
    )


def _showing(recommendation: Recommendation, day: DayInterests) -> Recommendation:
    """Return a day's recommendation with these interests, and only the items that they have."""
    labels = {each.label for each in day.interests}
    unmatched = recommendation.unmatched
    return recommendation.model_copy(
        update={
            "revision": day.revision,
            "interests": list(map(PublicInterest.model_validate, day.interests)),
            "items": [item for item in recommendation.items if item.interest in labels],
            "unmatched": unmatched and [label for label in unmatched if label in labels],
        }
    )
