"""The connection to Kafka that commands and workers share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple, get_args

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.partitioner import DefaultPartitioner
from aiokafka.structs import RecordMetadata

from streams.errors import AshiatoError, BrokerError, RejectedError
from streams.kafka.gathering import gathered
from streams.kafka.readers import Readers
from streams.kafka.security import login_failure, security_options
from streams.records.kinds import ResultTopic
from streams.settings import KafkaSettings

TableTopic = Literal["settings", "catalog", "rules", "members", "blocked", "erased", "progress"]
Topic = Literal["browse", "outcomes", "pages", ResultTopic, "failed", TableTopic]
TOPICS: tuple[Topic, ...] = get_args(Topic)
Offsets = dict[TopicPartition, int]
# No larger record is sent. The compacted topics are asked to take records of this size.
MAX_RECORD_BYTES = 64 * 2**20
_FORBIDDEN = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)
# A client that is being stopped is waited for this long.
_STOP_SECONDS = 2
# A producer's batch stays well below 1 MB, which is all that a topic is sure to take.
_BATCH_BYTES = 2**19
# `publish_all` waits for the broker's answers after so many records, which bounds its memory.
_MAX_UNACKNOWLEDGED = 5000
# A request without an answer after this long counts as failed.
_REQUEST_TIMEOUT_MS = 20_000
# A read leaves one fetch waiting at the broker, which holds up that consumer's next read.
_POOLED_FETCH_WAIT_MS = 20
# A new topic has five seconds in all to become known to every broker.
_NEW_TOPIC_ATTEMPTS = 50
_NEW_TOPIC_PAUSE_SECONDS = 0.1


class Span(NamedTuple):
    """The offsets from `start` up to, but without, `end`. With no `end`, it goes on for ever."""

    start: int
    end: int | None = None


Spans = Mapping[TopicPartition, Span]


@dataclass(frozen=True)
class Broker:
    """The clients of one Kafka cluster. Its methods take topics' names without the prefix."""

    settings: KafkaSettings
    admin: AIOKafkaAdminClient
    producer: AIOKafkaProducer
    _offsets: AIOKafkaConsumer
    _readers: Readers
    _counts: dict[Topic, int] = field(default_factory=dict)

    @property
    def group(self) -> str:
        """The consumer group of the workers."""
        return f"{self.settings.prefix}workers"

    def name(self, topic: Topic) -> str:
        """Return the topic's name in Kafka, which begins with `kafka.prefix`."""
        return self.settings.prefix + topic

    async def has_topic(self, topic: Topic) -> bool:
        return self.name(topic) in await self.admin.list_topics()

    async def partitions(self, topic: Topic) -> list[TopicPartition]:
        return sorted(await self.replicas(topic))

    async def replicas(self, topic: Topic) -> dict[TopicPartition, int]:
        """Return the number of replicas of each of the topic's partitions."""
        name = self.name(topic)
        async for _ in until_all_know():
            (description,) = await self.admin.describe_topics([name])
            if (code := description["error_code"]) != errors.UnknownTopicOrPartitionError.errno:
                break
        if code:
            raise errors.for_code(code)(name)
        partitions = description["partitions"]
        return {
            TopicPartition(name, each["partition"]): len(each["replicas"]) for each in partitions
        }

    async def end_offsets(self, partitions: Iterable[TopicPartition]) -> Offsets:
        """Return where each partition ends, or where its first open transaction begins."""
        partitions = list(partitions)
        return dict(await self._offsets.end_offsets(partitions)) if partitions else {}

    async def start_offsets(self, partitions: Iterable[TopicPartition]) -> Offsets:
        partitions = list(partitions)
        return dict(await self._offsets.beginning_offsets(partitions)) if partitions else {}

    async def offsets_since(self, partitions: Iterable[TopicPartition], time: float) -> Offsets:
        """Return each partition's first offset from `time` on, or its end if it has none."""
        ends = await self.end_offsets(partitions)
        times = dict.fromkeys(ends, max(0, round(time * 1000)))
        firsts = await self._offsets.offsets_for_times(times) if ends else {}
        return {
            tp: min(end, firsts[tp].offset if firsts.get(tp) else end) for tp, end in ends.items()
        }

    async def whole(self, topic: Topic, partition: int | None = None) -> Spans:
        """Return the spans that cover the topic, or one partition, up to its present end."""
        ends = await self.end_offsets(await self.partitions(topic))
        return {tp: Span(0, end) for tp, end in ends.items() if partition in (None, tp.partition)}

    async def partition_count(self, topic: Topic) -> int:
        """Return the topic's number of partitions, as this client first saw it.

        So partitions that are added later never move a key while the client runs.
        """
        if topic not in self._counts:
            self._counts[topic] = len(await self.partitions(topic))
        return self._counts[topic]

    async def partition_of(self, topic: Topic, key: bytes) -> int:
        """Return the partition to which Kafka's default partitioner assigns the key."""
        return int(DefaultPartitioner()(key, range(await self.partition_count(topic)), []))

    async def queue(
        self,
        topic: Topic,
        value: bytes | None,
        key: bytes | None = None,
        partition: int | None = None,
    ) -> Awaitable[RecordMetadata]:
        """Queue a record, and return what to await until the broker has it.

        The records of one partition are written in the order in which they were queued.
        """
        if key is not None and partition is None:
            partition = await self.partition_of(topic, key)
        written: Awaitable[RecordMetadata]
        written = await self.producer.send(self.name(topic), value, key, partition)
        return written

    async def queue_event(self, raw: bytes) -> "asyncio.Future[RejectedError | None]":
        """Queue an event for `browse`, and return a future for the broker's answer.

        That is None once it is written, or a rejection if the broker takes nothing so large.
        """

        async def answer(written: Awaitable[object]) -> RejectedError | None:
            try:
                await written
            except errors.MessageSizeTooLargeError:
                return RejectedError("too_large", "the event is larger than the broker allows")
            return None

        return asyncio.ensure_future(answer(await self.queue("browse", raw)))

    async def publish(
        self,
        topic: Topic,
        value: bytes | None,
        key: bytes | None = None,
        partition: int | None = None,
    ) -> RecordMetadata:
        """Write a record, and return once the broker has it."""
        return await (await self.queue(topic, value, key, partition))

    async def publish_all(
        self,
        topic: Topic,
        records: Iterable[tuple[bytes | None, bytes | None]],
        partition: int | None = None,
    ) -> int:
        """Write pairs of key and value in order, and count them once the broker has them all."""
        count, rest = 0, iter(records)
        while written := [
            await self.queue(topic, value, key, partition)
            for key, value in islice(rest, _MAX_UNACKNOWLEDGED)
        ]:
            count += len(await asyncio.gather(*written))
        return count

    async def batches(self, spans: Spans, size: int) -> AsyncIterator[list[ConsumerRecord]]:
        """Yield the records that remain in `spans`, in lists of at most `size`."""
        take = self.records(spans).__anext__
        while batch := await gathered(take, size):
            yield batch

    async def records(self, spans: Spans) -> AsyncIterator[ConsumerRecord]:
        """Yield the records that remain in `spans`. To stop before their end, use `read`."""
        if spans:
            async with self.read(spans) as records:
                async for record in records:
                    yield record

    @asynccontextmanager
    async def read(self, spans: Spans) -> AsyncIterator[AsyncIterator[ConsumerRecord]]:
        """Give an iterator over the records that remain in `spans`, outside any consumer group."""
        is_endless = any(span.end is None for span in spans.values())
        async with _consumer(self.settings) if is_endless else self._readers.borrow() as consumer:
            yield self._fetch(consumer, spans)

    async def first_record(self, tp: TopicPartition, start: int, end: int) -> ConsumerRecord | None:
        """Return the partition's first record from offset `start` on, if it lies before `end`."""
        span = Span(start, min(end, (await self.end_offsets([tp]))[tp]))
        async with self.read({tp: span}) as records:
            return await anext(records, None)

    async def has_record(self, tp: TopicPartition, offset: int, time: float) -> bool:
        """Say whether the partition has a record of this time at this offset.

        It has none if the position is from another broker, or from a topic since made anew.
        """
        record = await self.first_record(tp, offset, offset + 1)
        return record is not None and record.timestamp / 1000 == time

    async def _fetch(
        self, consumer: AIOKafkaConsumer, spans: Spans
    ) -> AsyncIterator[ConsumerRecord]:
        ends = {tp: float("inf") if end is None else end for tp, (_, end) in spans.items()}
        unread = {tp for tp, span in spans.items() if span.start < ends[tp]}
        consumer.assign(list(unread))
        for tp in unread:
            consumer.seek(tp, spans[tp].start)
        while unread:
            batches = await consumer.getmany(*unread, timeout_ms=250, max_records=200)
            for tp, records in batches.items():
                for record in records:
                    if record.offset < ends[tp]:
                        yield record
            if not batches:
                await self.end_offsets(unread)  # Unlike a fetch, this raises if the broker is gone.
            # Go by position: compaction, expiry and transactions leave offsets without records.
            unread = {tp for tp in unread if await consumer.position(tp) < ends[tp]}


