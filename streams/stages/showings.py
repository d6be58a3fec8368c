"""Puts outcomes in order: removes repeats, and joins each click to its impression."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from streams.records.outcome import KINDS, Outcome
from streams.records.results import DayInterests
from streams.settings import Settings

_ORDER_OF_KIND = {kind: place for place, kind in enumerate(KINDS)}


class Showing(NamedTuple):
    """One time that a user was shown an item, with the clicks and conversions that followed."""

    user_id: str
    item_id: str
    time: float
    impression: Outcome | None
    """It is None if no impression is known. The time is then that of the first response."""
    responses: list[Outcome]


def distinct(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """Yield the outcomes by user and time. Of those that are the same, the earliest counts."""
    seen = set()
    for outcome in sorted(outcomes, key=_place):
        if (identity := outcome.identity) not in seen:
            seen.add(identity)
            yield outcome


def showings(outcomes: Iterable[Outcome]) -> list[Showing]:
    """Return the showings by user and time. The outcomes may come in any order, and repeat.

    A click belongs to the user's last showing of its item. A conversion belongs to the last one
    that they clicked, or else to the last: the item may well be shown again before they buy it.
    """
    in_order: list[Showing] = []
    last: dict[tuple[str, str], Showing] = {}
    last_clicked: dict[tuple[str, str], Showing] = {}
    for outcome in distinct(outcomes):
        key, is_impression = (outcome.user_id, outcome.item_id), outcome.kind == "impression"
        if is_impression or key not in last:
            last[key] = Showing(*key, outcome.time, outcome if is_impression else None, [])
            in_order.append(last[key])
        if outcome.kind == "click":
            last_clicked[key] = last[key]
        if not is_impression:
            last_clicked.get(key, last[key]).responses.append(outcome)
    return in_order


def days_before(settings: Settings, days: Sequence[DayInterests], day: date) -> list[DayInterests]:
    """Return those of a user's days that made up the current record as `day` began."""
    first = day - timedelta(settings.recommendations.ttl_days)
    return [each for each in days if first <= each.day < day]


def _place(outcome: Outcome) -> tuple[str, float, int, str, float]:
    """Return what outcomes are sorted by. At one time, an impression comes before its click."""
    user_id, time, item_id, kind, _, value, _ = outcome
    return user_id, time, _ORDER_OF_KIND[kind], item_id, value
