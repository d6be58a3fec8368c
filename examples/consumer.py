"""Prints the live items of all users as they change: python consumer.py BOOTSTRAP TOPIC"""

import json
import sys
from datetime import UTC, datetime

from confluent_kafka import Consumer

bootstrap, topic = sys.argv[1:]
# What it keeps is in memory, so it commits nothing and starts from the beginning each time.
options = {"group.id": "ads", "enable.auto.commit": False, "auto.offset.reset": "earliest"}
consumer = Consumer({"bootstrap.servers": bootstrap, **options})
consumer.subscribe([topic])
days, shown = {}, None


def has_passed(moment, otherwise):
    return datetime.fromisoformat(moment) <= datetime.now(UTC) if moment else otherwise


while True:
    for message in consumer.consume(500, timeout=1):
        if message.error():
            print(message.error(), file=sys.stderr)
        elif message.value() is None:  # A tombstone: the day was erased.
            days.pop(message.key(), None)
        else:  # The last record of a key replaces all before it.
            days[message.key()] = json.loads(message.value())
    days = {key: day for key, day in days.items() if not has_passed(day["expires_at"], False)}
    live = {
        (day["user_id"], item["id"])
        for day in days.values()
        for item in day["items"]
        if has_passed(item["start"], True) and not has_passed(item["end"], False)
    }
    if live != shown:
        print(json.dumps(sorted(shown := live)), flush=True)
