"""Puts back what release 0.1 stored, as if it had stopped a moment ago. See make.py."""

import asyncio
import json
import re
import sqlite3
import tarfile
import time
from contextlib import closing
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

PREFIX = "old."
_CLOCKS = {
    "profiles": ["stored_at"],
    "recommendations": ["stored_at"],
    "positions": ["time"],
    "moments": ["time"],
    "days": ["first_arrival", "changed_at"],
    "forgotten": ["until"],
    "position": ["time"],
}
_ARRIVAL = re.compile(r'(?<=arrival":)\d+')


def unpack(folder):
    """Returns the topics. Only the times of arrival change, so that nothing has expired."""
    with tarfile.open(Path(__file__).with_name("stored.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    dump = json.loads((folder / "topics.json").read_bytes())
    (folder / "topics.json").unlink()
    shift = int(time.time()) - dump["made_at"]
    for path in folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as connection, connection:
            for (table,) in connection.execute("select name from sqlite_schema").fetchall():
                for column in _CLOCKS.get(table, ()):
                    later = f"round(({column} + {shift}) * 1000) / 1000"
                    connection.execute(f"update {table} set {column} = {later}")
    for record in (record for topic in dump["topics"].values() for record in topic["records"]):
        record[2] += shift * 1000
        record[4] = record[4] and _ARRIVAL.sub(lambda at: str(int(at[0]) + shift), record[4])
    return dump["topics"]


async def restore(bootstrap, topics):
    """With their configuration, offsets and times, and what the workers had committed."""
    admin = AIOKafkaAdminClient(bootstrap_servers=bootstrap)
    await admin.start()
    try:
        await admin.create_topics(
            [NewTopic(PREFIX + name, len(topic["committed"]), 1) for name, topic in topics.items()]
        )
        await asyncio.gather(*(_fill(bootstrap, PREFIX + name, topics[name]) for name in topics))
        # Only now, as the broker would have stamped the records anew.
        for name, topic in topics.items():
            resource = ConfigResource(ConfigResourceType.TOPIC, PREFIX + name, topic["config"])
            (response,) = await admin.alter_configs([resource])
            assert not response.resources[0][0]
    finally:
        await admin.close()
    committed = {
        TopicPartition(PREFIX + name, partition): offset
        for name, topic in topics.items()
        for partition, offset in enumerate(topic["committed"])
        if offset is not None
    }
    async with AIOKafkaConsumer(
        bootstrap_servers=bootstrap, group_id=f"{PREFIX}workers", enable_auto_commit=False
    ) as consumer:
        consumer.assign(list(committed))
        await consumer.commit(committed)


async def _fill(bootstrap, name, topic):
    async with AIOKafkaProducer(bootstrap_servers=bootstrap, enable_idempotence=True) as producer:
        for partition, offset, at, *texts in topic["records"]:
            key, value = (text and text.encode() for text in texts)
            written = await producer.send_and_wait(name, value, key, partition, at)
            assert written.offset == offset
