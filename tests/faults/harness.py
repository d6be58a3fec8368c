"""The faults, and the run that causes them one after the other."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count
from typing import get_args

import psutil

from streams.demo.sample import CATALOG
from streams.errors import BrokerError
from streams.kafka.broker import Topic
from streams.kafka.configs import RESULTS
from streams.records.event import MAX_EVENT_BYTES
from tests.cluster import Cluster
from tests.disks import BLOCK, zero_block
from tests.faults.people import PAUSED_WORD, People
from tests.faults.traffic import Traffic
from tests.faults.verdict import Verdict
from tests.stream import Stream
from tests.support import ASHIATO, encode, event, eventually
from tests.traffic import TOPICS, browse


class Harness:
    def __init__(self, folder, seed, brokers=1):
        self.folder, self.rng = folder, random.Random(seed)
        self.broker_life = ExitStack()
        self.cluster = self.broker_life.enter_context(Cluster(folder, brokers))
        self.stream = Stream(self.cluster.bootstrap, "faults.", folder)
        self.stream.set(f"catalog={CATALOG}", "day.settle_seconds=1", "kafka.partitions=6")
        self.stream.set(f"data_dir={folder / 'operator'}")
        self.traffic = Traffic(self.stream, seed)
        self.running, self.homes, self.bad_records = [], count(), []
        self.erased, self.backups = set(), []
        self.people = People(self.stream, self.traffic, self.rng)

    def start(self, home=None):
        home = home or self.folder / f"home-{next(self.homes)}"
        worker = self.stream.start_worker(f"data_dir={home}", "processes=1")
        worker.home = home
        self.running.append(worker)
        return self.stream.ready(worker)

    def start_web(self):
        self.people.web = self.stream.start_web(f"data_dir={self.folder / 'web'}")

    def kill_web(self):
        """At times with its disk, so that it must read all topics anew."""
        self.stream.kill(self.people.web)
        if self.rng.random() < 0.5:
            shutil.rmtree(self.folder / "web")
        self.start_web()

    def take_one(self):
        return self.running.pop(self.rng.randrange(len(self.running)))

    def kill_worker(self):
        self.traffic.burst()
        time.sleep(self.rng.uniform(0.6, 1.6))
        self.stream.kill(worker := self.take_one())
        self.start(worker.home)

    def kill_worker_and_its_disk(self):
        """Its pool stalls first, so offsets are committed while events are read and unpublished."""
        worker = self.take_one()
        eventually(lambda: self.stream.logged(worker, "Ready")[-1]["partitions"])
        self.traffic.burst()
        for process in eventually(lambda: self.stream.pool_of(worker)):
            process.suspend()
        self.traffic.burst()
        time.sleep(self.rng.uniform(3, 4))
        self.stream.kill(worker)
        shutil.rmtree(worker.home)
        self.start(worker.home)

    def join_and_leave(self):
        self.start()
        time.sleep(self.rng.uniform(0, 5))
        self.stream.stop(self.take_one())

    def pause_worker(self):
        other, paused = self.start(), self.running[0]
        time.sleep(self.rng.uniform(2, 5))
        os.killpg(paused.pid, signal.SIGSTOP)
        eventually(lambda: len(self.stream.logged(other, "Ready")[-1]["partitions"]) == 6)
        time.sleep(self.rng.uniform(2, 15))
        os.killpg(paused.pid, signal.SIGCONT)
        eventually(lambda: len(self.stream.logged(other, "Ready")[-1]["partitions"]) < 6)
        self.stream.stop(self.take_one())

    def kill_broker(self):
        """The leader of a partition. It may lose its disk too, if others hold what it had."""
        node = self.rng.choice(eventually(self.partitions))["leader"]
        self.cluster.kill(node)
        if self.cluster.nodes and self.rng.random() < 0.3:
            for folder in (self.folder / f"kafka-{node}" / "data").glob("faults.*"):
                shutil.rmtree(folder)
        time.sleep(self.rng.uniform(0, 10) + 5 * len(self.cluster.nodes))
        self.cluster.start(node)
        size = len(self.cluster.nodes)
        eventually(lambda: {len(each["isr"]) for each in self.partitions()} == {size})

    def partitions(self):
        async def work(broker):
            topics = await broker.admin.describe_topics(list(map(broker.name, get_args(Topic))))
            return [each for topic in topics for each in topic["partitions"]]

        with suppress(BrokerError):
            return self.stream.use(work)
        return []

    def bad_input(self):
        oversized = encode(event("a" * MAX_EVENT_BYTES))
        self.bad_records += self.stream.produce([self.rng.randbytes(50), b"", b"{}", oversized])

    def stray_worker(self):
        """One with other settings is refused. One with none works like the rest."""
        wrong = ["--set=retention_days=0.00001", "--set=day.timezone=UTC"]
        self.stream.command("worker", *wrong, status=2)
        given = self.stream.assignments
        self.stream.assignments = [each for each in given if each.startswith(("kafka", "metrics"))]
        self.start()
        self.stream.assignments = given
        self.stream.stop(self.running.pop(0))

    def break_cache(self):
        self.stream.kill(worker := self.take_one())
        path = max(worker.home.rglob("*.db"), key=lambda path: path.stat().st_size)
        with closing(sqlite3.connect(path)) as database:
            database.execute("pragma wal_checkpoint(truncate)")
        blocks = range(path.stat().st_size // BLOCK)
        for block in self.rng.sample(blocks, len(blocks) // 10):
            zero_block(path, block)
        self.start(worker.home)

    def fill_disk(self):
        full, _ = self.running[0], self.start()
        self.stream.limit_files(full, 100_000)
        eventually(lambda: self.stream.logged(full, "Waiting for room on the disk"))
        time.sleep(self.rng.uniform(0, 5))
        self.stream.limit_files(full, psutil.RLIM_INFINITY)
        self.stream.stop(self.running.pop())

    def abort_transactions(self):
        for user in (self.rng.choice(self.traffic.sent)["user_id"], "aborted"):
            ghosts = [browse(self.rng, user, f"ghost{n}") for n in range(20)]
            self.stream.produce_in_transaction(ghosts, abort=True)

    def erase(self):
        """A user who is still browsing, and an earlier one. All their pages were read before."""
        sent = [each for each in self.traffic.sent if each["user_id"].endswith("-of-the-panel")]
        # A paused page that is sent again with another time would no longer lie in its pause.
        sent = [each for each in sent if each["text"] != PAUSED_WORD]
        for each in (sent[-1], self.rng.choice(sent)):
            self.erased.add(each["user_id"])
            self.stream.produce(ahead := [each | {"timestamp": time.time() + 3600}])
            self.stream.command("forget", each["user_id"], *["--block"] * self.rng.randrange(2))
            self.stream.produce(ahead)

    def back_up(self):
        """Over the last backup, as a nightly job would. A copy of each is kept."""
        self.stream.command("backup", latest := self.folder / "backup.gz")
        self.backups.append(shutil.copy(latest, self.folder / f"backup-{len(self.backups)}.gz"))

    def restore(self):
        """Any earlier backup, beside live traffic, just after users in it were erased."""
        if not self.backups:
            self.back_up()
        self.erase()
        self.stream.command("restore", self.rng.choice(self.backups))

    def lose_topics_and_restore(self):
        """Users are erased after the backup, and a new machine may start before the restore."""
        self.stream.stop(worker := self.take_one())
        backed_up = len(self.traffic.outcomes)
        self.back_up()
        self.erase()
        lost = ["pages", "settings", "catalog", "erased", "blocked", "rules", "members", "outcomes"]
        with self.traffic.sending:  # Sending would make the topics anew at once.
            self.stream.delete_topics(*lost, *RESULTS * self.rng.randrange(2))
        if self.rng.random() < 0.5:
            self.start()
        (ledger,) = (worker.home / "forgotten").glob("topics-*")
        self.stream.command("restore", self.backups[-1], "--forgotten", ledger)
        with self.traffic.sending:  # The ad server sends its log again, from the backup's time.
            since_backup = self.traffic.outcomes[backed_up:]
        self.traffic.send(since_backup, "outcomes")
        if not self.running:
            self.start()

    def replay(self):
        """Under another NG list and threshold. The first attempt is killed at some point."""
        words = self.folder / f"ng-{self.rng.random()}.txt"
        words.write_text("\n".join(self.rng.choice(topic) for topic in TOPICS), encoding="utf-8")
        threshold = round(self.rng.uniform(0.2, 0.6), 2)
        self.stream.apply(f"text.ng_words={words}", f"clustering.threshold={threshold}")
        command = [*ASHIATO, "replay", *self.stream.options()]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as attempt:
            time.sleep(self.rng.uniform(1, 4) + len(self.traffic.sent) / 500 * self.rng.random())
            attempt.kill()
        self.stream.command("replay")

    def run(self, events, faults, only=None):
        kinds = [
            self.kill_worker,
            self.kill_worker_and_its_disk,
            self.join_and_leave,
            self.pause_worker,
            self.kill_broker,
            self.bad_input,
            self.abort_transactions,
            self.erase,
            self.kill_web,
            self.stray_worker,
            self.break_cache,
            self.fill_disk,
            self.back_up,
            self.restore,
            self.lose_topics_and_restore,
        ]
        kinds = [getattr(self, name) for name in only] if only else kinds
        # A replay mends every day, so it comes early, where it hides few faults.
        plan = [kinds[n % len(kinds)] for n in range(faults - 1)]
        if len(self.cluster.nodes) > 1:
            plan = [each for fault in plan[: faults // 2] for each in (fault, self.kill_broker)]
        self.rng.shuffle(plan)
        plan.insert(len(plan) // 5, self.replay)
        plan.insert(len(plan) * 3 // 4, self.people.learn)
        self.traffic.batch_size = max(10, events // faults // 25)
        with self.broker_life, self.stream, ThreadPoolExecutor(1) as thread:
            traffic = thread.submit(self.traffic.run)
            try:
                self.start()
                self.start_web()
                least = str(len(self.cluster.nodes) // 2 + 1)
                for topic in get_args(Topic):
                    assert self.stream.config(topic)["min.insync.replicas"] == least
                for number, fault in enumerate(plan, 1):
                    self.traffic.planned = events * number // len(plan)
                    time.sleep(self.rng.uniform(0, 3))
                    self.people.change_something()
                    time.sleep(self.rng.uniform(0, 2))
                    print(f"{len(self.traffic.sent):7} events sent: {fault.__name__}", flush=True)
                    fault()
                self.traffic.stop_after = events
                traffic.result()
            finally:
                self.traffic.stop_after = 0
            days, users, outcomes = Verdict(self).check()
        tally = dict(Counter(fault.__name__ for fault in plan))
        print(f"{days} days and {users} current records, each with its taste, equal `run`")
        print(f"{outcomes} outcomes count once each, of {len(self.traffic.outcomes)} sent")
        print(f"after {len(self.traffic.sent)} events, {tally} and {dict(self.people.changes)}")
        return days
