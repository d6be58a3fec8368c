"""Brings the users' matches and tallies up to date with their outcomes, days and the catalog."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from clustering.batches import batched
from streams.catalog.catalog import Catalog
from streams.errors import JobKilledError
from streams.logs import fields
from streams.pool.on_demand import RunJob
from streams.records.attribution import DayMatches
from streams.records.digest import digest
from streams.records.results import DayInterests, Profile
from streams.records.rules import Rules
from streams.results.database import ResultsDatabase, Write, write_here
from streams.results.floor import with_floor
from streams.results.outcomes.cells import items_by_day
from streams.stages.pipeline import Pipeline
from streams.stages.showings import showings

log = logging.getLogger(__name__)

# This many users' jobs wait in the pool together. More would hold up its other work.
_USERS_AT_ONCE = 4
# One transaction counts this many users, so that other writes need not wait long.
_USERS_A_TRANSACTION = 20
# This names a value in the store's state.
_VERSION = "version of what the outcomes are matched with"


class Basis(NamedTuple):
    """What all users' outcomes are matched with."""

    catalog: Catalog
    rules: Rules
    floor: float
    timezone: ZoneInfo
    ttl: timedelta
    version: str

    @property
    def can_match(self) -> bool:
        return bool(self.catalog.items or self.rules.version("segment"))


class _Work(NamedTuple):
    """The items of a user's days that lack matches, and the stored records that those need."""

    items: dict[date, list[str]]
    interests: list[str]
    profiles: dict[date, str]


def settle_basis(database: ResultsDatabase, pipeline: Pipeline) -> Basis:
    """Return the file's basis under these settings. If it is new, all users are matched again."""
    settings, catalog, rules = pipeline.settings, database.catalog(), database.rules()
    floor, ttl = settings.matching.min_strength, timedelta(settings.recommendations.ttl_days)
    timezone = database.outcomes.settle_timezone(settings)
    inputs = catalog.version, rules.version("segment"), pipeline.settings_version, timezone
    basis = Basis(catalog, rules, floor, timezone, ttl, digest(*inputs))
    with database.results.transaction():
        if database.outcomes.store.change_state(_VERSION, basis.version):
            database.outcomes.store.outdate_all(tallies_too=False)
    return basis


async def update_tallies(database: ResultsDatabase, write: Write = write_here) -> None:
    """Count anew the users whose outcomes or matches have changed by now."""
    users = await write(database.outcomes.store.untallied)
    for batch in batched(users, lambda _: 1, _USERS_A_TRANSACTION):
        await write(partial(database.outcomes.tally, batch))


async def update_matches(
    database: ResultsDatabase,
    basis: Basis,
    run_job: RunJob,
    write: Write = write_here,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Match and count the users who lack matches by now. `advance` is told of each."""
    store = database.outcomes.store

    def is_outdated() -> bool:
        return store.state(_VERSION) != basis.version

    def keep(user_id: str, work: _Work, matches: dict[date, DayMatches]) -> None:
        """Store a job's results if its inputs still hold. New outcomes leave the user due."""
        with database.results.transaction():
            now = _work_of(database, basis, user_id)
            if is_outdated() or (now.interests, now.profiles) != (work.interests, work.profiles):
                return
            for day in matches.keys() & now.items.keys():
                days = str(day), str(day - basis.ttl)
                store.put_matches(user_id, *days, basis.version, matches[day].encode())
            if now.items == work.items:
                store.mark_matched(user_id)
            database.outcomes.tally([user_id])

    async def match(user_id: str) -> None:
        work = await write(partial(_work_of, database, basis, user_id))
        matches = {
            day: DayMatches({id: [] for id in ids}, [(0, [])]) for day, ids in work.items.items()
        }
        if basis.can_match and work.interests:
            try:
                matches = await run_job(
                    _matches, work, basis.floor, catalog=basis.catalog, rules=basis.rules
                )
            except JobKilledError as error:
                log.error("Cannot match a user's outcomes", extra=fields(cause=error))
        await write(partial(keep, user_id, work, matches))
        advance(1)

    for batch in batched(await write(store.unmatched), lambda _: 1, _USERS_AT_ONCE):
        if await write(is_outdated):
            return
        await asyncio.gather(*map(match, batch))


def _work_of(database: ResultsDatabase, basis: Basis, user_id: str) -> _Work:
    """Return what is left to match of a user."""
    shown = items_by_day(showings(database.outcomes.of(user_id)), basis.timezone)
    stored = database.outcomes.store.matches(user_id)

    def is_matched(day: date) -> bool:
        version, record = stored.get(str(day), ("", b""))
        return version == basis.version and DayMatches.decode(record).items.keys() >= shown[day]

    items = {day: sorted(shown[day]) for day in shown if not is_matched(day)}
    if not items:
        return _Work({}, [], {})
    records = database.results.records
    interests = records("day_interests", user_id, str(min(items) - basis.ttl), str(max(items)))
    profiles = {
        day: profile
        for day in items
        for profile in records("profiles", user_id, str(day), str(day))
    }
    return _Work(items, interests, profiles)


def _matches(pipeline: Pipeline, work: _Work, floor: float) -> dict[date, DayMatches]:
    """Match the items of each of a user's days. This is the pool's job."""
    # Importing this here spares a report that has nothing to match some 400 ms.
    from streams.stages.attribution import day_matches

    pipeline = replace(pipeline, settings=with_floor(pipeline.settings, floor))
    days = list(map(DayInterests.model_validate_json, work.interests))
    profiles = {day: Profile.model_validate_json(each) for day, each in work.profiles.items()}
    return {
        day: day_matches(pipeline, days, profiles.get(day), day, item_ids)
        for day, item_ids in work.items.items()
    }
