"""Answers the calls that post events and erase a user."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response

from streams.admin.erasure import Erasure
from streams.records.event import MAX_EVENT_BYTES, Event
from streams.web.api.bodies import takes
from streams.web.members import erase_user, file_of_fresh_records
from streams.web.posted import BROKER_SECONDS, Receipt, check_post, take_post
from streams.web.state import State, TheState, allow, connected, read_uncompressed

MAX_BODY_BYTES = 2 * MAX_EVENT_BYTES
# Parsing and compressing more would hold up look-ups, so another process does it.
_LARGE_BODY_BYTES = 2**20

router = APIRouter(prefix="/v1")


@router.post(
    "/events",
    status_code=202,
    dependencies=[allow("ingest")],
    openapi_extra=takes(Event, many=True),
    responses={
        400: {"model": Receipt, "description": "No event was valid."},
        413: {"description": "Over 32 MiB or 10,000 events."},
        503: {"description": "No broker has the events. Sending them again is safe."},
    },
)
async def post_events(request: Request, response: Response, state: TheState) -> Receipt:
    """Take one event, an array or JSON Lines, and answer once the broker has the valid ones."""
    receipt = await _taken(state, await read_uncompressed(request, MAX_BODY_BYTES))
    if receipt.rejected and not receipt.accepted:
        response.status_code = 400
    state.metrics.events.labels("accepted").inc(receipt.accepted)
    for rejection in receipt.rejected:
        state.metrics.events.labels(rejection.reason).inc()
    return receipt


async def _taken(state: State, body: bytes) -> Receipt:
    """Check a post and publish its valid events, here or, if it is large, in the pool."""
    advice, members = "so send the events again", await file_of_fresh_records(state)
    if len(body) > _LARGE_BODY_BYTES and state.connection.broker:
        async with connected(state, None, advice):
            return await state.jobs.run(take_post, body, members)
    post = await asyncio.to_thread(check_post, body, state.shared, members)
    if not post.receipt.accepted:
        return post.receipt
    async with connected(state, BROKER_SECONDS, advice) as broker:
        return await post.publish(broker)


@router.delete(
    "/users/{user_id:path}",
    dependencies=[allow()],
    responses={503: {"description": "The erasure is not complete. Repeating it is safe."}},
)
async def forget_user(user_id: str, state: TheState, block: bool = False) -> Erasure:
    """Erase a user as `ashiato forget` does. With `block`, drop their future events too."""
    if block and not state.settings.kafka.bootstrap:
        raise HTTPException(400, "blocking needs a broker, and kafka.bootstrap is not set")
    return await erase_user(state, user_id, block=block)
