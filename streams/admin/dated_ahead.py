"""Finds a user's events and outcomes that had arrived before an erasure, but are dated after it.

If such an event is sent again, neither its arrival nor its date shows that it was erased. So the
erasure has to record its time.
"""

from contextlib import suppress
from zoneinfo import ZoneInfo

from streams.admin.user_data import log_entries
from streams.errors import RejectedError
from streams.kafka.broker import Broker, Offsets, Span
from streams.records.erased import TimeSpans
from streams.records.event import MAX_SECONDS_AHEAD, parse_event
from streams.records.log import Visit
from streams.records.outcome import parse_outcome


async def times_ahead(
    broker: Broker, user_id: str, erased_at: float, committed: Offsets, timezone: ZoneInfo
) -> TimeSpans:
    """Return the times of those events, each as a span of its own.

    `committed` is how far the workers had read before the erasure. Earlier events are looked for
    in `pages`, and only the later ones in the much larger `browse`.
    """
    events = [
        (entry.arrival, entry.read_at)
        async for entry in log_entries(broker, user_id)
        if isinstance(entry, Visit)
    ]
    partitions = await broker.partitions("browse")
    starts = await broker.offsets_since(partitions, erased_at - MAX_SECONDS_AHEAD)
    ends = await broker.end_offsets(partitions)
    unread = {tp: Span(max(starts[tp], committed.get(tp, 0)), ends[tp]) for tp in partitions}
    async for record in broker.records(unread):
        with suppress(RejectedError):
            event = parse_event(record.value or b"", timezone, record.timestamp / 1000)
            if event.user_id == user_id:
                events.append((record.timestamp / 1000, event.timestamp.timestamp()))
    partitions = await broker.partitions("outcomes")
    starts = await broker.offsets_since(partitions, erased_at - MAX_SECONDS_AHEAD)
    ends = await broker.end_offsets(partitions)
    async for record in broker.records({tp: Span(starts[tp], ends[tp]) for tp in partitions}):
        with suppress(RejectedError):
            outcome = parse_outcome(record.value or b"", timezone, record.timestamp / 1000)
            if outcome.user_id == user_id:
                events.append((outcome.arrival, outcome.time))
    return tuple((dated, dated) for arrival, dated in events if arrival <= erased_at < dated)
