"""A range of days, and the two halves of it that a change compares."""

from collections.abc import Mapping
from datetime import date
from statistics import median
from typing import NamedTuple, Self

DEFAULT_DAYS = 7
# The newest day has barely begun while it has less than this share of the pages of those before.
_BEGUN = 0.5


class Asked(NamedTuple):
    first: date | None = None
    last: date | None = None
    last_days: int | None = DEFAULT_DAYS
    """Without `first`: this many of the last days that have results. None is all."""


class Period(NamedTuple):
    first: date
    last: date
    days: list[str]
    """Those with results."""
    filling: list[str]
    """Those of them that are not over, or of which little has come in."""
    earlier: list[str]
    later: list[str]
    """As many as `earlier`. Both are empty if there is nothing to compare."""

    @classmethod
    def of(cls, asked: Asked, pages: Mapping[str, int], today: date) -> Self:
        """`pages` has each day with results, in order."""
        first, last, every = asked.first, asked.last, list(pages)
        if first and last:
            first, last = sorted((first, last))
        days = [day for day in every if str(first or date.min) <= day <= str(last or date.max)]
        if not first and asked.last_days:
            days = days[-asked.last_days :]
        first = first or (date.fromisoformat(days[0]) if days else last or today)
        last = last or (date.fromisoformat(days[-1]) if days else first)
        over = [day for day in every if day < str(today)]
        usual = [pages[day] for day in over[-DEFAULT_DAYS - 1 : -1]]
        if usual and pages[over[-1]] < _BEGUN * median(usual) and over[-1] == every[-1]:
            over.pop()
        whole = [day for day in days if over and day <= over[-1]]
        # One day is compared with the day before it.
        compared = [day for day in over if day <= whole[0]][-2:] if len(whole) == 1 else whole
        half = len(compared) // 2
        later = compared[len(compared) - half :]
        return cls(first, last, days, days[len(whole) :], compared[:half], later)
