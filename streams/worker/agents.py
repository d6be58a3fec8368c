"""The Faust agents, `preprocess` and `window`.

Faust commits past a record that raises, and past one without an acknowledgement if a later one
has it. So the agents take raw bytes, acknowledge by hand and in order, and any surprise ends the
process, which then starts again from the last commit.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.auth import OAuthCredentials
from faust.types.auth import CredentialsT

from streams.kafka.broker import Broker, Topic
from streams.kafka.progress import SESSION_SECONDS, Worker
from streams.kafka.security import security_options
from streams.pool.page_jobs import BATCH_EVENTS
from streams.worker import faust_repairs
from streams.worker.flow import Flow
from streams.worker.guard import Guard
from streams.worker.intake import Intake, Received
from streams.worker.loss_watch import note_progress

# A gap in the offsets that lasts this long is checked for being empty.
_GAP_SECONDS = 1


class Agents:
    """The Faust application, which hands the records of `browse` and `pages` to a `Flow`."""

    def __init__(
        self, broker: Broker, folder: Path, worker: Worker, intake: Intake, flow: Flow, guard: Guard
    ) -> None:
        faust_repairs.require_c_extension()
        self._broker = broker
        self._intake = intake
        self._guard = guard
        self._app = _app(broker, folder, worker)
        self._add_agent("browse", "preprocess", flow.take_event)
        self._add_agent("pages", "window", flow.take_page)

    async def run(self, on_rebalanced: Callable[[], Awaitable[None]]) -> None:
        """Consume until `stop`. After a rebalance no record flows until the callback returns."""

        async def rebalanced(app: object, **_: object) -> None:
            await self._guard.run(on_rebalanced())

        self._app.on_rebalance_complete.connect(rebalanced)  # type: ignore[arg-type]
        faust_repairs.rewind_without_commits_too(self._app.consumer)
        faust_repairs.read_committed_only(self._app.consumer)
        faust_repairs.before_commits(self._app.consumer, self._note_progress)
        await self._app.start()
        await self._app.wait_until_stopped()
        if self._app.crash_reason:
            raise self._app.crash_reason

    async def stop(self) -> None:
        """Commit what has been acknowledged, and leave the group."""
        await self._app.stop()

    def assigned(self, topic: Topic) -> list[TopicPartition]:
        """Return the topic's partitions that the group has given to this worker."""
        partitions = sorted(TopicPartition(*tp) for tp in self._app.consumer.assignment())
        return [tp for tp in partitions if tp.topic == self._broker.name(topic)]

    async def pass_gaps(self, browse: list[TopicPartition]) -> None:
        """Keep committing past the offsets that hold no record, so that nobody waits for them."""
        consumer, awaited = self._app.consumer, faust_repairs.awaited_offsets
        while True:
            ends = await self._broker.end_offsets(browse)
            gaps = {tp: awaited(consumer, tp, end) for tp, end in ends.items()}
            await asyncio.sleep(_GAP_SECONDS)
            for tp, gap in gaps.items():
                is_stuck = gap and gap == awaited(consumer, tp, ends[tp])
                if is_stuck and not await self._broker.first_record(tp, gap.start, gap.stop):
                    await self._intake.losses.reach(tp, gap.stop, resume=gap.stop)
                    if gap == awaited(consumer, tp, ends[tp]):
                        faust_repairs.pass_over(consumer, tp, gap)

    async def _note_progress(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Note the offsets that Faust is about to commit, so that later losses can be told."""
        await self._guard.run(note_progress(self._broker, offsets))

    def _add_agent(
        self, topic: Topic, name: str, take: Callable[[Received], Awaitable[None]]
    ) -> None:
        """Declare an agent that gives each record of a topic to `take`, unacknowledged."""

        async def agent(stream: Any) -> None:
            async for event in stream.noack().events():
                message = event.message
                tp, value = TopicPartition(*message.tp), message.value or b""
                record = Received(tp, message.offset, value, message.timestamp, event.ack)
                await self._guard.run(take(record))

        source = self._app.topic(
            self._broker.name(topic), key_serializer="raw", value_serializer="raw"
        )
        self._app.agent(source, name=name, concurrency=1)(agent)


def _app(broker: Broker, folder: Path, worker: Worker) -> faust.App:
    """Return a Faust application that only consumes: it has no tables and creates no topics."""
    assert broker.settings.bootstrap is not None
    return faust.App(
        broker.group,
        broker=[f"kafka://{server}" for server in broker.settings.bootstrap.split(",")],
        broker_credentials=_credentials(security_options(broker.settings)),
        broker_client_id=worker.client_id,
        datadir=folder,
        web_enabled=False,  # It would listen on every interface, without a login.
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        stream_recovery_delay=0,
        consumer_auto_offset_reset="earliest",
        broker_commit_interval=0.5,
        broker_heartbeat_interval=2,
        broker_session_timeout=SESSION_SECONDS,
        broker_request_timeout=30,
        # Faust counts its buffers in records, and one record may be 16 MiB.
        stream_buffer_maxsize=64,
        broker_max_poll_records=BATCH_EVENTS,
    )


def _credentials(options: dict[str, Any]) -> CredentialsT | None:
    """Translate aiokafka's security options into Faust's credentials."""
    context = options["ssl_context"]
    if provider := options.get("sasl_oauth_token_provider"):
        return OAuthCredentials(oauth_cb=provider, ssl_context=context)
    if "sasl_mechanism" in options:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=options["sasl_mechanism"],
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
