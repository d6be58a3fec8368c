"""Does for a written database what workers do for the topics: it keeps the results up to date.

The database notes when each user is due: after their days have changed, after the catalog, the
rules or the floor of strength have, and when a day expires or an item starts or ends.
"""

import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from storage.results.records import StoredDay
from streams.catalog.catalog import Catalog
from streams.errors import JobKilledError, Reject, RejectedError
from streams.pool.on_demand import RunJob
from streams.records.results import CurrentRecord, DayInterests, Recommendation
from streams.records.rules import Rules
from streams.records.taste import Taste
from streams.results.database import ResultsDatabase, Write, write_here
from streams.results.floor import with_floor
from streams.stages.current import current_record
from streams.stages.pipeline import Pipeline
from streams.stages.recommend import matched
from streams.stages.stored_items import with_own_items

# This many users' jobs wait in the pool together, which keeps its processes busy.
_USERS_AT_ONCE = 32
# A user whose job was killed is tried again after this long.
_RETRY_SECONDS = 3600


class _Inputs(NamedTuple):
    """What the results of all of a file's users go by."""

    catalog: Catalog
    rules: Rules

    @property
    def versions(self) -> object:
        return self.catalog.version, self.rules.versions


class _Stored(NamedTuple):
    """A user's days as the file has them, and the file's floor of strength."""

    days: list[StoredDay]
    floor: float | None


class _Renewal(NamedTuple):
    """A user's new results, and the time at which they are due again."""

    days: list[Recommendation]
    """The recommendations that were made again."""
    records: list[CurrentRecord | Taste]
    """The current record and the taste, unless the user has no interests."""
    due_at: float


async def refresh(
    database: ResultsDatabase,
    run_job: RunJob,
    reject: Reject,
    write: Write = write_here,
    until: float | None = None,
) -> None:
    """Renew the results of the users who are due by the time `until`, or else by now."""

    def read_inputs() -> _Inputs:
        return _Inputs(database.catalog(), database.rules())

    def read(user_id: str) -> _Stored:
        return _Stored(database.results.stored_days(user_id), database.results.floor())

    def store(user_id: str, stored: _Stored, inputs: _Inputs, renewal: _Renewal) -> None:
        """Store a job's results. If its inputs have changed meanwhile, the user stays due."""
        with database.results.transaction():
            if read_inputs().versions == inputs.versions and read(user_id) == stored:
                database.put_renewed(user_id, *renewal)

    async def renew(user_id: str, inputs: _Inputs) -> None:
        stored = await write(partial(read, user_id))
        try:
            renewal = await run_job(_renewal, stored, catalog=inputs.catalog, rules=inputs.rules)
        except JobKilledError as error:
            reject(user_id, RejectedError("too_large", f"clustering the days {error}"))
            renewal = _Renewal([], [], time.time() + _RETRY_SECONDS)
        await write(partial(store, user_id, stored, inputs, renewal))

    due_users = partial(database.current.due_users, time.time() if until is None else until)
    while users := await write(partial(due_users, _USERS_AT_ONCE)):
        inputs = await write(read_inputs)
        await asyncio.gather(*(renew(user_id, inputs) for user_id in users))


def _renewal(pipeline: Pipeline, stored: _Stored) -> _Renewal:
    """Match a user's days with the pipeline's catalog, and merge them. This is the pool's job."""
    pipeline = replace(pipeline, settings=with_floor(pipeline.settings, stored.floor))
    now, version = datetime.now(UTC), pipeline.catalog.version
    rematched, days, recommendations, can_match = [], [], [], version is not None
    for encoded, interests, is_derived, must_match_again in stored.days:
        recommendation = Recommendation.model_validate_json(encoded)
        day = DayInterests.model_validate_json(interests)
        is_outdated = must_match_again or recommendation.catalog_version != version
        if version and is_outdated and not is_derived:
            rematched.append(recommendation := matched(pipeline, recommendation, day.interests))
        if recommendation.expires_at > now:
            days.append(day)
            recommendations.append(recommendation)
            can_match &= not is_derived
    # The days expire as they were told to, whatever settings this process has.
    expiries = {each.day: each.expires_at for each in recommendations}
    record, taste, due_at = current_record(pipeline, days, now, expiries)
    if record and taste and not can_match:
        rejected = {item.id for each in taste.rejected for item in pipeline.catalog.variants[each]}
        record, due_at = with_own_items(record, days, recommendations, now, rejected)
    return _Renewal(rematched, [record, taste] if record and taste else [], due_at)
