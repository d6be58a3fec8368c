"""The Faust agents, `preprocess` and `window`. No other module imports Faust.

Faust commits past a record that raises, and past one without an acknowledgement if a later one
has it. So the agents take raw bytes, acknowledge by hand and in order, and any surprise ends the
process, which then starts again from the last commit.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeAlias

import faust
from aiokafka import TopicPartition
from faust.types import TP, EventT, Message

from streams.errors import AshiatoError, RejectedError
from streams.kafka.broker import Broker, Topic
from streams.kafka.closer import Closer
from streams.kafka.partitions import Partitions
from streams.pool import Pool
from streams.recipe import Recipe
from streams.records.results import Failure
from streams.stages.preprocess import PAGE_CPU_SECONDS, blaming_the_page, preprocess

log = logging.getLogger(__name__)

Event: TypeAlias = "EventT[Any]"


class Agents:
    def __init__(self, recipe: Recipe, broker: Broker, pool: Pool, folder: Path) -> None:
        if vars(faust.streams)["_CStreamIterator"] is None:
            raise AshiatoError(
                "Faust lacks its C extension, and would lose events in a rebalance: "
                "unset NO_CYTHON, or install faust-streaming from a wheel"
            )
        self._broker = broker
        self._pool = pool
        self._partitions = Partitions(broker, folder)
        self._closer = Closer(recipe, broker, pool, self._partitions)
        self._closing: asyncio.Task[None] | None = None
        self._in_flight: asyncio.Queue[tuple[Event, asyncio.Task[None]]]
        self._in_flight = asyncio.Queue(pool.capacity)
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        self._app = _app(broker, folder)
        self._add_agent("browse", "preprocess", self._preprocess)
        self._add_agent("pages", "window", self._window)
        self._app.on_partitions_assigned.connect(self._on_assigned)  # type: ignore[arg-type]

    async def run(self, stop: asyncio.Event) -> None:
        """Work until `stop` is set, then drain. On any failure, raise it without draining."""
        watched = [
            asyncio.create_task(self._guard(self._acknowledge())),
            asyncio.create_task(self._guard(self._run_app())),
        ]
        stopping: asyncio.Future[Any] = asyncio.create_task(stop.wait())
        await asyncio.wait([stopping, self._failure], return_when=asyncio.FIRST_COMPLETED)
        if self._failure.done():
            self._failure.result()
        await self._stop_closing()
        await self._app.stop()
        for task in watched:
            task.cancel()

    async def _preprocess(self, event: Event) -> None:
        await self._in_flight.put((event, asyncio.create_task(self._forward(event.message))))

    async def _forward(self, message: Message) -> None:
        """Keyed by user from here on, so a producer may use any key or partitioner."""
        job = self._pool.submit(
            PAGE_CPU_SECONDS, preprocess, message.value or b"", message.timestamp
        )
        try:
            with blaming_the_page():
                visit = await asyncio.wrap_future(job)
        except RejectedError as rejection:
            failure = Failure(
                reason=rejection.reason,
                detail=rejection.detail,
                topic=message.topic,
                partition=message.partition,
                offset=message.offset,
            )
            await self._broker.publish("failed", failure.encode())
            log.warning("Rejected %s", failure)
        else:
            await self._broker.publish("pages", visit.encode(), visit.user_id.encode())

    async def _acknowledge(self) -> None:
        while True:
            event, forwarding = await self._in_flight.get()
            await forwarding
            event.ack()

    async def _window(self, event: Event) -> None:
        message = event.message
        tp = TopicPartition(message.topic, message.partition)
        self._partitions.offer(tp, message.value, message.offset, round(message.timestamp * 1000))
        event.ack()

    async def _on_assigned(self, app: object, assigned: set[TP], **_: object) -> None:
        await self._stop_closing()
        pages = [TopicPartition(*tp) for tp in assigned if tp.topic == self._broker.name("pages")]
        self._closing = asyncio.create_task(self._guard(self._own(sorted(pages))))

    async def _own(self, pages: list[TopicPartition]) -> None:
        await self._partitions.own(pages)
        log.info("Ready, with %d partitions of %s", len(pages), self._broker.name("pages"))
        await self._closer.run()

    async def _stop_closing(self) -> None:
        if self._closing:
            self._closing.cancel()
            await asyncio.wait([self._closing])
        await self._closer.finish()

    async def _run_app(self) -> None:
        await self._app.start()
        await self._app.wait_until_stopped()
        if self._app.crash_reason:
            raise self._app.crash_reason

    async def _guard(self, work: Awaitable[None]) -> None:
        """Report a failure, and then hang: Faust would carry on with the next record."""
        try:
            await work
        except Exception as error:
            if not self._failure.done():
                self._failure.set_exception(error)
            await asyncio.Event().wait()

    def _add_agent(self, topic: Topic, name: str, take: Callable[[Event], Awaitable[None]]) -> None:
        async def agent(stream: Any) -> None:
            async for event in stream.noack().events():
                await self._guard(take(event))

        source = self._app.topic(
            self._broker.name(topic), key_serializer="raw", value_serializer="raw"
        )
        self._app.agent(source, name=name, concurrency=1)(agent)


def _app(broker: Broker, folder: Path) -> faust.App:
    assert broker.settings.bootstrap is not None
    return faust.App(
        broker.group,
        broker=[f"kafka://{server}" for server in broker.settings.bootstrap.split(",")],
        datadir=folder,
        web_enabled=False,  # It would listen on every interface, without a login.
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        stream_recovery_delay=0,
        consumer_auto_offset_reset="earliest",
        broker_commit_interval=0.5,
        broker_heartbeat_interval=2,
        broker_session_timeout=10,
        broker_request_timeout=30,
        # Faust counts its buffers in records, and one record may be 16 MiB.
        stream_buffer_maxsize=64,
        broker_max_poll_records=16,
    )
