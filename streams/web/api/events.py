"""The calls that change something: posting events, and erasing a user."""

import asyncio
import json
import time
from collections.abc import Iterator

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from streams.admin.erasure import Erasure, erase
from streams.admin.local_data import own_databases
from streams.errors import Reason, RejectedError
from streams.files.lines import encode_event
from streams.records.event import MAX_EVENT_BYTES, Event, parse_event
from streams.settings import Settings
from streams.web.state import TheState, allow, connected, read_body

MAX_BODY_BYTES = 2 * MAX_EVENT_BYTES
MAX_EVENTS = 10_000
_BROKER_SECONDS = 10

router = APIRouter(prefix="/v1")


class Rejection(BaseModel):
    position: int = Field(description="The line, or the place in the array, counted from 1.")
    reason: Reason
    detail: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejection]


_EVENT = Event.model_json_schema()
_BODY = {
    "application/json": {"schema": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT}]}},
    "application/x-ndjson": {"schema": {"type": "string"}},
}


@router.post(
    "/events",
    status_code=202,
    dependencies=[allow("ingest")],
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
    responses={
        400: {"model": Receipt, "description": "No event was valid."},
        413: {"description": "Over 32 MiB or 10,000 events."},
        503: {"description": "No broker has the events. Sending them again is safe."},
    },
)
async def post_events(request: Request, response: Response, state: TheState) -> Receipt:
    """One event, an array or JSON Lines. It answers once the broker has the valid ones."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    body = await read_body(request, MAX_BODY_BYTES)
    valid, rejected = await asyncio.to_thread(_sort_out, body, state.settings)
    if valid:
        async with connected(state, _BROKER_SECONDS, "so send the events again") as broker:
            await asyncio.gather(*[await broker.queue("browse", raw) for raw in valid])
    elif rejected:
        response.status_code = 400
    for outcome in ["accepted"] * len(valid) + [each.reason for each in rejected]:
        state.metrics.events.labels(outcome).inc()
    return Receipt(accepted=len(valid), rejected=rejected)


@router.delete(
    "/users/{user_id:path}",
    dependencies=[allow()],
    responses={503: {"description": "The erasure is not complete. Repeating it is safe."}},
)
async def forget_user(user_id: str, state: TheState, block: bool = False) -> Erasure:
    """As `ashiato forget`. With `block`, the user's future events are dropped too."""
    settings = state.settings
    if block and not settings.kafka.bootstrap:
        raise HTTPException(400, "blocking needs a broker, and kafka.bootstrap is not set")
    broker = connected(state, None, "so the erasure is not complete: repeat it")
    others = [path for path in own_databases(settings) if path.resolve() != state.path.resolve()]
    return await erase(
        settings, user_id, block or None, broker, others, state.writer, _BROKER_SECONDS
    )


def _sort_out(body: bytes, settings: Settings) -> tuple[list[bytes], list[Rejection]]:
    valid: list[bytes] = []
    rejected: list[Rejection] = []
    for position, raw in _events(body):
        if len(valid) + len(rejected) == MAX_EVENTS:
            raise HTTPException(413, f"send at most {MAX_EVENTS:,} events at once")
        try:
            parse_event(raw, settings.day.timezone, time.time())
        except RejectedError as error:
            rejected.append(Rejection(position=position, reason=error.reason, detail=error.detail))
        else:
            valid.append(raw)
    return valid, rejected


def _events(body: bytes) -> Iterator[tuple[int, bytes]]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        lines = enumerate(body.split(b"\n"), start=1) if body.strip() else [(1, body)]
        return ((number, line) for number, line in lines if line.strip() or not body.strip())
    return enumerate(map(encode_event, value if isinstance(value, list) else [value]), start=1)
