"""Drives real workers and commands against one set of topics."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress

from streams.kafka.broker import connect
from streams.kafka.tail import tail
from streams.kafka.topics import create_topics
from streams.settings import load_settings
from tests.support import ASHIATO, ashiato, encode, eventually, write_events


class Stream:
    def __init__(self, bootstrap, prefix, folder):
        self.folder = folder
        self.assignments = [
            f"kafka.bootstrap={bootstrap}",
            f"kafka.prefix={prefix}",
            "kafka.partitions=3",
        ]
        self.workers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            self.kill(worker)
            print(worker.log.read_text())

    def set(self, *assignments):
        self.assignments += assignments

    @property
    def settings(self):
        return load_settings(None, self.assignments)

    def options(self, *more):
        return [f"--set={assignment}" for assignment in [*self.assignments, *more]]

    def command(self, *arguments, **options):
        return ashiato(*arguments, *self.options(), **options)

    def start_worker(self, *assignments):
        log = self.folder / f"worker-{len(self.workers)}.log"
        with log.open("wb") as output:
            command = [*ASHIATO, "worker", *self.options(*assignments)]
            worker = subprocess.Popen(command, stderr=output, start_new_session=True)
        worker.log = log
        self.workers.append(worker)
        return worker

    def kill(self, worker):
        if worker.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()

    def use(self, work):
        """The result of `await work(broker)`."""

        async def connected():
            async with connect(self.settings.kafka) as broker:
                await create_topics(broker, self.settings)
                return await work(broker)

        return asyncio.run(connected())

    def produce(self, values, topic="browse"):
        """As a proxy would: unchecked, and without a key."""

        async def work(broker):
            name = broker.name(topic)
            sent = [await broker.producer.send(name, encode(value)) for value in values]
            return await asyncio.gather(*sent)

        return self.use(work)

    def messages(self, topic):
        async def work(broker):
            return [message async for message in tail(broker, topic)]

        return self.use(work)

    def last(self, topic):
        """What a consumer ends up with: the last value of each key."""
        return sorted(filter(None, dict(self.messages(topic)).values()))

    def run(self, events, emit="profiles"):
        path = write_events(self.folder / "for-run.jsonl", events)
        return sorted(self.command("run", path, "--json", "--emit", emit).stdout.splitlines())

    def settles_on(self, events):
        expected = self.run(events)
        eventually(lambda: self.last("profiles") == expected)
