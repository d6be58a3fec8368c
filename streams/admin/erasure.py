"""Erases a user from the stream and from this machine, for the command and the API alike."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

from aiokafka.structs import RecordMetadata

from streams.admin import user_data
from streams.admin.dated_ahead import times_ahead
from streams.admin.local_data import erase_from, outcomes_in
from streams.admin.members import erase_from_ledgers, erase_member
from streams.admin.requests import closings, while_workers_run
from streams.errors import AshiatoError, NoWorkerError
from streams.installation.forgotten import Forgotten
from streams.installation.ledger import Ledger, Remembered
from streams.installation.settings import installed_settings
from streams.kafka.broker import Broker
from streams.kafka.configs import DAY_TOPICS, USER_TOPICS, segment_seconds
from streams.kafka.progress import committed_offsets, worker_versions
from streams.kafka.publisher import Outgoing, Publisher
from streams.kafka.topics import create_topics, read_config, require_topic
from streams.proxies.spool import erase_spooled
from streams.records.erased import ErasedUser
from streams.records.log import Forget, user_hash
from streams.records.record import Record
from streams.results.writer import Writer
from streams.settings import Settings
from streams.worker.folders import delete_idle_caches, workers_folder

# Kafka looks for expired segments every five minutes, unless it is told otherwise.
_SEGMENT_CHECK_SECONDS = 300
_DAY_MS = 86_400_000


class Erasure(Record, use_attribute_docstrings=True):
    """What was erased of a user, and until when the rest stays."""

    days: int
    """The number of days erased. None at all may mean a mistyped id."""
    outcomes: int = 0
    """The number of outcomes erased from this machine's databases. Others follow by themselves."""
    browse_until: datetime | None = None
    """When the last raw event has expired."""
    pages_until: datetime | None = None
    """When the last terms and outcomes have expired."""
    results_until: datetime | None = None
    """When compaction has taken the results behind their tombstones."""
    caches_erased: bool = True
    """Whether the workers' caches are erased. If not, each worker sees to it when it can."""


async def erase(
    settings: Settings,
    user_id: str,
    block: bool | None,
    connected: AbstractAsyncContextManager[Broker],
    files: Iterable[Path],
    writer: Writer | None = None,
    patience: float | None = None,
) -> Erasure:
    """Erase a user from the topics, the proxies' spool and these files. It is safe to repeat.

    `block` blocks or unblocks the user, and None changes neither. `patience` is the most seconds to
    wait for a worker. A file that this process has open is erased by its `writer`, and is not among
    the `files`.
    """
    days, erasure = set[str](), Erasure(days=0)
    outcomes = await asyncio.to_thread(outcomes_in, files := list(files), user_id)
    if writer:
        keys = await writer.write(lambda file: file.results.day_keys("user_id = ?", user_id))
        days |= {key.day for key in keys}
        outcomes += await writer.write(lambda database: database.outcomes.of(user_id))
    if settings.kafka.bootstrap:
        async with connected as broker:
            stream_days, erasure = await _erase_on_stream(
                broker, settings, user_id, block, patience
            )
        days |= stream_days
    await asyncio.to_thread(erase_spooled, settings.data_dir, user_id)
    if writer:
        await writer.forget(user_id)
        await asyncio.to_thread(erase_from_ledgers, settings, [writer.path], user_id)
    days |= await asyncio.to_thread(erase_from, settings, files, user_id, outcomes)
    return erasure.model_copy(update={"days": len(days), "outcomes": len(outcomes)})


