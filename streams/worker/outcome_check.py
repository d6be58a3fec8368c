"""Names the bad records of the topic `outcomes` in `failed`.

Every web service reads that topic for itself, and passes over such records in silence. One worker
names them for all, and notes on the topic `progress` how far it has come.
"""

import asyncio

from aiokafka import ConsumerRecord

from streams.errors import RejectedError
from streams.kafka.broker import Broker, Span
from streams.kafka.table import Table
from streams.records.installation import Progress, decode
from streams.records.outcome import parse_outcome
from streams.records.results import Failure
from streams.settings import Settings

# The pause between two looks at the topic
_PAUSE_SECONDS = 2
# A round reads at most this many records of a partition, before it notes its progress.
_ROUND_RECORDS = 20_000
_KEY = b"outcomes/%d"


async def keep_checking_outcomes(broker: Broker, settings: Settings) -> None:
    """Check each new record, until cancelled. After a takeover, a few may be named twice."""
    await (noted := Table(broker, "progress")).refresh()
    checked = {key: decode(Progress, record) for key, record in noted.records.items()}
    while True:
        ends = await broker.end_offsets(await broker.partitions("outcomes"))
        is_behind = False
        for tp, end in ends.items():
            progress = checked.get(key := _KEY % tp.partition)
            # A note past the end is of a topic that was deleted.
            start = progress.offset if progress and progress.offset <= end else 0
            if start < end:
                start = max(start, (await broker.start_offsets([tp]))[tp])
                stop = min(end, start + _ROUND_RECORDS)
                async for record in broker.records({tp: Span(start, stop)}):
                    if failure := _failure(record, settings):
                        await broker.publish("failed", failure.encode())
                checked[key] = progress = Progress(offset=stop)
                await broker.publish("progress", progress.encode(), key, partition=0)
                is_behind |= stop < end
        await asyncio.sleep(0 if is_behind else _PAUSE_SECONDS)


def _failure(record: ConsumerRecord, settings: Settings) -> Failure | None:
    try:
        parse_outcome(record.value or b"", settings.day.timezone, record.timestamp / 1000)
    except RejectedError as error:
        place = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
        return Failure(reason=error.reason, detail=error.detail, **place)
    return None
