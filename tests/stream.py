"""Drives real workers and commands against one set of topics."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress
from urllib.request import urlopen

from streams.kafka.broker import connect
from streams.kafka.status import read_status
from streams.kafka.tail import tail
from streams.kafka.topics import create_topics
from streams.settings import load_settings
from streams.web.access import Access
from tests.support import ASHIATO, ashiato, encode, eventually, log_lines, write_events
from tests.web import Client


class Stream:
    def __init__(self, bootstrap, prefix, folder):
        self.folder = folder
        self.assignments = [
            f"kafka.bootstrap={bootstrap}",
            f"kafka.prefix={prefix}",
            "kafka.partitions=3",
            "metrics.port=0",
        ]
        self.workers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            self.kill(worker)

    def set(self, *assignments):
        self.assignments += assignments

    @property
    def settings(self):
        return load_settings(None, self.assignments)

    def options(self, *more):
        return [f"--set={assignment}" for assignment in [*self.assignments, *more]]

    def command(self, *arguments, **options):
        return ashiato(*arguments, *self.options(), **options)

    def start_worker(self, *assignments, env=None):
        return self.start("worker", *assignments, env=env)

    def start_web(self, *assignments, command="web"):
        """The process, with a `client` once it has a broker."""
        process = self.start(command, "web.port=0", *assignments)
        address = eventually(lambda: self.logged(process, "Listening"))[0]["address"]
        process.client = Client(address, Access(self.settings).tokens)
        eventually(lambda: self.logged(process, "Connected to the broker"))
        return process

    def start(self, name, *assignments, env=None):
        log = self.folder / f"{name}-{len(self.workers)}.log"
        with log.open("wb") as output:
            command = [*ASHIATO, name, *self.options(*assignments)]
            worker = subprocess.Popen(command, stderr=output, start_new_session=True, env=env)
        worker.log = log
        self.workers.append(worker)
        return worker

    def logged(self, worker, message):
        return log_lines(worker.log, message)

    def ready(self, worker):
        eventually(lambda: self.logged(worker, "Ready"))
        return worker

    def get(self, worker, path):
        with urlopen(self.logged(worker, "Starting")[-1]["metrics"] + path, timeout=30) as response:
            return response.read().decode()

    def metrics(self, worker):
        lines = self.get(worker, "/metrics").splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    def status(self):
        return self.use(lambda broker: read_status(broker, self.settings.day.timezone))

    def stop(self, worker):
        worker.terminate()
        assert worker.wait() == 0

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
