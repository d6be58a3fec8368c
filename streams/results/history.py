"""A user's interests over time, matched from day to day by their keywords."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from storage.results.panel import PanelInterest

Standing = Literal["new", "lasting", "gone"]
_ORDER: tuple[Standing, ...] = ("new", "lasting", "gone")


class Strand(NamedTuple):
    label: str
    """The latest."""
    status: Standing
    weights: dict[str, float]
    """By day."""


def recent_days(days: Sequence[str]) -> Sequence[str]:
    """The last quarter of the days on which the user browsed."""
    return days[-max(1, len(days) // 4) :]


def strands(interests: Sequence[tuple[str, PanelInterest]], days: Sequence[str]) -> list[Strand]:
    """New: only in the recent days. Lasting: in them and before. Gone: only before."""
    labels: dict[int, str] = {}
    weights: dict[int, dict[str, float]] = {}
    for day, interest in interests:
        own = weights.setdefault(interest.theme, {})
        if day not in own:
            labels[interest.theme] = interest.label
        own[day] = own.get(day, 0) + interest.weight
    since = recent_days(days)[0]
    found = [
        Strand(
            labels[n],
            "gone" if max(own) < since else "new" if min(own) >= since else "lasting",
            own,
        )
        for n, own in weights.items()
    ]
    return sorted(found, key=lambda each: (_ORDER.index(each.status), -sum(each.weights.values())))