async def _erase_on_stream(
    broker: Broker, given: Settings, user_id: str, block: bool | None, patience: float | None
) -> tuple[set[str], Erasure]:
    """Erase a user from the topics and the caches. Return the days erased, and the report."""
    # A user may be blocked before any topic exists. Otherwise, missing topics mean a wrong prefix.
    if not block:
        await require_topic(broker, "pages")
    settings = await installed_settings(broker, given)
    await create_topics(broker, settings)
    keys = {key for topic in DAY_TOPICS for key in await user_data.results(broker, topic, user_id)}
    days = {key.rpartition(b"/")[2].decode(errors="replace") for key in keys}
    days |= await user_data.buffered_days(broker, user_id)
    # 1. Tombstones, which need no worker. They come first, so none can hit a later day's result.
    for key, topic in product(keys, DAY_TOPICS):
        await broker.publish(topic, None, key)
    # 2. The marks and records that keep the user erased.
    written = await _record_erasure(broker, settings, user_id, block)
    await erase_member(broker, user_id)
    delete_idle_caches(workers_folder(settings))
    # 3. The partition's worker erases the current record. If it does not answer, that is done here.
    is_served = await _is_served(broker, written, patience)
    if not is_served:
        await erase_current(broker, written.partition, user_id)
    slack = timedelta(seconds=segment_seconds(settings) + _SEGMENT_CHECK_SECONDS)
    start = datetime.now(settings.day.timezone).replace(microsecond=0) + slack
    config = (await read_config(broker, "profiles")).effective
    lag_days = int(config.get("max.compaction.lag.ms", 2**62)) / _DAY_MS
    return days, Erasure(
        results_until=start + timedelta(min(lag_days, settings.retention_days)),
        days=len(days),
        browse_until=start + timedelta(settings.raw_retention_days),
        pages_until=start + timedelta(settings.retention_days),
        caches_erased=is_served,
    )


async def _record_erasure(
    broker: Broker, settings: Settings, user_id: str, block: bool | None
) -> RecordMetadata:
    """Write all that keeps the user's events from giving results. Return the last mark's place."""
    hashed_id, ledger = user_hash(user_id), Ledger.of(settings)
    partition = await broker.partition_of("pages", user_id.encode())
    committed, forgotten = await committed_offsets(broker), Forgotten(broker)
    # 1. The block. The ledger may know of one that the topics have lost.
    known = (await forgotten.refresh()).of(user_id)
    with suppress(AshiatoError, OSError):
        known = known.merged(ledger.read().deletions.of(user_id))
    block = known.is_blocked if block is None else block
    await forgotten.set_blocked(hashed_id, blocked=block)
    # 2. The mark. The partition's owner drops the pages, and any that turn up later.
    mark = Forget(user_hash=hashed_id, block=block, ahead=known.ahead)
    written = await broker.publish("pages", mark.encode(), partition=partition)
    # 3. The record that outlives the mark, and the whole of `pages`.
    erased = ErasedUser(written.timestamp / 1000, block).merged(known._replace(is_blocked=block))
    await forgotten.note_erasure(hashed_id, erased)
    # 4. Both again, if some of the erased events are dated after the mark.
    zone = settings.day.timezone
    if ahead := await times_ahead(broker, user_id, erased.until, committed, zone):
        erased = erased.merged(erased._replace(ahead=ahead))
        mark = Forget(user_hash=hashed_id, block=block, until=erased.until, ahead=erased.ahead)
        written = await broker.publish("pages", mark.encode(), partition=partition)
        await forgotten.note_erasure(hashed_id, erased)
    # 5. This machine's copy. It gets no origins, as only a worker hears of all later erasures.
    deletions = (await forgotten.refresh()).model_copy(update={"origins": frozenset()})
    ledger.add_if_possible(Remembered(deletions=deletions))
    return written


async def erase_current(broker: Broker, partition: int, user_id: str) -> None:
    """Delete the user's current record and taste in place of a worker that does not answer.

    Claiming the partition makes the broker refuse a worker that wakes up with an unpublished
    result. If a worker takes the claim back first, it has read the mark and deletes the record
    itself.
    """
    async with aclosing(await Publisher.claim(broker, partition)) as publisher:
        if any([await user_data.results(broker, topic, user_id) for topic in USER_TOPICS]):
            await publisher.publish([Outgoing(t, user_id.encode(), None) for t in USER_TOPICS])
            await publisher.until_visible()


async def _is_served(broker: Broker, mark: RecordMetadata, patience: float | None) -> bool:
    """Wait until a worker has acted on the mark, and say whether one has.

    Its cache is then clean. If no worker runs, this returns False at once.
    """

    async def served() -> None:
        async for _ in closings(broker, [mark]):
            pass

    if await worker_versions(broker):
        with suppress(NoWorkerError, TimeoutError):
            await asyncio.wait_for(while_workers_run(broker, served()), patience)
            return True
    return False
