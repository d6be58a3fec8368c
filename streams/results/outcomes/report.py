"""Makes the report on outcomes, in which no figure stands for fewer than `web.min_users` users."""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.lift import Lift, Sums, compare
from clustering.meaning import taxonomy
from clustering.rates import correlation, intervals, trend
from streams.errors import AshiatoError
from streams.records.report import PoorMatch, Report, Row
from streams.records.segment import segments_of
from streams.results.database import ResultsDatabase
from streams.results.holdout import holdout_in_force
from streams.results.outcomes.cells import (
    CATEGORY_KEYS,
    EPOCH_DAY,
    GROUNDS_KEYS,
    HELD_OUT,
    STRENGTH_KEYS,
)
from streams.results.outcomes.scan import Choice, KeySums, Scan
from streams.settings import Settings

DEFAULT_LIMIT = 100
_RATE_DIGITS = 6
# No item or segment has this number.
_UNKNOWN = 0

Naming = Callable[[int], tuple[str, str | None]]
"""A function that gives the key and the name of a breakdown's row, by its number."""


class ReportError(AshiatoError):
    """A report cannot be made as it was asked for."""

    def __init__(self, parameter: str, cause: str) -> None:
        super().__init__(cause)
        self.parameter = parameter


class Question(NamedTuple):
    """Which outcomes a report is on. The default is all."""

    item: str | None = None
    segment: str | None = None
    first: date | None = None
    last: date | None = None


def make_report(
    database: ResultsDatabase,
    settings: Settings,
    question: Question,
    limit: int | None = DEFAULT_LIMIT,
) -> Report:
    """Report on the tallies as they are. Lists of items and interests have up to `limit` rows."""
    store, by_default = database.outcomes.store, not settings.privacy.require_consent
    min_users = settings.web.min_users
    with database.database.atomic():  # Numbers and their names must be of one moment.
        segments, holdout = segments_of(database.rules()), holdout_in_force(database, settings)
        if question.segment is not None and question.segment not in segments:
            raise ReportError("segment", f"there is no segment {question.segment[:50]!r}")
        choice, ids = _choice(database, question), sorted(segments)
        numbers = [store.number("", id) or _UNKNOWN for id in ids]
        scan = Scan(choice, store.last_number() + 1, numbers, holdout, min_users)
        scan.read(store.shown_tallies(by_default=by_default))
        pending = store.count_unmatched(by_default=by_default)
        if question != Question() and 0 < scan.by["total"].users[0] < min_users:
            return Report(is_withheld=True, pending_users=pending, holdout=holdout)
        tables = _Tables(database, scan, min_users)
        by_day = tables.parts("day", lambda day: (str(date.fromordinal(EPOCH_DAY + day)), None))
        days = [date.fromisoformat(row.key) for row in by_day if row.key]
        users = scan.by_user()
        return Report(
            **tables.figures(scan.by["total"], np.array([0]))[0],
            first_day=min(days, default=None),
            last_day=max(days, default=None),
            pending_users=pending,
            holdout=holdout,
            lift=_lift(users[:, 0], users[:, 1], users[:, 2], holdout, min_users),
            conversion_lift=_lift(users[:, 0], users[:, 1], users[:, 3], holdout, min_users),
            strength_trend=trend(*scan.by_band()),
            by_day=by_day,
            by_item=tables.largest("item", tables.item, limit),
            by_segment=tables.segments(lambda place: (ids[place], segments[ids[place]].name)),
            by_category=tables.largest("category", _category, None),
            by_grounds=tables.largest("grounds", lambda place: (GROUNDS_KEYS[place], None), None),
            by_strength=tables.parts("strength", lambda place: (STRENGTH_KEYS[place], None)),
            by_interest=tables.largest("pair", tables.label, limit) if question.item else [],
            poor_matches=tables.poor_matches(limit),
        )


def _choice(database: ResultsDatabase, question: Question) -> Choice:
    first, last = question.first or date.min, question.last or date.max
    if first > last:
        raise ReportError("from, to", f"the range runs backwards, from {first} to {last}")
    number = database.outcomes.store.number
    item = None if question.item is None else number(question.item) or _UNKNOWN
    segment = None if question.segment is None else number("", question.segment) or _UNKNOWN
    first_day, last_day = first.toordinal() - EPOCH_DAY, last.toordinal() - EPOCH_DAY
    return Choice(item, segment, first_day, last_day)


def _category(place: int) -> tuple[str, str | None]:
    id = CATEGORY_KEYS[place]
    return id, taxonomy.name(id) if place > HELD_OUT else None


