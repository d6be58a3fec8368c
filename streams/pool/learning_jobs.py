"""Gathers the cases of all users in the pool, since merging their interests is most of the work."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from clustering.batches import batched
from clustering.learning.cases import CASE, Cases, in_order_of_time
from clustering.learning.features import ItemFeatures
from streams.errors import AshiatoError, JobKilledError
from streams.pool.day_jobs import interests_of
from streams.pool.pool import Pool
from streams.settings import Settings
from streams.stages.day import Day
from streams.stages.learning import ShownDay, cases_of
from streams.stages.pipeline import Pipeline
from streams.stages.showings import days_before
from streams.stages.weights import item_features

# Only the newest cases, up to this many, are learned from. That bounds the memory of a fit.
MAX_CASES = 5_000_000
# No weight rests on fewer people than this, however low `web.min_users` is.
_MIN_USERS = 3
# One job works on about so many days of users.
_DAYS_A_JOB = 50


class History(NamedTuple):
    """What one user was shown, and what they had read."""

    shown: list[ShownDay]
    days: Sequence[str | Day]
    """Whole days, as encoded interests or else as pages. Each counts only for later days."""
    beginnings: Mapping[date, Day] = {}
    """For days with showings, the pages from before the first, where those are known."""


class Gathered(NamedTuple):
    """All that a fit needs, and what was left out."""

    cases: Cases
    """They are in order of time."""
    items: ItemFeatures
    unknown: int
    """The number of showings of items that the catalog lacks."""
    past_limit: int
    """The number of cases that were too old to be among the `MAX_CASES`."""


def min_users(settings: Settings) -> int:
    """Return how many people must be behind each weight."""
    return max(_MIN_USERS, settings.web.min_users)


def gather(pool: Pool, histories: Iterable[History]) -> Gathered:
    """Return the cases of these users, who are told apart only by their places in this order."""
    batches = batched(enumerate(histories), lambda each: len(each[1].shown), _DAYS_A_JOB)
    parts, held, total, unknown = [np.empty(0, CASE)], 0, 0, 0
    try:
        for job in pool.ahead(pool.submit(_cases_of_users, batch) for batch in batches):
            cases, left_out = job.result()
            parts.append(cases)
            held, total, unknown = held + len(cases), total + len(cases), unknown + left_out
            if held > 2 * MAX_CASES:
                parts, held = [_newest(parts)], MAX_CASES
        items = pool.submit(_item_features).result()
    except JobKilledError as error:
        raise AshiatoError(f"nothing was learned: working out interests {error}") from error
    cases = _newest(parts)
    return Gathered(cases, items, unknown, total - len(cases))


def _newest(parts: list[Cases]) -> Cases:
    """Return the newest of the cases in order of time. This empties `parts`, to spare memory."""
    cases = np.concatenate(parts)
    parts.clear()
    return in_order_of_time(cases)[-MAX_CASES:]


def _cases_of_users(pipeline: Pipeline, users: Sequence[tuple[int, History]]) -> tuple[Cases, int]:
    """Return the users' cases, and the number of their showings of unknown items."""
    parts = [np.empty(0, CASE)]
    for user, history in users:
        days = interests_of(pipeline, history.days)
        for shown in filter(lambda shown: shown.counts, history.shown):
            # A file's days may have been cut in another time zone, and reach into this one.
            before = [
                each
                for each in days_before(pipeline.settings, days, shown.day)
                if each.newest and each.newest.timestamp() < shown.first_time
            ]
            if beginning := history.beginnings.get(shown.day):
                before += interests_of(pipeline, [beginning])
            parts.append(cases_of(pipeline, user, shown, before))
    return np.concatenate(parts), sum(day.unknown for _, each in users for day in each.shown)


def _item_features(pipeline: Pipeline) -> ItemFeatures:
    return item_features(pipeline.catalog, pipeline.matcher)
