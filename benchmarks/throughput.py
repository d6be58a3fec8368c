"""Ashiato beside the plain pipeline, in one run: python -m benchmarks.throughput [NAME ...]

The names are run, stream, growth and long_day. The baseline needs `pip install '.[benchmarks]'`.
"""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.made_up import japanese_events, write
from benchmarks.stream import HOUR, family
from streams.kafka.local_broker import local_broker
from tests.stream import Stream
from tests.support import ASHIATO, eventually

PAGES = 4000
MECAB = "text.japanese=mecab"


class Cost(NamedTuple):
    cpu: float
    wall: float
    mib: float
    """Of the largest process."""


def cost_of(*command):
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


@cache
def events(count, pages_a_day=50):
    path = Path(FOLDER.name, f"{count}-{pages_a_day}.jsonl")
    return write(path, japanese_events(count, pages_a_day))


def cost_of_run(path, *assignments):
    return cost_of(*ASHIATO, "run", "--json", path, *(f"--set={each}" for each in assignments))


@cache
def baseline():
    rate = 300 / cost_of(sys.executable, Path(__file__).with_name("baseline.py"), events(300)).cpu
    print(f"{'baseline':24} {rate:5.0f} pages a CPU second")
    return rate


def report(name, pages, cost):
    rate, plain = pages / cost.cpu, baseline()
    print(f"{name:24} {rate:5.0f} pages a CPU second, {rate / plain:4.1f} times the baseline")
    return pages / cost.wall


def run():
    report("run, janome", 600, cost_of_run(events(600)))
    one, two = (
        report(
            f"run, MeCab, {n} process", PAGES, cost_of_run(events(PAGES), MECAB, f"processes={n}")
        )
        for n in (1, 2)
    )
    print(f"two processes: {two / one:.2f} times the pages a second of one")


def stream():
    """From a backlog to published days. The workers' start and the broker's time are left out."""
    rates = []
    with local_broker(Path(FOLDER.name, "kafka")) as broker:
        for count in (1, 2):
            (folder := Path(FOLDER.name, f"workers-{count}")).mkdir()
            with Stream(broker.bootstrap, f"w{count}.", folder) as topics:
                topics.set(MECAB, "processes=1", "kafka.partitions=12", f"data_dir={folder}")
                rates.append(report(f"stream, {count} worker", PAGES, _drain(topics, count)))
    print(f"two workers: {rates[1] / rates[0]:.2f} times the pages a second of one")


def _drain(topics, count):
    workers = [topics.start_worker(f"day.settle_seconds={HOUR}") for _ in range(count)]
    for worker in workers:
        eventually(
            lambda w=worker: (
                12 // count in [len(e["partitions"]) for e in topics.logged(w, "Ready")]
            )
        )

    def cpu():
        return sum(sum(each.cpu_times()[:2]) for worker in workers for each in family(worker))

    before, start = cpu(), time.monotonic()
    topics.command("send", events(PAGES))
    topics.command("close")
    return Cost(cpu() - before, time.monotonic() - start, 0)


def growth():
    few, many = (cost_of_run(events(count), MECAB) for count in (2000, 20_000))
    print(
        f"ten times the events: {many.cpu / few.cpu:.1f} times the CPU time, "
        f"{many.mib / few.mib:.2f} times the memory ({few.mib:.0f} and {many.mib:.0f} MiB)"
    )


def long_day():
    cost = cost_of_run(events(5000, 5000), MECAB)
    print(f"a day of 5,000 pages: {cost.cpu:.0f} s of CPU time, {cost.mib:.0f} MiB")


FOLDER = TemporaryDirectory()
if __name__ == "__main__":
    with FOLDER:
        for name in sys.argv[1:] or ["run", "stream", "growth", "long_day"]:
            globals()[name]()
