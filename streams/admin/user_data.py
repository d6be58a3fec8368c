"""Finds what the topics hold on one user."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from streams.kafka.broker import Broker, Topic
from streams.kafka.configs import DAY_TOPICS
from streams.kafka.tail import read_topic
from streams.records.log import Closed, Forget, Lost, Visit, decode_entry, user_hash


async def results(broker: Broker, topic: Topic, user_id: str) -> dict[bytes, bytes]:
    """Return the user's last record of each key on a topic of results, unless it was deleted."""
    if not await broker.has_topic(topic):  # No worker may have run since an upgrade added it.
        return {}
    user, is_by_day, last = user_id.encode(), topic in DAY_TOPICS, {}
    partition = None if is_by_day else await broker.partition_of(topic, user)
    async for record in broker.records(await broker.whole(topic, partition)):
        if record.key and user == (record.key.rpartition(b"/")[0] if is_by_day else record.key):
            last[record.key] = record.value
    return {key: value for key, value in sorted(last.items()) if value}


async def log_entries(
    broker: Broker, user_id: str
) -> AsyncIterator[Visit | Lost | Closed | Forget]:
    """Yield the user's pages and marks from `pages`, in the order in which they were written."""
    partition = await broker.partition_of("pages", user_id.encode())
    async for record in broker.records(await broker.whole("pages", partition)):
        if record.key in (None, user_id.encode()):
            match decode_entry(record.value or b""):
                case Visit() | Lost() | Closed() as entry if entry.user_id == user_id:
                    yield entry
                case Forget() as mark if mark.user_hash == user_hash(user_id):
                    yield mark


async def buffered_days(broker: Broker, user_id: str) -> set[str]:
    """Return the user's days that a worker holds, published or not."""
    days: set[str] = set()
    async for entry in log_entries(broker, user_id):
        match entry:
            case Visit():
                days.add(str(entry.day))
            case Closed(erased=True):
                days.discard(str(entry.day))
            case Forget(until=None):
                days.clear()
    return days


async def raw_events(
    broker: Broker, user_id: str, topic: Topic = "browse"
) -> AsyncIterator[dict[str, Any]]:
    """Yield the records of a public input that name the user, whether or not they are valid."""
    async for _, value in read_topic(broker, topic):
        with suppress(ValueError, RecursionError):
            event = json.loads(value or b"")
            named = event.get("user_id") if isinstance(event, dict) else None
            if named is not None and user_id in (str(named), str(named).removesuffix(".0")):
                yield event