class _Tables:
    """Turns the sums of a scan into rows."""

    def __init__(self, database: ResultsDatabase, scan: Scan, min_users: int) -> None:
        self._store, self._items = database.outcomes.store, database.catalog().by_id
        self._by, self._min_users = scan.by, min_users
        self._outside_segment = scan.by["total"].users[0] - scan.wholly_in_segment
        self._correlation = correlation(scan.by["total"].clicks)

    def item(self, number: int) -> tuple[str, str | None]:
        id, _ = self._store.name(number)
        return id, self._items[id].title if id in self._items else None

    def label(self, number: int) -> tuple[str, str | None]:
        """Name a pair by its interest. The key is empty where no interest matched the item."""
        return self._store.name(number)[1], None

    def parts(self, name: str, naming: Naming) -> list[Row]:
        """Return a breakdown in the order of its keys."""
        shown, pooled = self._split(self._by[name], naming)
        return self._rows(self._by[name], shown, naming) + pooled

    def largest(self, name: str, naming: Naming, limit: int | None) -> list[Row]:
        """Return a breakdown with the rows of most impressions first."""
        sums = self._by[name]
        shown, pooled = self._split(sums, naming)
        shown = _in_order(shown, -sums.clicks.trials[shown], naming, limit)
        return self._rows(sums, shown, naming) + pooled

    def segments(self, naming: Naming) -> list[Row]:
        """Return the segments, but none outside which only a few users have outcomes."""
        sums = self._by["segment"]
        others = self._outside_segment
        is_shown = (sums.users >= self._min_users) & ((others == 0) | (others >= self._min_users))
        return self._rows(sums, np.flatnonzero(is_shown), naming)

    def poor_matches(self, limit: int | None) -> list[PoorMatch]:
        """Return the pairs whose rate's interval lies wholly below that of their item."""
        pairs, items = self._by["pair"], self._by["item"]
        is_pair = (pairs.users >= self._min_users) & (items.users == 0) & (pairs.clicks.trials > 0)
        numbers = np.flatnonzero(is_pair)
        _, highs = intervals(pairs.clicks.only(numbers), self._correlation)
        # Looking names up is slow, so those that would be poor for no item are left out first.
        shown_items = np.flatnonzero(items.clicks.trials)
        item_lows = np.zeros(len(items.users))
        item_lows[shown_items], _ = intervals(items.clicks.only(shown_items), self._correlation)
        numbers, highs = (each[highs < item_lows.max()] for each in (numbers, highs))
        names = map(self._store.name, numbers.tolist())
        own_items = np.array([self._store.number(item_id) for item_id, _ in names], int)
        numbers, own_items = (each[highs < item_lows[own_items]] for each in (numbers, own_items))
        rates = items.clicks.successes[own_items] / items.clicks.trials[own_items]
        lost = rates * pairs.clicks.trials[numbers] - pairs.clicks.successes[numbers]
        rate_of = dict(zip(numbers.tolist(), rates.round(_RATE_DIGITS).tolist(), strict=True))
        numbers = _in_order(numbers, -lost, self._store.name, limit)
        return [
            PoorMatch(**dict(row), interest=self.label(number)[0], item_click_rate=rate_of[number])
            for number, row in zip(
                numbers.tolist(), self._rows(pairs, numbers, self.item), strict=True
            )
        ]

    def figures(self, sums: KeySums, numbers: Integers) -> list[dict[str, Any]]:
        """Return the fields of `Figures` for each of these keys."""
        clicks = sums.clicks.only(numbers)
        ends = np.full((2, len(numbers)), np.nan)
        ends[:, clicks.trials > 0] = intervals(clicks.only(clicks.trials > 0), self._correlation)
        columns = clicks.trials, clicks.successes, sums.conversions[numbers], sums.value[numbers]
        return [
            _counts(*counts)
            | {"users": users}
            | ({"click_rate_low": low, "click_rate_high": high} if counts[0] else {})
            for users, (low, high), counts in zip(
                sums.users[numbers].tolist(),
                ends.T.round(_RATE_DIGITS).tolist(),
                np.stack(columns, axis=1).tolist(),
                strict=True,
            )
        ]

    def _rows(self, sums: KeySums, numbers: Integers, naming: Naming) -> list[Row]:
        named = zip(map(naming, numbers.tolist()), self.figures(sums, numbers), strict=True)
        return [Row(key=key, name=name, **figures) for (key, name), figures in named]

    def _split(self, sums: KeySums, naming: Naming) -> tuple[Integers, list[Row]]:
        """Return the keys that may be shown, and the row that pools the others, if there is one.

        The rows add up to the total, so the pool must have enough users too. If it has not, the
        smallest of the other rows joins it.
        """
        shown = np.flatnonzero(sums.users >= self._min_users)
        hidden = np.flatnonzero((sums.users > 0) & (sums.users < self._min_users))
        if not len(hidden):
            return shown, []
        if sums.users_of_rare_keys() < self._min_users:
            if not len(shown):
                return shown, []
            smallest = _in_order(shown, sums.clicks.trials[shown], naming, 1)
            shown, hidden = shown[shown != smallest], np.append(hidden, smallest)
        columns = sums.clicks.trials, sums.clicks.successes, sums.conversions, sums.value
        return shown, [Row(key=None, **_counts(*(column[hidden].sum() for column in columns)))]


def _in_order(numbers: Integers, ranks: Floats, naming: Naming, limit: int | None) -> Integers:
    """Return the `limit` keys of lowest rank. Equals go by name, as files differ in numbers."""
    if limit is not None and limit < len(numbers):
        is_near = ranks <= np.partition(ranks, limit - 1)[limit - 1]
        numbers, ranks = numbers[is_near], ranks[is_near]
    names = (str(naming(number)) for number in numbers.tolist())
    ordered = sorted(zip(ranks.tolist(), names, numbers.tolist(), strict=True))
    return np.array([number for *_, number in ordered[:limit]], int)


def _counts(impressions: float, clicks: float, conversions: float, value: float) -> dict[str, Any]:
    def rate(count: float) -> float | None:
        return round(count / impressions, _RATE_DIGITS) if impressions else None

    return {
        "impressions": int(impressions),
        "clicks": int(clicks),
        "conversions": int(conversions),
        "value": round(value, _RATE_DIGITS),
        "click_rate": rate(clicks),
        "conversion_rate": rate(conversions),
    }


def _lift(
    is_control: Floats, impressions: Floats, successes: Floats, holdout: float, min_users: int
) -> Lift:
    """Compare the groups, given a value for each user in each array."""

    def sums(is_member: Any) -> Sums:
        n, x = impressions[is_member], successes[is_member]
        return Sums(len(n), *map(float, (n.sum(), x.sum(), n @ n, x @ x, n @ x)))

    return compare(sums(is_control == 0), sums(is_control == 1), holdout, min_users)
