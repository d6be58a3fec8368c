"""Reads, saves and deletes segments, for the API and the dashboard alike."""

import asyncio

from streams.pool.segment_jobs import refuse_sensitive
from streams.records.segment import Segment, check_totals, segments_of
from streams.web.publishing import change_rules
from streams.web.state import Refusal, State


async def saved_segments(state: State) -> dict[str, Segment]:
    """Return the installation's segments, in order of id."""
    return await asyncio.to_thread(lambda: segments_of(state.writer.rules_in_use()))


async def save_segment(state: State, id: str, segment: Segment) -> None:
    """Add a segment, or replace the one with this id. Raises SegmentError."""
    saved = await saved_segments(state)
    check_totals(saved | {id: segment})
    await state.jobs.run(refuse_sensitive, {id: segment})
    await change_rules(state, "segment", {id: segment.as_rule()})


async def delete_segment(state: State, id: str) -> None:
    """Delete a segment, or refuse the request if there is none."""
    if id not in await saved_segments(state):
        raise no_segment(id)
    await change_rules(state, "segment", {id: None})


def no_segment(id: str) -> Refusal:
    """Return the refusal for an id that no segment has."""
    return Refusal(404, f"there is no segment {id!r}", "no_such_segment", id=id)
