"""Answers the calls that list, save and delete segments."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request

from streams.records.segment import IdentifiedSegment, Segment, parse_segment, with_id
from streams.web.api.bodies import takes
from streams.web.segments import delete_segment, no_segment, save_segment, saved_segments
from streams.web.state import TheState, allow, read_body

_MAX_BODY_BYTES = 2**20
_READERS = [allow("catalog", "analyst")]
_WRITERS = [allow("catalog")]
_UNKNOWN: dict[int | str, dict[str, Any]] = {404: {"description": "There is no such segment."}}

router = APIRouter(prefix="/v1/segments")


@router.get("", dependencies=_READERS, response_model=list[IdentifiedSegment])
async def get_segments(state: TheState) -> list[dict[str, Any]]:
    """List the segments in order of id, as a file that `segments publish` reads."""
    return [with_id(id, segment) for id, segment in (await saved_segments(state)).items()]


@router.get("/{id}", dependencies=_READERS, response_model=IdentifiedSegment, responses=_UNKNOWN)
async def get_segment(state: TheState, id: str) -> dict[str, Any]:
    """Give one segment. `GET /v1/audience?segment=` lists the users who fit it."""
    if (segment := (await saved_segments(state)).get(id)) is None:
        raise no_segment(id)
    return with_id(id, segment)


@router.put(
    "/{id}",
    dependencies=_WRITERS,
    response_model=IdentifiedSegment,
    openapi_extra=takes(Segment),
    responses={400: {"description": "It is not valid, or is about a sensitive subject."}},
)
async def put_segment(request: Request, state: TheState, id: str) -> dict[str, Any]:
    """Add a segment, or replace the one with this id. Its members' records follow in seconds."""
    body = await read_body(request, _MAX_BODY_BYTES)
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    await save_segment(state, id, segment := parse_segment(id, fields))
    return with_id(id, segment)


@router.delete("/{id}", dependencies=_WRITERS, status_code=204, responses=_UNKNOWN)
async def remove_segment(state: TheState, id: str) -> None:
    """Delete a segment. Its id leaves its members' records."""
    await delete_segment(state, id)
