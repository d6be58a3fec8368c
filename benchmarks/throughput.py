"""Ashiato beside the plain pipeline, in one run: python -m benchmarks.throughput [NAME ...]

The names are run, stream, steps and english. With `--events FILE`, the first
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
from tests.support import ASHIATO

PAGES = 9000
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
    """From a backlog to published days, without live results, beside `run` on the same pages.

    The worker's CPU time counts from when it has joined its group. The broker's does not.
    """
    path, pages = sample(PAGES)
    report("run", pages, alone := cost_of_run(path))
    with (
        local_broker(Path(FOLDER.name, "kafka")) as broker,
        Stream(broker.bootstrap, "w.", Path(FOLDER.name)) as topics,
    ):
        topics.set("live.enabled=false", "kafka.partitions=12", f"data_dir={FOLDER.name}")
        report("through Kafka", pages, streamed := _drain(topics, path))
    report("run again", pages, again := cost_of_run(path))  # Machines drift within a minute.
    share = (alone.cpu + again.cpu) / 2 / streamed.cpu
    print(f"a worker reads {share:.0%} of run's pages a CPU second")


def _drain(topics, path):
    def cpu():
        return sum(sum(each.cpu_times()[:4]) for each in family(worker))

    topics.produce([])
    topics.command("send", path)
    worker = topics.ready(topics.start_worker(f"day.settle_seconds={HOUR}"))
    before, start = cpu(), time.monotonic()
    topics.command("close")
    print(f"the worker took {before:.1f} s to join, and then {cpu() - before:.1f} s")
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


FOLDER = TemporaryDirectory()
if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default="run stream steps english".split())
    parser.add_argument("--events", type=Path)
    parser.add_argument("--english", type=Path)
    OPTIONS = parser.parse_args()
    with FOLDER:
        for name in OPTIONS.names:
            globals()[name]()