@asynccontextmanager
async def connect(settings: KafkaSettings) -> AsyncIterator[Broker]:
    """Connect to Kafka for the length of the block.

    Kafka's errors leave the block as BrokerError, or as AshiatoError if access is refused.
    """
    try:
        async with AsyncExitStack() as stack:
            admin = AIOKafkaAdminClient(**_options(settings))
            stack.push_async_callback(_stop, admin.close)
            await admin.start()
            producer = await start_producer(settings, stack)
            offsets = await stack.enter_async_context(_consumer(settings))
            readers = Readers(lambda: _consumer(settings, fetch_max_wait_ms=_POOLED_FETCH_WAIT_MS))
            stack.push_async_callback(readers.close)
            yield Broker(settings, admin, producer, offsets, readers)
    except _FORBIDDEN as error:
        raise AshiatoError(
            f"Kafka refuses access ({error}): docs/kafka.md lists the rights that each role needs"
        ) from error
    except (errors.KafkaError, TimeoutError) as error:
        raise BrokerError(_explain_failure(settings, error)) from error


def _explain_failure(settings: KafkaSettings, error: errors.KafkaError | TimeoutError) -> str:
    """Say in one line what lies behind a client's error."""
    if cause := login_failure(settings):
        return f"cannot log in to Kafka at {settings.bootstrap}: {cause}"
    if isinstance(error, errors.KafkaConnectionError | TimeoutError):
        return (
            f"no Kafka broker answers at {settings.bootstrap}: "
            "start one (`ashiato kafka`), or check kafka.bootstrap and the TLS and SASL settings"
        )
    return f"Kafka at {settings.bootstrap} failed: {error}"


