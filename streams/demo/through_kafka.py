"""The sample through the agents, on a broker that lives as long as the demo."""

import asyncio
import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.admin.close import close_days
from streams.admin.send import send
from streams.errors import Reject
from streams.files.lines import Line
from streams.kafka.broker import Broker, Topic, connect
from streams.kafka.local.broker import local_broker
from streams.kafka.tail import tail
from streams.kafka.topics import create_topics
from streams.records.results import DayResult, Profile, Recommendation
from streams.settings import KafkaSettings, MetricsSettings, Settings
from streams.worker.supervisor import worker_process

log = logging.getLogger(__name__)


def through_kafka(given: Settings, lines: Iterable[Line], reject: Reject) -> list[DayResult]:
    log.info("Starting Apache Kafka")
    with TemporaryDirectory() as folder, local_broker(Path(folder, "kafka")) as kafka:
        own = {
            "data_dir": Path(folder),
            "kafka": KafkaSettings(bootstrap=kafka.bootstrap),
            "metrics": MetricsSettings(port=0),
        }
        settings = given.model_copy(update=own)
        log.info("Starting a worker on %s", kafka.bootstrap)
        with worker_process(settings, logging.WARNING):
            return asyncio.run(_drive(settings, lines, reject))


async def _drive(settings: Settings, lines: Iterable[Line], reject: Reject) -> list[DayResult]:
    async with connect(settings.kafka) as broker:
        await create_topics(broker, settings)
        log.info("Sent %d events; closing their days", await send(broker, settings, lines, reject))
        await close_days(broker, None)
        profiles = await _last_values(broker, "profiles")
        recommendations = await _last_values(broker, "recommendations")
    return [
        DayResult(
            Profile.model_validate_json(profiles[key]),
            Recommendation.model_validate_json(recommendations[key]),
        )
        for key in sorted(profiles)
    ]


async def _last_values(broker: Broker, topic: Topic) -> dict[bytes, bytes]:
    return {key: value async for key, value in tail(broker, topic) if key and value}
