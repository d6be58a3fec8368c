"""Publishes one page view with confluent-kafka: python producer.py BOOTSTRAP TOPIC USER URL < page

It needs no key and no particular partitioner, since the workers sort events by user themselves.
"""

import json
import sys
import time

from confluent_kafka import Producer

bootstrap, topic, user_id, url = sys.argv[1:]
event = {"user_id": user_id, "timestamp": time.time(), "url": url, "html": sys.stdin.read()}

errors = []
producer = Producer({"bootstrap.servers": bootstrap, "message.max.bytes": 17 * 2**20})
producer.produce(topic, json.dumps(event).encode(), on_delivery=lambda e, _: errors.append(e))
if producer.flush(30) or any(errors):
    sys.exit(f"the event was not delivered: {errors}")