async def until_all_know() -> AsyncIterator[int]:
    """Yield once for each attempt at a request about a topic, with pauses between.

    Any broker may answer the request, and one may not yet know of a new topic.
    """
    for number in range(_NEW_TOPIC_ATTEMPTS):
        yield number
        await asyncio.sleep(_NEW_TOPIC_PAUSE_SECONDS)


async def start_producer(
    settings: KafkaSettings, life: AsyncExitStack, **options: object
) -> AIOKafkaProducer:
    """Start a producer that waits for all replicas in sync, and is stopped when `life` ends."""
    producer = AIOKafkaProducer(
        **_options(settings),
        **options,
        acks="all",
        max_request_size=MAX_RECORD_BYTES,
        max_batch_size=_BATCH_BYTES,
        compression_type="zstd",  # aiokafka's lz4 is at a level that is far slower.
    )
    life.push_async_callback(_stop, producer.stop)
    await producer.start()
    return producer


async def _stop(stop: Callable[[], Coroutine[None, None, None]]) -> None:
    """Stop a client, but wait only a short time for that.

    It runs in a task of its own, since a closing client swallows its caller's cancellation. Without
    a broker, a producer would try for ever. Giving up is safe, as nobody was told that its
    remaining records were written.
    """
    await asyncio.wait([asyncio.create_task(stop())], timeout=_STOP_SECONDS)


@asynccontextmanager
async def _consumer(settings: KafkaSettings, **options: object) -> AsyncIterator[AIOKafkaConsumer]:
    """Yield a consumer that belongs to no group, and reads only committed records."""
    consumer = AIOKafkaConsumer(
        **_options(settings),
        **options,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
    )
    try:
        await consumer.start()
        yield consumer
    finally:
        await asyncio.sleep(0)  # `stop` raises CancelledError if its tasks have not begun to run.
        await _stop(consumer.stop)


def require_bootstrap(settings: KafkaSettings) -> str:
    if settings.bootstrap is None:
        raise AshiatoError(
            "no broker is set: add --set kafka.bootstrap=HOST:PORT (`ashiato kafka` starts one)"
        )
    return settings.bootstrap


def _options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap_servers": require_bootstrap(settings).split(","),
        "client_id": "ashiato",
        "request_timeout_ms": _REQUEST_TIMEOUT_MS,
        **security_options(settings),
    }
