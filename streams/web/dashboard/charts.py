"""Lays figures out as a bar for each day."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

_MOST_DAYS, _MOST_DATES, _MOST_FIGURES = 92, 7, 14


class Bar(NamedTuple):
    day: str
    users: int | None
    """None for too few to be shown."""
    x: float
    width: float
    """In percent of the chart's."""
    height: float
    """From 0 to 1."""
    has_date: bool
    has_figure: bool


def bars(days: Sequence[str], users: Sequence[int | None]) -> list[Bar]:
    """A day without results leaves a gap."""
    numbers = [date.fromisoformat(day).toordinal() for day in days]
    dated = zip(numbers, days, users, strict=True)
    shown = [each for each in dated if each[0] > numbers[-1] - _MOST_DAYS]
    if not shown:
        return []
    first, span = shown[0][0], shown[-1][0] - shown[0][0] + 1
    most, every = max(n or 0 for *_, n in shown) or 1, -(-span // _MOST_DATES)
    slot = 100 / max(span, _MOST_DATES)
    peak = next((day for _, day, n in reversed(shown) if n == most), None)
    return [
        Bar(
            day,
            n,
            round((number - first + 0.12) * slot, 2),
            round(0.76 * slot, 2),
            (n or 0) / most,
            has_date=(number - first) % every == (every - 1) // 2,
            has_figure=span <= _MOST_FIGURES or day == peak,
        )
        for number, day, n in shown
    ]
