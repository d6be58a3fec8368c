"""Weighs the interests of a user's days, and merges those that are the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from clustering.interests.merging import MergedInterest, Occurrence, merge
from clustering.interests.sameness import alike
from clustering.text.clean import caseless
from streams.records.results import DayInterests

# A day's evidence is its pages to this power, so that ten pages count five times as much as one.
_PAGES_POWER = 0.7
# Each day counts this much of what the next one does.
_DAILY_DECAY = 0.7
# Weights are shares of the evidence and this much more, so that one page alone is not a certainty.
_PRIOR_EVIDENCE = 1
# However old an occurrence is, it keeps a share that can be divided by.
_MIN_EVIDENCE = 1e-9
# Only this many of the heaviest occurrences are merged, since the cost goes with the square.
_MAX_OCCURRENCES = 1000


def merge_days(
    days: Sequence[DayInterests], daily_decay: float = _DAILY_DECAY
) -> list[MergedInterest]:
    """Return the interests of a user's days, the heaviest first."""
    occurrences = sorted(occurrences_of(days, daily_decay), key=lambda each: -each.evidence)
    occurrences = occurrences[:_MAX_OCCURRENCES]
    groups = [[occurrences[number] for number in group] for group in alike(occurrences)]
    total = sum(map(_evidence, groups)) + _PRIOR_EVIDENCE
    interests: list[MergedInterest] = []
    labels: set[str] = set()
    for id, group in enumerate(sorted(groups, key=_evidence, reverse=True)):
        interests.append(merge(group, id, round(_evidence(group) / total, 6), labels))
        labels.add(caseless(interests[-1].label))
    return interests


def occurrences_of(
    days: Sequence[DayInterests], daily_decay: float = _DAILY_DECAY
) -> Iterator[Occurrence]:
    """Yield the days' interests, the newest first.

    Age counts from the last day with interests, so that midnight changes no weight.
    """
    days = sorted((day for day in days if day.interests), key=lambda day: day.day, reverse=True)
    for day in days:
        recency = daily_decay ** (days[0].day - day.day).days
        for interest in day.interests:
            pages = interest.weight * day.pages
            evidence = max(_MIN_EVIDENCE, pages**_PAGES_POWER * recency)
            yield Occurrence(str(day.day), interest, pages, evidence)


def _evidence(group: Sequence[Occurrence]) -> float:
    """Add up a group's evidence. Occurrences of one day count as one with all of their pages."""
    by_day: defaultdict[str, float] = defaultdict(float)
    for occurrence in group:
        by_day[occurrence.day] += occurrence.evidence ** (1 / _PAGES_POWER)
    return float(sum(pages**_PAGES_POWER for pages in by_day.values()))
