"""Guards the published days against a `pages` topic that has been deleted and made anew.

The new log knows none of their pages, so one late event would be published as a whole day.
"""

import logging
from collections.abc import AsyncIterator, Collection

from streams.installation.forgotten import Forgotten
from streams.kafka.broker import Broker
from streams.logs import fields
from streams.records.installation import decode
from streams.records.kinds import DAY_INTERESTS, PROFILE
from streams.records.log import Lost
from streams.records.results import DayInterests, Profile

log = logging.getLogger(__name__)


async def mark_lost_days(broker: Broker, new_partitions: Collection[int]) -> None:
    """Tell these partitions of `pages` which events their users' published days hold."""
    deletions, days = await Forgotten(broker).refresh(), 0
    async for mark in _marks(broker):
        user = mark.user_id.encode()
        is_erased = mark.published_at <= deletions.of(mark.user_id).until
        if not is_erased and await broker.partition_of("pages", user) in new_partitions:
            await broker.publish("pages", mark.encode(), user)
            days += 1
    if days:
        log.error(
            "The pages of published days are lost. Those days stay as they are until "
            "`ashiato replay` has found their events again",
            extra=fields(days=days),
        )


async def _marks(broker: Broker) -> AsyncIterator[Lost]:
    """Yield a mark for each published day.

    A day without a profile is of a member without `research`. Its events are not known.
    """
    marked = set()
    for kind in (PROFILE, DAY_INTERESTS):
        spans = await broker.whole(kind.topic)
        last_offsets = {record.key: record.offset async for record in broker.records(spans)}
        async for record in broker.records(spans):
            is_last = record.value and last_offsets.get(record.key) == record.offset
            day = decode(kind.model, record) if is_last and record.key not in marked else None
            if isinstance(day, Profile | DayInterests):
                marked.add(record.key)
                yield _mark(day, record.timestamp / 1000)


def _mark(day: Profile | DayInterests, published_at: float) -> Lost:
    """Return the mark that lists a day's events."""
    ids = []
    if isinstance(day, Profile):
        ids = [page.event_id for cluster in day.clusters for page in cluster.pages]
        ids += [page.event_id for page in day.skipped]
    return Lost(user_id=day.user_id, day=day.day, event_ids=ids, published_at=published_at)
