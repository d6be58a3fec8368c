"""A user's interests over time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from streams.records.results import DayInterests
from streams.stages.merge import Strand, merge_days

Standing = Literal["new", "lasting", "gone"]
_ORDER: tuple[Standing, ...] = ("new", "lasting", "gone")


class Course(NamedTuple):
    label: str
    status: Standing
    weights: dict[str, float]
    """By day."""


def recent_since(days: Sequence[DayInterests]) -> str | None:
    """The last quarter of the days with interests. Other days say nothing about what is gone."""
    telling = [str(day.day) for day in days if day.interests]
    return telling[-max(1, len(telling) // 4)] if telling else None


def courses(days: Sequence[DayInterests]) -> list[Course]:
    """New: only in the recent days. Lasting: in them and before. Gone: only before."""
    since = recent_since(days) or ""
    found = [_course(strand, since) for strand in merge_days(days)]
    return sorted(found, key=lambda each: (_ORDER.index(each.status), -sum(each.weights.values())))


def _course(strand: Strand, since: str) -> Course:
    weights: defaultdict[str, float] = defaultdict(float)
    for day, interest in strand.parts:
        weights[str(day)] = round(weights[str(day)] + interest.weight, 5)
    is_new, is_gone = min(weights) >= since, max(weights) < since
    status: Standing = "gone" if is_gone else "new" if is_new else "lasting"
    return Course(strand.interest.label, status, dict(weights))
