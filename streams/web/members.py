"""Reads and changes a member's record for the API and the member's page, with or without Kafka."""

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiokafka.errors import KafkaError

from storage.errors import StorageError
from streams.admin.erasure import Erasure, erase
from streams.admin.export import Held, held_in_file, held_in_spool, held_in_topics
from streams.admin.local_data import own_databases
from streams.admin.members import record_in_file
from streams.errors import BrokerError
from streams.installation.members import MemberTopic
from streams.records.member import Member
from streams.records.member_changes import Source
from streams.records.member_edit import Edit
from streams.results.database import ResultsDatabase
from streams.web.posted import BROKER_SECONDS
from streams.web.state import State, connected
from streams.web.withdrawals import leave_current

# How long a post of events waits for the members' latest changes.
_PATIENCE_SECONDS = 0.5


async def member_of(state: State, user_id: str) -> Member:
    """Return a user's record, with all that any service has recorded until now."""
    if state.settings.kafka.bootstrap:
        async with _topic(state, "so the record may be out of date") as topic:
            await topic.refresh()
    return await state.stored_member(user_id)


async def change_member(
    state: State, user_id: str, source: Source, make_changes: Callable[[Edit], None]
) -> Member:
    """Record the changes that a function makes, and return the new record.

    If the function raises an error, such as BadEditError, none of them is recorded.
    """
    make_changes(edit := Edit(user_id, await member_of(state, user_id), source))

    def record(database: ResultsDatabase) -> None:
        record_in_file(state.settings, state.path, database, edit.changes)

    if state.settings.kafka.bootstrap:
        async with _topic(state, "so make the change again") as topic:
            await topic.publish(edit.changes)
        if not edit.member.allows("ads"):
            await leave_current(state, user_id)
    else:
        await state.writer.write(record)
    return await state.stored_member(user_id)


async def file_of_fresh_records(state: State) -> Path | None:
    """Return the database's path, if it has members' records and can soon be made up to date.

    A post of events must not wait for it, nor lose an event to a pause that has been ended.
    """
    with suppress(sqlite3.Error, StorageError, KafkaError, TimeoutError):
        topic = state.writer.member_topic
        if topic and state.writer.look(lambda database: database.members.store.revision()):
            await asyncio.wait_for(topic.refresh(), _PATIENCE_SECONDS)
            return state.path
    return None


async def erase_user(state: State, user_id: str, *, block: bool) -> Erasure:
    """Erase a user as `ashiato forget` does."""
    broker = connected(state, None, "so the erasure is not complete: repeat it")
    files = [
        each for each in own_databases(state.settings) if each.resolve() != state.path.resolve()
    ]
    return await erase(
        state.settings, user_id, block or None, broker, files, state.writer, BROKER_SECONDS
    )


async def leave(state: State, user_id: str) -> Erasure:
    """Withdraw all of a member's purposes, and erase and block them. It is safe to repeat.

    Without a broker there is no block, and the withdrawal alone keeps their later events out.
    """
    await change_member(state, user_id, "page", lambda edit: edit.set_consent(None, ()))
    return await erase_user(state, user_id, block=bool(state.settings.kafka.bootstrap))


async def export_of(state: State, user_id: str) -> bytes:
    """Return all that is held on a user, as the JSON Lines that `ashiato export` prints."""
    held: list[Held] = []
    if state.settings.kafka.bootstrap:
        async with connected(state, None, "so the export would not be complete") as broker:
            held += [each async for each in held_in_topics(broker, user_id)]
    held += await asyncio.to_thread(
        lambda: [*held_in_spool(state.settings, user_id), *held_in_file(state.path, user_id)]
    )
    return b"".join(json.dumps(each._asdict()).encode() + b"\n" for each in held)


@asynccontextmanager
async def _topic(state: State, advice: str) -> AsyncIterator[MemberTopic]:
    """Lend the block the topic that the database follows, or refuse as `connected` does."""
    async with connected(state, BROKER_SECONDS, advice):
        if (topic := state.writer.member_topic) is None:
            raise BrokerError("the database is not following the topics")
        yield topic
