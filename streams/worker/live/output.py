"""A user's current record, with no day clustered again that has not changed."""

import asyncio
import time
from datetime import datetime
from math import inf

from storage.window.days import DayStore
from streams.pool.day_jobs import merge_user
from streams.pool.pool import Pool
from streams.stages.day import counts_at, first_unexpired
from streams.worker.kept import KeptDay, is_long_job


def has_long_job(pool: Pool, store: DayStore, user_id: str) -> bool:
    days = _days(pool, store, user_id, _now(pool))
    return any(not day.has_interests and is_long_job(store, day.key) for day in days)


async def current_output(
    pool: Pool, store: DayStore, user_id: str, *, is_long: bool
) -> tuple[bytes | None, float]:
    """The record, if the user has one, and until when it holds if no page comes."""
    now = _now(pool)
    days = _days(pool, store, user_id, now)
    # A page from a clock that runs ahead counts once its time has come.
    holds_until = min((store.first_page_after(d.key, now.timestamp()) for d in days), default=inf)
    inputs = [day.interests(until=now.timestamp()) for day in days]
    if not any(inputs):
        return None, holds_until
    submit = pool.submit_long if is_long else pool.submit
    done = await asyncio.wrap_future(submit(merge_user, [each for each in inputs if each], now))
    for day in days:
        if clustered := done.clustered.get(day.key):
            day.keep(clustered)
    return done.record, min(holds_until, done.holds_until)


def _days(pool: Pool, store: DayStore, user_id: str, now: datetime) -> list[KeptDay]:
    settings, version = pool.pipeline.settings, pool.pipeline.settings_version
    return [
        KeptDay(store, key, state, version)
        for key, state in store.days_of(user_id, str(first_unexpired(settings, now)))
        if state.first_arrival > now.timestamp() - settings.retention_seconds
        and (not state.is_open or counts_at(settings, key, now))
    ]


def _now(pool: Pool) -> datetime:
    return datetime.fromtimestamp(time.time(), pool.pipeline.settings.day.timezone)
