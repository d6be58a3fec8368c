"""Checks the events of a post, and publishes the valid ones."""

import asyncio
import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, Field

from streams.errors import Reason, RejectedError
from streams.files.lines import encode_event
from streams.kafka.broker import Broker, connect
from streams.records.event import parse_event
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

MAX_EVENTS = 10_000
BROKER_SECONDS = 10


class TooManyEventsError(Exception):
    pass


class Rejection(BaseModel):
    position: int = Field(description="The line, or the place in the array, counted from 1.")
    reason: Reason
    detail: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejection]


class Sorted(NamedTuple):
    valid: dict[int, bytes]
    """By position."""
    rejected: list[Rejection]

    async def publish(self, broker: Broker) -> Receipt:
        written = [await broker.queue_event(raw) for raw in self.valid.values()]
        outcomes = zip(self.valid, await asyncio.gather(*written), strict=True)
        refused = [_rejection(position, error) for position, error in outcomes if error]
        rejected = sorted(self.rejected + refused, key=lambda each: each.position)
        return Receipt(accepted=len(self.valid) - len(refused), rejected=rejected)


def sort_out(body: bytes, settings: Settings) -> Sorted:
    found = Sorted({}, [])
    for number, (position, raw) in enumerate(_events(body)):
        if number == MAX_EVENTS:
            raise TooManyEventsError
        try:
            parse_event(raw, settings.day.timezone, time.time())
        except RejectedError as error:
            found.rejected.append(_rejection(position, error))
        else:
            found.valid[position] = raw
    return found


def take_post(pipeline: Pipeline, body: bytes) -> Receipt:
    """A job for the pool, with a connection of its own. Raises BrokerError."""

    async def publish(found: Sorted) -> Receipt:
        async with connect(pipeline.settings.kafka) as broker, asyncio.timeout(BROKER_SECONDS):
            return await found.publish(broker)

    found = sort_out(body, pipeline.settings)
    if not found.valid:
        return Receipt(accepted=0, rejected=found.rejected)
    return asyncio.run(publish(found))


def _rejection(position: int, error: RejectedError) -> Rejection:
    return Rejection(position=position, reason=error.reason, detail=error.detail)


def _events(body: bytes) -> Iterator[tuple[int, bytes]]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        lines = enumerate(body.split(b"\n"), start=1) if body.strip() else [(1, body)]
        return ((number, line) for number, line in lines if line.strip() or not body.strip())
    return enumerate(map(encode_event, value if isinstance(value, list) else [value]), start=1)
