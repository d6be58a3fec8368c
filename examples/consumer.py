"""Keeps each user's items as an ad server would: python consumer.py BOOTSTRAP TOPIC

TOPIC is ashiato.current. It prints the live items of all users whenever they change.
"""

import asyncio
import json
import sys
from datetime import UTC, datetime

from aiokafka import AIOKafkaConsumer


def is_ahead(moment):
    return moment is None or datetime.now(UTC) < datetime.fromisoformat(moment)


async def main(bootstrap, topic):
    # A key-value store would go here. This one is in memory, so it starts from the beginning.
    store, shown = {}, None
    options = {"auto_offset_reset": "earliest", "isolation_level": "read_committed"}
    async with AIOKafkaConsumer(topic, bootstrap_servers=bootstrap, **options) as consumer:
        while True:
            for messages in (await consumer.getmany(timeout_ms=1000)).values():
                for message in messages:
                    if message.value is None:  # A tombstone: the user was erased, or has expired.
                        store.pop(message.key, None)
                    else:  # The last record of a user replaces all before it.
                        store[message.key] = json.loads(message.value)
            # Time passes also while no worker runs.
            live = sorted(
                (record["user_id"], item["id"])
                for record in store.values()
                for item in record["items"]
                if is_ahead(record["expires_at"]) and is_ahead(item["end"])
            )
            if live != shown:
                print(json.dumps(shown := live), flush=True)


asyncio.run(main(*sys.argv[1:]))
