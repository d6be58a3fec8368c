"""Checks the events of a post, and publishes the valid ones."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from storage.errors import StorageError
from streams.errors import Reason, RejectedError
from streams.files.lines import encode_event
from streams.kafka.broker import Broker, connect
from streams.records.event import parse_event
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

MAX_EVENTS = 10_000
BROKER_SECONDS = 10


class TooManyEventsError(Exception):
    """A post has more than `MAX_EVENTS` events."""


class Rejection(BaseModel):
    position: int = Field(description="The line, or the place in the array, counted from 1.")
    reason: Reason
    detail: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejection]


class CheckedPost(NamedTuple):
    """A post's events, sorted into valid and rejected ones."""

    valid: dict[int, bytes]
    """The valid events, by their position in the post."""
    rejected: list[Rejection]
    read: dict[int, tuple[str, float]]
    """Each valid event's user and time."""

    def drop_paused(self, path: Path) -> None:
        """Leave out the events of the pauses that a database knows, so that `browse` has none.

        If the file cannot be read, they go on to the workers, who drop them too.
        """
        with (
            suppress(sqlite3.Error, StorageError),
            closing(ResultsDatabase.reopen(path, None)) as file,
        ):
            member_of = cache(file.members.of)
            for position, (user_id, read_at) in self.read.items():
                if member_of(user_id).is_paused(read_at):
                    del self.valid[position]

    async def publish(self, broker: Broker) -> Receipt:
        """Publish the valid events, and wait until the broker has taken or refused each."""
        written = [await broker.queue_event(raw) for raw in self.valid.values()]
        outcomes = zip(self.valid, await asyncio.gather(*written), strict=True)
        refused = [_rejection(position, error) for position, error in outcomes if error]
        rejected = sorted(self.rejected + refused, key=lambda each: each.position)
        return Receipt(accepted=len(self.read) - len(refused), rejected=rejected)


def check_post(body: bytes, settings: Settings, pauses: Path | None) -> CheckedPost:
    """Parse and check each event of a post's body. Raises TooManyEventsError.

    `pauses` is a database whose members' records are up to date, if there is one.
    """
    post = CheckedPost({}, [], {})
    for number, (position, raw) in enumerate(posted_values(body)):
        if number == MAX_EVENTS:
            raise TooManyEventsError
        try:
            event = parse_event(raw, settings.day.timezone, time.time())
        except RejectedError as error:
            post.rejected.append(_rejection(position, error))
        else:
            post.valid[position] = raw
            post.read[position] = event.user_id, event.timestamp.timestamp()
    if pauses:
        post.drop_paused(pauses)
    return post


def take_post(pipeline: Pipeline, body: bytes, pauses: Path | None) -> Receipt:
    """Check and publish a post as a job of the pool, over a connection of its own.

    Raises BrokerError.
    """

    async def publish(post: CheckedPost) -> Receipt:
        async with connect(pipeline.settings.kafka) as broker, asyncio.timeout(BROKER_SECONDS):
            return await post.publish(broker)

    post = check_post(body, pipeline.settings, pauses)
    if not post.read:
        return Receipt(accepted=0, rejected=post.rejected)
    return asyncio.run(publish(post))


def _rejection(position: int, error: RejectedError) -> Rejection:
    return Rejection(position=position, reason=error.reason, detail=error.detail)


def posted_values(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Return each entry with its position, from one JSON value or else from JSON Lines."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        lines = enumerate(body.split(b"\n"), start=1) if body.strip() else [(1, body)]
        return ((number, line) for number, line in lines if line.strip() or not body.strip())
    return enumerate(map(encode_event, value if isinstance(value, list) else [value]), start=1)
