"""A user's interests over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from streams.records.results import DayInterests
from streams.stages.merge import Strand, merge_days

Standing = Literal["new", "lasting", "gone"]
_ORDER: tuple[Standing, ...] = ("lasting", "new", "gone")

Shares = Mapping[tuple[str, str], tuple[float, int]]
"""By day and label: a cluster's share of the day's pages, and their number."""


class Course(NamedTuple):
    label: str
    status: Standing
    shares: dict[str, float]
    """By day."""
    pages: int

    @property
    def is_one_off(self) -> bool:
        return self.pages == 1


def recent_since(days: Sequence[DayInterests]) -> str | None:
    """The last quarter of the days with interests. Other days say nothing about what is gone."""
    telling = [str(day.day) for day in days if day.interests]
    return telling[-max(1, len(telling) // 4)] if telling else None


def courses(days: Sequence[DayInterests], shares: Shares) -> list[Course]:
    """Lasting: in the recent days and before. New: only in them. Gone: only before.

    Those of a single day come after all that came back.
    """
    since = recent_since(days) or ""
    return sorted(
        (_course(strand, since, shares) for strand in merge_days(days)),
        key=lambda c: (c.is_one_off, len(c.shares) == 1, _ORDER.index(c.status), -c.pages),
    )


def _course(strand: Strand, since: str, shares: Shares) -> Course:
    own, pages = defaultdict[str, float](float), 0
    for day, interest in strand.parts:
        share, count = shares.get((str(day), interest.label), (interest.weight, 1))
        own[str(day)], pages = round(own[str(day)] + share, 5), pages + count
    is_new, is_gone = min(own) >= since, max(own) < since
    status: Standing = "gone" if is_gone else "new" if is_new else "lasting"
    return Course(strand.interest.label, status, dict(own), pages)
