"""Settles a range of days, and the two halves of it that a change compares."""

from collections.abc import Mapping, Sequence
from datetime import date
from statistics import median
from typing import NamedTuple, Self

DEFAULT_DAYS = 7
# The newest day has barely begun while it has less than this share of the pages of those before.
_BEGUN_SHARE = 0.5


class Asked(NamedTuple):
    """A range of days as a request or a command gives it, with either end left open."""

    first: date | None = None
    last: date | None = None
    last_days: int | None = DEFAULT_DAYS
    """Without `first`, take this many of the last days that have results. None takes all."""


class Period(NamedTuple):
    """A range of days, settled against the days that have results."""

    first: date
    last: date
    days: list[str]
    """The days of the range that have results."""
    filling: list[str]
    """The days among them that are not over, or of which little has come in."""
    earlier: list[str]
    later: list[str]
    """The two halves have as many days. Both are empty if there is nothing to compare."""

    @classmethod
    def of(cls, asked: Asked, pages: Mapping[str, int], today: date) -> Self:
        """Settle a range. `pages` has the number of pages of each day with results, in order."""
        first, last, all_days = asked.first, asked.last, list(pages)
        if first and last:
            first, last = sorted((first, last))
        days = [day for day in all_days if str(first or date.min) <= day <= str(last or date.max)]
        if not first and asked.last_days:
            days = days[-asked.last_days :]
        first = first or (date.fromisoformat(days[0]) if days else last or today)
        last = last or (date.fromisoformat(days[-1]) if days else first)
        ended = [day for day in all_days if day < str(today)]
        usual = [pages[day] for day in ended[-DEFAULT_DAYS - 1 : -1]]
        if usual and pages[ended[-1]] < _BEGUN_SHARE * median(usual) and ended[-1] == all_days[-1]:
            ended.pop()
        complete = compared = [day for day in days if ended and day <= ended[-1]]
        if len(complete) == 1:  # One day is compared with the day before it.
            compared = [day for day in ended if day <= complete[0]][-2:]
        half = len(compared) // 2
        later = compared[len(compared) - half :]
        return cls(first, last, days, days[len(complete) :], compared[:half], later)


def among(days: Sequence[str]) -> str:
    """Return the condition in SQL for the rows of some days that follow one another."""
    return f"day between date '{days[0]}' and date '{days[-1]}'" if days else "false"
