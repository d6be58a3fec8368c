"""What `current` costs, and how soon the API has a page: python -m benchmarks.live [NAME ...]"""

import asyncio
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count
from math import ceil
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from benchmarks.made_up import japanese_events
from benchmarks.stream import HOUR, drain, family
from streams.demo.sample import CATALOG
from streams.kafka.local.broker import local_broker
from streams.settings import Settings
from tests.stream import Stream
from tests.support import encode, eventually

PAGES_A_SITTING = 10
_streams = count()


class Bench:
    """A worker and a web service on new topics."""

    def __init__(self, broker, root, *assignments):
        (folder := root / (name := f"live{next(_streams)}")).mkdir()
        self.stream = Stream(broker.bootstrap, f"{name}.", folder)
        self.stream.set("kafka.partitions=12", f"data_dir={folder}/data", f"catalog={CATALOG}")
        self.stream.set(f"day.settle_seconds={HOUR}", *assignments)
        self.worker = self.stream.ready(self.stream.start_worker())
        self.web = self.stream.start_web()
        warm = [page | {"user_id": f"warm{n % 20}"} for n, page in enumerate(japanese_events(200))]
        self.send([(0, page) for page in warm])
        self.stream.command("close")

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in family(self.worker))

    def send(self, plan, on_sent=lambda event: None):
        """Each page at its second from now, stamped with that time."""

        async def work(broker):
            start, sent = time.time(), []
            for second, page in plan:
                await asyncio.sleep(start + second - time.time())
                event = page | {"timestamp": round(time.time(), 3)}
                sent.append(await broker.producer.send(broker.name("browse"), encode(event)))
                on_sent(event)
            await asyncio.gather(*sent)

        self.stream.use(work)

    def wait_for(self, event):
        """The seconds until the API's answer for the user holds the page."""
        while True:
            as_of = self.web.client.json(f"/v1/users/{event['user_id']}/recommendations")["as_of"]
            if as_of and datetime.fromisoformat(as_of).timestamp() >= event["timestamp"] - 0.001:
                return time.time() - event["timestamp"]
            time.sleep(0.25)

    def run(self, plan, *, watched_share):
        """The worker's CPU time until the days are closed, and the delays of some of the pages."""
        rng, delays, before = random.Random(0), [], self.cpu_seconds()

        def watch(event):
            if rng.random() < watched_share:
                delays.append(watchers.submit(self.wait_for, event))

        with self.stream, ThreadPoolExecutor(64) as watchers:
            self.send(plan, watch)
            drain(self.stream)
            delays = [each.result() for each in delays]
            eventually(
                lambda: not self.stream.metrics(self.worker)["ashiato_current_waiting"], HOUR
            )
            self.stream.command("close")
            return self.cpu_seconds() - before, delays


def sittings(pages, pages_a_second, seconds_apart):
    """Each user has one, of ten pages."""
    rng, seconds = random.Random(0), len(pages) / pages_a_second
    starts = [rng.uniform(0, seconds) for _ in range(len(pages) // PAGES_A_SITTING)]
    plan = [
        (starts[user] + place * seconds_apart, page | {"user_id": f"u{user}"})
        for number, page in enumerate(pages)
        for user, place in [divmod(number, PAGES_A_SITTING)]
    ]
    return sorted(plan, key=lambda each: each[0])


def summary(delays):
    cuts = quantiles(delays, n=20)
    return f"{cuts[9]:.1f} s at the median and {cuts[18]:.1f} s at the 95th percentile"


def capacity(broker, root, pages, pages_each):
    """Pages a second under a backlog, if a record covers so many of a user's pages."""
    plan = [(0, page | {"user_id": f"u{n // pages_each}"}) for n, page in enumerate(pages[:1500])]
    bench, start = Bench(broker, root), time.time()
    bench.run(plan, watched_share=0)
    return len(plan) / (time.time() - start)


def panel(broker, root, users, seconds_apart):
    pages = list(japanese_events(users * PAGES_A_SITTING))
    pages_each = ceil(Settings().live.delay_seconds / seconds_apart)
    plan = sittings(pages, rate := capacity(broker, root, pages, pages_each) / 2, seconds_apart)
    live, delays = Bench(broker, root).run(plan, watched_share=300 / len(plan))
    plain, _ = Bench(broker, root, "live.enabled=false").run(plan, watched_share=0)
    print(f"pages {seconds_apart} s apart, {rate:.0f} a second: {summary(delays)}")
    print(
        f"  {live:.0f} s of CPU time, against {plain:.0f} s: {live / plain:.2f} times", flush=True
    )


def skimming(broker, root):
    panel(broker, root, users=1000, seconds_apart=1)


def reading(broker, root):
    panel(broker, root, users=300, seconds_apart=10)


def long_day(broker, root):
    """One user has read 2,000 pages today, and goes on with one every two seconds."""
    pages = [page | {"user_id": "u"} for page in japanese_events(2030)]
    bench = Bench(broker, root)
    bench.send([(0, page) for page in pages[:2000]], (sent := []).append)
    bench.wait_for(sent[-1])
    seconds, delays = bench.run([(2 * n, p) for n, p in enumerate(pages[2000:])], watched_share=1)
    print(f"long day: {summary(delays)}; {seconds:.0f} s of CPU time for a minute of browsing")


if __name__ == "__main__":
    with TemporaryDirectory() as root, local_broker(Path(root, "kafka")) as broker:
        for name in sys.argv[1:] or ["skimming", "reading", "long_day"]:
            globals()[name](broker, Path(root))
