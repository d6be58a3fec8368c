"""Tells whether a topic would take a record. In a transaction, a refusal would undo all others."""

import cramjam

from streams.kafka.broker import Broker, Topic
from streams.kafka.configs import LEAST_RECORD_BYTES
from streams.kafka.topics import read_config

# A record this large has a batch of its own, whose header counts too.
_ROOM = 0.95


async def fits(broker: Broker, topic: Topic, value: bytes | None) -> bool:
    if value is None or len(value) < LEAST_RECORD_BYTES * _ROOM:
        return True
    limit = int((await read_config(broker, topic)).effective["max.message.bytes"]) * _ROOM
    return len(value) < limit or len(cramjam.zstd.compress(value, level=3)) < limit
