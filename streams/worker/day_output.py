"""What to publish for a due day, with no more work than its change calls for."""

import asyncio
from hashlib import sha256
from typing import NamedTuple

from storage.window.days import DayState, DayStore
from storage.window.pages import DayKey
from streams.kafka.broker import Topic
from streams.pool.day_jobs import Encoded, cluster_day, count_again, match_again
from streams.pool.pool import Pool
from streams.stages.day import MAX_DAY_EVENTS, read_day

# Up to here a day takes less than a second.
_LARGE_DAY_PAGES = 500


class Output(NamedTuple):
    values: dict[Topic, bytes | None]
    catalog_version: str | None = None
    cpu_seconds: float = 0


TOMBSTONES = Output({"profiles": None, "recommendations": None})
NOTHING = Output({})
"""For a day that would be published with fewer events than it was before."""


def is_long_job(store: DayStore, key: DayKey) -> bool:
    return store.count_pages(key) > _LARGE_DAY_PAGES


async def day_output(
    pool: Pool, store: DayStore, key: DayKey, state: DayState, now: float
) -> Output | None:
    """None if the user was forgotten while the job ran."""
    pipeline = pool.pipeline
    if state.first_arrival <= now - pipeline.settings.retention_seconds or not store.count_pages(
        key
    ):
        return TOMBSTONES
    if store.lacks_pages(key):
        return NOTHING
    source, full_source = f"{state.changed_offset} {pipeline.settings_version}", None
    if not state.is_open and (interests := store.interests(key, source)):
        job = pool.submit(match_again, interests)
    else:
        day = read_day(store, key)
        if len(day.pages) == MAX_DAY_EVENTS:
            full_source = f"{sha256(b''.join(day.pages)).hexdigest()} {pipeline.settings_version}"
        if full_source and (kept := store.full_day(key, full_source)):
            job = pool.submit(count_again, *kept, day.dropped)
        else:
            job = (pool.submit_long if is_long_job(store, key) else pool.submit)(cluster_day, day)
    done: Encoded = await asyncio.wrap_future(job)
    # Only emptying a day makes its first arrival later.
    if not (since := store.state(key)) or since.first_arrival > state.first_arrival:
        return None
    values: dict[Topic, bytes | None] = {}
    if done.profile:
        store.keep_interests(key, source, done.interests)
        if full_source:
            store.keep_full_day(key, full_source, done.profile, done.interests)
        values["profiles"] = done.profile
    values["recommendations"] = done.recommendation
    return Output(values, done.catalog_version, done.cpu_seconds)
