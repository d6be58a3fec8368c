"""Look-ups and rankings in one web service that follows `current`.

python -m benchmarks.serving [RECORDS]    look-ups among so many records, and rankings
python -m benchmarks.serving ranking      rankings alone
"""

import asyncio
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from benchmarks.made_up import Words, japanese_events, worded_events
from clustering.batches import batched
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.demo.sample import CATALOG
from streams.installation.catalog import CatalogTopic
from streams.installation.settings import Installation, ensure_topics
from streams.kafka.local.broker import local_broker
from streams.shared_settings import shared_values
from streams.stages.current import current_record
from streams.stages.pipeline import Pipeline
from tests.stream import Stream
from tests.support import encode, eventually, results, yesterday

FEW = 10_000
CALLS = 5000
POSTS = 8
POST_BYTES = 29 * 2**20
CATALOG_ITEMS = 2000
OFFERED_ITEMS = 100
# The users whose rankings are measured have read so many pages.
PAGES_READ = (10, 40, 200)


class Caller:
    """An ad server, with one connection."""

    def __init__(self, service):
        self.process, self.rng = psutil.Process(service.pid), random.Random(0)
        self.connection = HTTPConnection(urlsplit(service.client.url).netloc)
        self.headers = {"Authorization": f"Bearer {service.client.tokens['ads']}"}

    def ms(self, path, request=None):
        start = time.perf_counter()
        self.connection.request("POST" if request else "GET", path, request, self.headers)
        response = self.connection.getresponse()
        body = response.read()
        assert response.status == 200
        assert b'"label"' in body or b'"interest":"' in body or path == "/healthz"
        return (time.perf_counter() - start) * 1000

    def look_up(self, users):
        return self.ms(f"/v1/users/u{self.rng.randrange(users)}/recommendations")

    def cost(self, call, calls=CALLS):
        """The median time, and the service's CPU time, in ms."""
        before = sum(self.process.cpu_times()[:2])
        times = [call() for _ in range(calls)]
        return median(times), (sum(self.process.cpu_times()[:2]) - before) / calls * 1000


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


def measure_ranking(stream):
    """Compare a ranking's CPU time with that of the same user's look-up."""
    words, now = Words(), datetime.now(UTC)
    texts = ([" ".join(words.draw(count)) for count in (4, 10, 1)] for _ in range(CATALOG_ITEMS))
    catalog = Catalog(
        Item(id=f"c{number}", title=title, description=description, keywords=(keyword,))
        for number, (title, description, keyword) in enumerate(texts)
    )
    pipeline = replace(
        Pipeline.of(stream.settings, shared_values(stream.settings)), catalog=catalog
    )
    users = {}
    for pages in PAGES_READ:
        own = {"user_id": f"reader{pages}", "timestamp": f"{yesterday()}T12:00:00"}
        days = results([each | own for each in worded_events("en", pages, pages)], pipeline)
        users[own["user_id"]] = current_record(pipeline, [day.interests for day in days], now)

    async def publish(broker):
        await ensure_topics(broker, stream.settings)
        await Installation(broker).record_first(shared_values(stream.settings))
        await CatalogTopic(broker).publish(catalog)
        for user_id, (record, taste, _) in users.items():
            await broker.publish("current", record.encode(), user_id.encode())
            await broker.publish("tastes", taste.encode(), user_id.encode())

    stream.use(publish)
    service = stream.start_web("web.only_current=true", "web.ranking=always", seconds=600)
    caller, ids = Caller(service), list(catalog.by_id)
    offers = cycle([encode({"items": caller.rng.sample(ids, OFFERED_ITEMS)}) for _ in range(100)])
    for user_id, (record, taste, _) in users.items():
        path, costs = f"/v1/users/{user_id}", []
        for _ in range(3):
            _, look_up = caller.cost(partial(caller.ms, f"{path}/recommendations"), 1000)
            _, ranking = caller.cost(lambda at=path: caller.ms(f"{at}/rank", next(offers)), 500)
            costs.append((look_up, ranking))
        look_up, ranking = map(median, zip(*costs, strict=True))
        sizes = f"{len(record.encode()):,} and {len(taste.encode()):,} bytes"
        print(f"{len(record.interests)} interests, a record and a taste of {sizes}:", end=" ")
        print(f"{ranking:.2f} ms of CPU, or {ranking / look_up:.1f} look-ups of {look_up:.2f} ms")
    print(f"MiB held with the index: {caller.process.memory_info().rss / 2**20:.0f}")


if __name__ == "__main__":
    with TemporaryDirectory() as root, local_broker(Path(root, "kafka")) as broker:
        streams = [Stream(broker.bootstrap, f"{name}.", Path(root, name)) for name in "abc"]
        for each in streams:
            each.folder.mkdir()
            each.set(f"data_dir={each.folder}", f"catalog={CATALOG}")
        with streams[0] as few, streams[1] as many, streams[2] as ranked:
            if sys.argv[1:] != ["ranking"]:
                measure(few, many, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
            measure_ranking(ranked)
