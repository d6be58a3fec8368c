"""Look-ups in one web service that follows `current`: python -m benchmarks.serving [RECORDS]"""

import asyncio
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from benchmarks.made_up import japanese_events
from clustering.batches import batched
from streams.demo.sample import CATALOG
from streams.kafka.local.broker import local_broker
from tests.stream import Stream
from tests.support import encode, eventually, yesterday

FEW, CALLS, POSTS, POST_BYTES = 10_000, 5000, 8, 29 * 2**20


class Caller:
    """An ad server, with one connection."""

    def __init__(self, service):
        self.process, self.rng = psutil.Process(service.pid), random.Random(0)
        self.connection = HTTPConnection(urlsplit(service.client.url).netloc)
        self.headers = {"Authorization": f"Bearer {service.client.tokens['ads']}"}

    def ms(self, path):
        start = time.perf_counter()
        self.connection.request("GET", path, headers=self.headers)
        response = self.connection.getresponse()
        body = response.read()
        assert response.status == 200
        assert b'"label"' in body or path == "/healthz"
        return (time.perf_counter() - start) * 1000

    def look_up(self, users):
        return self.ms(f"/v1/users/u{self.rng.randrange(users)}/recommendations")

    def cost(self, call):
        """The median time, and the service's CPU time, in ms."""
        before = sum(self.process.cpu_times()[:2])
        times = [call() for _ in range(CALLS)]
        return median(times), (sum(self.process.cpu_times()[:2]) - before) / CALLS * 1000


def filled(stream, record, users):
    async def publish(broker):
        for batch in batched(map("u{}".format, range(users)), lambda _: 1, 2000):
            values = ((encode(record | {"user_id": user}), user.encode()) for user in batch)
            await asyncio.gather(*[await broker.queue("current", *each) for each in values])

    stream.use(publish)
    start = time.monotonic()
    service = stream.start_web("web.only_current=true", seconds=3600)
    size = sum(path.stat().st_size for path in stream.settings.data_dir.glob("*.db*")) / 2**20
    memory = psutil.Process(service.pid).memory_info().rss / 2**20
    seconds = time.monotonic() - start
    print(f"{users:,} records: in {seconds:.0f} s; MiB: {size:.0f} on disk, {memory:.0f} held")
    return service


def under_posts(stream, pages):
    lines = b"\n".join(map(encode, pages)) + b"\n"
    body, service = lines * (POST_BYTES // len(lines)), stream.start_web()
    eventually(lambda: service.client.json("/v1/users/u0/recommendations")["interests"])
    caller, times = Caller(service), []
    with ThreadPoolExecutor(POSTS) as threads:
        call = service.client.call, "POST", "/v1/events", body
        posts = [threads.submit(*call) for _ in range(POSTS)]
        while not all(post.done() for post in posts):
            times.append(caller.look_up(FEW))
            time.sleep(0.002)
    assert [post.result().status for post in posts] == [202] * POSTS
    slow = quantiles(times, n=100)[98]
    print(f"amid {POSTS} posts of 29 MiB: {median(times):.1f} ms, 99th percentile {slow:.0f} ms")


def measure(few, many, users):
    pages = [each | {"timestamp": f"{yesterday()}T12:00:00"} for each in japanese_events(10)]
    record = json.loads(few.run(pages, "current")[0])
    print(f"a record has {len(encode(record))} bytes")
    small, large = map(Caller, (filled(few, record, FEW), filled(many, record, users)))
    for _ in range(3):
        (_, check), (short, cpu) = (
            small.cost(lambda: small.ms("/healthz")),
            small.cost(lambda: small.look_up(FEW)),
        )
        long, _ = large.cost(lambda: large.look_up(users))
        print(f"a look-up: {cpu:.2f} ms of CPU, {cpu / check:.2f} health checks", end="; ")
        print(f"{short:.2f} ms, and {long / short:.2f} times that with {users:,}")
    few.set(f"data_dir={few.folder / 'whole'}")
    under_posts(few, pages)


if __name__ == "__main__":
    with TemporaryDirectory() as root, local_broker(Path(root, "kafka")) as broker:
        streams = [Stream(broker.bootstrap, f"{name}.", Path(root, name)) for name in "ab"]
        for each in streams:
            each.folder.mkdir()
            each.set(f"data_dir={each.folder}", f"catalog={CATALOG}")
        with streams[0], streams[1]:
            measure(*streams, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
