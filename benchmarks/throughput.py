"""Ashiato beside the plain pipeline, in one run: python -m benchmarks.throughput [NAME ...]

The names are run, stream, steps, english, growth and long_day. With `--events FILE`, the first
three read those Japanese pages and not made-up ones, and `--english FILE` does so for the fourth.
The baseline needs `pip install '.[benchmarks]'`.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.made_up import english_events, japanese_events, write
from benchmarks.steps import seconds_by_step
from benchmarks.stream import HOUR, family
from streams.kafka.local.broker import local_broker
from tests.stream import Stream
from tests.support import ASHIATO, eventually

PAGES = 6000
LONG = 20_000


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


@cache
def sample(count):
    """A file of at most `count` events, and their number."""
    if not OPTIONS.events:
        return events(count), count
    with OPTIONS.events.open("rb") as file:
        lines = list(islice(file, count))
    (path := Path(FOLDER.name, f"first-{count}.jsonl")).write_bytes(b"".join(lines))
    return path, len(lines)


def cost_of_run(path, *assignments):
    return cost_of(*ASHIATO, "run", "--json", path, *(f"--set={each}" for each in assignments))


@cache
def baseline():
    path, count = sample(300)
    rate = count / cost_of(sys.executable, Path(__file__).with_name("baseline.py"), path, "ja").cpu
    print(f"{'baseline':24} {rate:5.1f} pages a CPU second")
    return rate


def report(name, pages, cost):
    rate, plain = pages / cost.cpu, baseline()
    print(f"{name:24} {rate:5.1f} pages a CPU second, {rate / plain:4.1f} times the baseline")
    return pages / cost.wall


def run():
    path, count = sample(600)
    report("run, janome", count, cost_of_run(path, "text.japanese=janome"))
    path, count = sample(LONG)
    one, two = (
        report(f"run, MeCab, processes={n}", count, cost_of_run(path, f"processes={n}"))
        for n in (1, 2)
    )
    print(f"two processes: {two / one:.2f} times the pages a second of one")


def stream():
    """From a backlog to published days. The workers' start and the broker's time are left out."""
    rates, (path, pages) = [], sample(PAGES)
    with local_broker(Path(FOLDER.name, "kafka")) as broker:
        for count in (1, 2):
            (folder := Path(FOLDER.name, f"workers-{count}")).mkdir()
            with Stream(broker.bootstrap, f"w{count}.", folder) as topics:
                topics.set("processes=1", "kafka.partitions=12", f"data_dir={folder}")
                rates.append(report(f"stream, workers={count}", pages, _drain(topics, count, path)))
    print(f"two workers: {rates[1] / rates[0]:.2f} times the pages a second of one")


def _drain(topics, count, path):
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
    topics.command("send", path)
    topics.command("close")
    return Cost(cpu() - before, time.monotonic() - start, 0)


def steps():
    path, count = sample(PAGES)
    for name, seconds in seconds_by_step(path).items():
        print(f"{name:24} {1000 * seconds / count:5.2f} ms a page")
    start = cost_of_run(sample(1)[0]).cpu
    print(f"{'start-up':24} {1000 * start / count:5.2f} ms a page, {start:.2f} s in all")


def english():
    path = OPTIONS.english or write(Path(FOLDER.name, "english.jsonl"), english_events(2000))
    plain = cost_of(sys.executable, Path(__file__).with_name("baseline.py"), path, "en").cpu
    ours, count = cost_of_run(path).cpu, len(path.read_bytes().splitlines())
    print(f"{'run, English':24} {count / ours:5.1f} pages a CPU second, ", end="")
    print(f"{plain / ours:4.1f} times its baseline")


def growth():
    few, many = (cost_of_run(events(count)) for count in (LONG // 10, LONG))
    print(
        f"ten times the events: {many.cpu / few.cpu:.1f} times the CPU time, "
        f"{many.mib / few.mib:.2f} times the memory ({few.mib:.0f} and {many.mib:.0f} MiB)"
    )


def long_day():
    cost = cost_of_run(events(5000, 5000))
    print(f"a day of 5,000 pages: {cost.cpu:.0f} s of CPU time, {cost.mib:.0f} MiB")


FOLDER = TemporaryDirectory()
if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default="run stream steps english growth long_day".split()
    )
    parser.add_argument("--events", type=Path)
    parser.add_argument("--english", type=Path)
    OPTIONS = parser.parse_args()
    with FOLDER:
        for name in OPTIONS.names:
            globals()[name]()
