"""From a user's days to their interests over all those days."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from clustering.interests.interest import Interest
from clustering.interests.merging import Weighed, merge
from clustering.interests.sameness import alike
from clustering.interests.themes import fold
from streams.records.results import CurrentInterest, DayInterests

# Ten pages count five times as much as one, and each day 0.7 times as much as the next.
_RETURNS, _DAILY_DECAY = 0.7, 0.7
# Weights are shares of the evidence and this much more, so that one page alone is not a certainty.
_DOUBT = 1
_LEAST_EVIDENCE = 1e-9
# Of the days' interests, the heaviest this many are merged. The cost goes with the square.
_MOST_MERGED = 1000


class Strand(NamedTuple):
    """One interest through the days."""

    interest: CurrentInterest
    parts: list[tuple[date, Interest]]


def merge_days(days: Sequence[DayInterests], daily_decay: float = _DAILY_DECAY) -> list[Strand]:
    """The heaviest first. Age counts from the last day with interests, so midnight changes none."""
    days = sorted((day for day in days if day.interests), key=lambda day: day.day, reverse=True)
    dated = [
        (day.day, _weighed(interest, day, daily_decay ** (days[0].day - day.day).days))
        for day in days
        for interest in day.interests
    ]
    dated = sorted(dated, key=lambda each: -each[1].evidence)[:_MOST_MERGED]
    groups = [[dated[n] for n in group] for group in alike([weighed for _, weighed in dated])]
    merged = [(_evidence(group), group) for group in groups]
    total = sum(evidence for evidence, _ in merged) + _DOUBT
    strands: list[Strand] = []
    labels: set[str] = set()
    for evidence, group in sorted(merged, key=lambda each: -each[0]):
        interest = merge([weighed for _, weighed in group], round(evidence / total, 6), labels)
        labels.add(fold(interest.label))
        own = {day for day, _ in group}
        strands.append(
            Strand(
                CurrentInterest.model_construct(
                    **vars(interest), first_day=min(own), last_day=max(own), days=len(own)
                ),
                [(day, weighed.interest) for day, weighed in group],
            )
        )
    return strands


def _weighed(interest: Interest, day: DayInterests, recency: float) -> Weighed:
    pages = interest.weight * day.pages
    evidence = max(_LEAST_EVIDENCE, pages**_RETURNS * recency)
    return Weighed(interest, pages, evidence)


def _evidence(group: Sequence[tuple[date, Weighed]]) -> float:
    """Returns diminish within a day, also where its pages fell into several clusters."""
    by_day: defaultdict[date, float] = defaultdict(float)
    for day, weighed in group:
        by_day[day] += weighed.evidence ** (1 / _RETURNS)
    return float(sum(each**_RETURNS for each in by_day.values()))
