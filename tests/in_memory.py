"""A log and a pool in this process, for tests that choose the order in which things happen."""

import asyncio
import time
from collections import defaultdict
from concurrent.futures import Future
from types import SimpleNamespace

from aiokafka import TopicPartition

from streams.kafka.broker import Broker, Span


class MemoryBroker:
    """Each topic has one partition."""

    group = "workers"
    batches = Broker.batches
    publish_all = Broker.publish_all

    def __init__(self):
        self.logs = defaultdict(list)
        self.admin = self
        self.holder = None

    def name(self, topic):
        return topic

    async def list_consumer_group_offsets(self, group):
        return {}

    async def has_topic(self, topic):
        return True

    async def partitions(self, topic):
        return [TopicPartition(topic, 0)]

    async def partition_count(self, topic):
        return 1

    async def partition_of(self, topic, key):
        return 0

    async def start_offsets(self, partitions):
        return dict.fromkeys(partitions, 0)

    async def end_offsets(self, partitions):
        return {tp: len(self.logs[tp.topic]) for tp in partitions}

    async def publish(self, topic, value, key=None, partition=0):
        place = {"topic": topic, "partition": 0, "offset": len(self.logs[topic])}
        record = SimpleNamespace(**place, key=key, value=value, timestamp=time.time() * 1000)
        self.logs[topic].append(record)
        return record

    async def queue(self, *record):
        return asyncio.create_task(self.publish(*record))

    async def has_record(self, tp, offset, at):
        return any(each.timestamp / 1000 == at for each in self.logs[tp.topic][offset : offset + 1])

    async def whole(self, topic, partition=None):
        return {TopicPartition(topic, 0): Span(0, len(self.logs[topic]))}

    async def records(self, spans):
        for tp, (start, end) in spans.items():
            for record in self.logs[tp.topic][start:end]:
                yield record

    def values(self, topic):
        return [record.value for record in self.logs[topic]]


class MemoryPublisher:
    """As with Kafka, a claim ends the one before it."""

    def __init__(self, broker):
        self.is_lost = False
        self._broker = broker
        self._ends = {}
        broker.holder = self

    @classmethod
    async def claim(cls, broker, partition):
        return cls(broker)

    async def publish(self, records):
        self.is_lost = self._broker.holder is not self
        for topic, key, value in [] if self.is_lost else records:
            self._ends[topic] = (await self._broker.publish(topic, value, key)).offset + 1
        return not self.is_lost

    def end_of(self, tp):
        return self._ends.get(tp.topic, 0)

    async def until_visible(self):
        pass

    async def aclose(self):
        pass


class InlinePool:
    """While `is_held`, a job is done but its result is kept back until `release`."""

    capacity, long_jobs = 4, 1

    def __init__(self, pipeline):
        self.pipeline = pipeline
        self.jobs, self.held, self.is_held, self.error = [], [], False, None

    def submit(self, job, *arguments):
        future = Future()
        future.set_running_or_notify_cancel()
        self.jobs.append(job.__name__)
        if self.error:
            future.set_exception(self.error)
        else:
            self.held.append((future, job(self.pipeline, *arguments)))
        if not self.is_held:
            self.release()
        return future

    submit_long = submit

    def release(self):
        self.is_held = False
        while self.held:
            future, result = self.held.pop(0)
            future.set_result(result)


async def until(look):
    """The deadline only keeps a broken test from hanging."""
    async with asyncio.timeout(60):
        while not (found := look()):
            await asyncio.sleep(0.005)
    return found
