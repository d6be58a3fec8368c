"""The stream at scale, on a real broker: python -m benchmarks.stream [NAME ...] [FILE.jsonl]"""

import json
import random
import sqlite3
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.made_up import japanese_events
from streams.demo.sample import CATALOG
from streams.kafka.local.broker import local_broker
from tests.stream import Stream
from tests.support import eventually, json_lines
from tests.traffic import browse

HOUR = 3600
TOPICS = ("browse", "pages", "profiles", "recommendations", "interests")


def produce(stream, users, pages_each, group="u"):
    rng = random.Random(0)
    events = [
        browse(rng, f"{group}{n % users}", n) | {"timestamp": "2026-04-01T12:00:00"}
        for n in range(users * pages_each)
    ]
    for start in range(0, len(events), 10_000):
        stream.produce(events[start : start + 10_000])


def drain(stream):
    def is_drained():
        time.sleep(1)
        return not any(stream.status().lag.values())

    eventually(is_drained, HOUR)


def family(worker):
    parent = psutil.Process(worker.pid)
    return [parent, *parent.children(recursive=True)]


def midnight(stream):
    """10,000 users' days fall due at the same moment."""
    produce(stream, users=10_000, pages_each=5)
    workers = [stream.start_worker(f"day.settle_seconds={HOUR}", "processes=1") for _ in range(2)]
    drain(stream)

    def rebalances():
        return sum(len(stream.logged(worker, "Ready")) for worker in workers)

    before, start = rebalances(), time.monotonic()
    stream.command("close")
    seconds = time.monotonic() - start
    days, during = len(stream.messages("profiles")), rebalances() - before
    print(f"midnight: {days} days published in {seconds:.0f} s, {during} rebalances")
    assert (days, during) == (10_000, 0)


def backlog(stream):
    """A worker starts on a whole day of shuffled events, with nothing to make it wait."""
    produce(stream, users=400, pages_each=50)
    stream.start_worker("day.settle_seconds=0", "day.grace_seconds=0")
    drain(stream)
    stream.command("close")
    revisions = [json.loads(value)["revision"] for _, value in stream.messages("profiles")]
    print(f"backlog: 400 days gave {len(revisions)} profiles, {revisions.count(50)} of them whole")
    assert revisions == [50] * 400


def memory(stream):
    """The worker's processes with 10,000 buffered pages, and with 100,000."""
    worker, sizes = stream.start_worker(f"day.settle_seconds={HOUR}"), []
    for group, users in (("first", 200), ("more", 1800)):
        produce(stream, users, pages_each=50, group=group)
        drain(stream)
        sizes.append(sum(process.memory_info().rss for process in family(worker)) / 2**20)
    print(f"memory: {sizes[0]:.0f} MiB, then {sizes[1]:.0f} MiB: {sizes[1] / sizes[0]:.2f} times")
    assert sizes[1] / sizes[0] <= 1.5


def bytes_in_use(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("select sum(pgsize) from dbstat").fetchone()[0]


def cost(stream, events=None):
    """CPU and stored bytes for each page: of FILE, or Japanese ones of 1,200 characters."""
    events = events or list(japanese_events(2200))
    stream.set(f"catalog={CATALOG}", f"day.settle_seconds={HOUR}")
    worker, kafka = stream.start_worker(), stream.folder.parent / "kafka"

    def totals_after(batch):
        stream.produce(batch)
        stream.command("close")
        files = {name: kafka.glob(f"**/cost.{name}-*/*.log") for name in TOPICS}
        sizes = {name: sum(path.stat().st_size for path in files[name]) for name in files}
        sizes["cache"] = sum(map(bytes_in_use, stream.folder.glob("data/**/*pages-*.db")))
        return sizes | {"µs of CPU": 1e6 * sum(sum(p.cpu_times()[:2]) for p in family(worker))}

    warm, total = totals_after(events[:200]), totals_after(events[200:])
    each = {name: round((total[name] - warm[name]) / len(events[200:])) for name in total}
    print(f"cost of each page after the first 200: {each}")


if __name__ == "__main__":
    names = sys.argv[1:] or ["midnight", "backlog", "memory", "cost"]
    if names[-1].endswith(".jsonl"):
        cost = partial(cost, events=json_lines(Path(names.pop()).read_bytes()))
    with TemporaryDirectory() as root, local_broker(Path(root, "kafka")) as broker:
        for name in names:
            (folder := Path(root, name)).mkdir()
            with Stream(broker.bootstrap, f"{name}.", folder) as stream:
                stream.set("kafka.partitions=12", f"data_dir={folder / 'data'}")
                globals()[name](stream)
