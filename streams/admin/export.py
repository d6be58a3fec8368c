"""Gathers all that is held on a user, for `ashiato export` and the member's own download."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from storage.errors import decoding
from streams.admin import user_data
from streams.installation.forgotten import Forgotten
from streams.installation.members import read_members
from streams.kafka.broker import Broker
from streams.proxies.spool import spooled_events
from streams.records.kinds import DAY_KINDS, RESULT_KINDS, USER_KINDS
from streams.records.member import Member
from streams.results.database import ResultsDatabase
from streams.settings import Settings


class Held(NamedTuple):
    """One record on a user, as a line of an export has it."""

    source: str
    """The topic or the file that holds it."""
    kind: str
    record: object


async def held_in_topics(broker: Broker, user_id: str) -> AsyncIterator[Held]:
    async for event in user_data.raw_events(broker, user_id):
        yield Held(broker.name("browse"), "event", event)
    if await broker.has_topic("outcomes"):  # No worker may have run since an upgrade added it.
        async for outcome in user_data.raw_events(broker, user_id, "outcomes"):
            yield Held(broker.name("outcomes"), "outcome", outcome)
    async for entry in user_data.log_entries(broker, user_id):
        yield Held(broker.name("pages"), entry.kind, entry.model_dump(mode="json"))
    for kind in RESULT_KINDS:
        for record in (await user_data.results(broker, kind.topic, user_id)).values():
            yield Held(broker.name(kind.topic), kind.name, json.loads(record))
    with closing(await read_members(broker, user_id)) as members:
        for held in _changes(broker.name("members"), members.of(user_id)):
            yield held
    erased = (await Forgotten(broker).refresh()).of(user_id)
    if erased.is_blocked:
        yield Held(broker.name("blocked"), "block", {})
    if erased.until > 0:
        yield Held(broker.name("erased"), "erasure", {"until": erased.until})


def held_in_spool(settings: Settings, user_id: str) -> Iterator[Held]:
    for event in spooled_events(settings.data_dir, user_id):
        yield Held("spool", "event", json.loads(event))


def held_in_file(path: Path, user_id: str) -> Iterator[Held]:
    with closing(ResultsDatabase.open(path)) as database, decoding():
        for kind in DAY_KINDS:
            for record in database.results.records(kind.table, user_id):
                yield Held(path.name, kind.name, json.loads(record))
        for *_, whole, shown in database.results.whole_days(user_id):
            if whole != shown:
                yield Held(path.name, "interests_before_removals", json.loads(whole))
        for kind in USER_KINDS:
            for encoded in database.current.held(kind.table, user_id):
                yield Held(path.name, kind.name, json.loads(encoded))
        for outcome in database.outcomes.of(user_id):
            yield Held(path.name, "outcome", json.loads(outcome.encode()))
        for day, matches in database.outcomes.matches(user_id).items():
            yield Held(path.name, "outcome_matches", {"day": str(day), **matches.described()})
        yield from _changes(path.name, database.members.of(user_id))


def _changes(source: str, member: Member) -> Iterator[Held]:
    """Yield a member's changes. That of an erasure says no more than the list of erasures does."""
    for change in member.changes:
        if change.kind != "erased":
            yield Held(source, "member", change.model_dump(mode="json"))
