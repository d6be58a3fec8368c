"""Checks the events or the outcomes of a post, and publishes the valid events."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field

from storage.errors import StorageError
from streams.errors import Reason, RejectedError
from streams.files.lines import encode_event
from streams.kafka.broker import Broker, connect
from streams.records.event import parse_event
from streams.records.member import Member
from streams.records.outcome import Outcome
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

MAX_ENTRIES = 10_000
BROKER_SECONDS = 10


class TooManyEntriesError(Exception):
    """A post has more than `MAX_ENTRIES` events or outcomes."""


class Rejection(BaseModel):
    position: int = Field(description="The line, or the place in the array, counted from 1.")
    reason: Reason
    detail: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejection]


class PostedEvent(NamedTuple):
    """A valid event as it was posted, with its user and its time in epoch seconds."""

    raw: bytes
    user_id: str
    time: float


Entry = TypeVar("Entry", PostedEvent, Outcome)


def checked_entries(
    body: bytes, noun: str, parse: Callable[[bytes], Entry]
) -> tuple[dict[int, Entry], list[Rejection]]:
    """Return a post's valid entries by position, and its rejections. Raises TooManyEntriesError."""
    valid, rejected = dict[int, Entry](), list[Rejection]()
    for number, (position, raw) in enumerate(_entries(body)):
        if number == MAX_ENTRIES:
            raise TooManyEntriesError(f"send at most {MAX_ENTRIES:,} {noun} at once")
        try:
            valid[position] = parse(raw)
        except RejectedError as error:
            rejected.append(_rejection(position, error))
    return valid, rejected


def allowed_entries(
    entries: dict[int, Entry], members: Path | None, allows: Callable[[Member, Entry], bool]
) -> dict[int, Entry]:
    """Leave out what the members' records in a database forbid, so that no topic has it.

    Without a file that can be read, all go on to the topic, whose readers drop them too.
    """
    if members:
        with (
            suppress(sqlite3.Error, StorageError),
            closing(ResultsDatabase.reopen(members, None)) as database,
        ):
            member_of = cache(database.members.of)
            return {n: each for n, each in entries.items() if allows(member_of(each.user_id), each)}
    return entries


class CheckedPost(NamedTuple):
    """A post's events, sorted into valid and rejected ones."""

    to_publish: dict[int, PostedEvent]
    """The valid events by their position in the post, without those of a member's pause."""
    receipt: Receipt
    """The answer to the post, if the broker takes all of those."""

    async def publish(self, broker: Broker) -> Receipt:
        """Publish the valid events, and wait until the broker has taken or refused each."""
        written = [await broker.queue_event(event.raw) for event in self.to_publish.values()]
        answers = zip(self.to_publish, await asyncio.gather(*written), strict=True)
        refused = [_rejection(position, error) for position, error in answers if error]
        rejected = sorted(self.receipt.rejected + refused, key=lambda each: each.position)
        return Receipt(accepted=self.receipt.accepted - len(refused), rejected=rejected)


def check_post(body: bytes, settings: Settings, members: Path | None) -> CheckedPost:
    """Parse and check each event of a post's body. Raises TooManyEntriesError.

    `members` is a database whose members' records are up to date, if there is one.
    """

    def parse(raw: bytes) -> PostedEvent:
        event = parse_event(raw, settings.day.timezone, time.time())
        return PostedEvent(raw, event.user_id, event.timestamp.timestamp())

    valid, rejected = checked_entries(body, "events", parse)
    allowed = allowed_entries(valid, members, lambda member, e: not member.is_paused(e.time))
    return CheckedPost(allowed, Receipt(accepted=len(valid), rejected=rejected))


def take_post(pipeline: Pipeline, body: bytes, members: Path | None) -> Receipt:
    """Check and publish a post as a job of the pool, over a connection of its own.

    Raises BrokerError.
    """

    async def publish(post: CheckedPost) -> Receipt:
        async with connect(pipeline.settings.kafka) as broker, asyncio.timeout(BROKER_SECONDS):
            return await post.publish(broker)

    post = check_post(body, pipeline.settings, members)
    return asyncio.run(publish(post)) if post.receipt.accepted else post.receipt


def _rejection(position: int, error: RejectedError) -> Rejection:
    return Rejection(position=position, reason=error.reason, detail=error.detail)


def _entries(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Return each entry with its position, from one JSON value or else from JSON Lines."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        lines = enumerate(body.split(b"\n"), start=1) if body.strip() else [(1, body)]
        return ((number, line) for number, line in lines if line.strip() or not body.strip())
    return enumerate(map(encode_event, value if isinstance(value, list) else [value]), start=1)
