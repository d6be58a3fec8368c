"""What a worker gets over by itself, and what it must not make worse."""

import asyncio
import json
import random
import sqlite3
from contextlib import closing
from urllib.error import HTTPError

import psutil
import pytest
from aiokafka.admin import NewTopic
from aiokafka.errors import UnknownTopicOrPartitionError

from streams.errors import BrokerError
from streams.installation.layout import last_censuses
from streams.kafka.broker import connect
from streams.stages.day import MAX_DAY_EVENTS
from streams.worker.census import CensusTaker
from streams.worker.partitions import Partitions
from tests.disks import BLOCK, zero_block
from tests.support import ICE, SHOES, day_of, event, eventually, hooked
from tests.traffic import browse

AT_ONCE = ("day.grace_seconds=0", "day.settle_seconds=0")


def test_a_late_event_does_not_replace_a_day_whose_pages_were_lost(stream):
    stream.set(*AT_ONCE)
    events, worker = day_of(*ICE, *SHOES), stream.start_worker()
    stream.produce(events[:4])
    stream.settles_on(events[:4])
    stream.delete_topics("pages")
    stream.produce(events[4:])
    eventually(lambda: len(stream.logged(worker, "Ready")) > 1)
    assert stream.command("close").stderr == "0 days published.\n"
    assert stream.last("profiles") == stream.run(events[:4])
    assert "`ashiato replay`" in worker.log.read_text()
    stream.command("replay")
    assert stream.last("profiles") == stream.run(events)


def test_a_census_of_a_deleted_log_does_not_hide_that_the_log_is_new(stream, tmp_path):
    async def count_late(broker):
        partitions = Partitions(broker, tmp_path, stream.settings)
        days = CensusTaker(broker, stream.settings, partitions)
        await days.begin()
        await partitions.own(await broker.partitions("pages"))
        await partitions.catch_up()
        await days.take()
        assert len(await last_censuses(broker)) == len(partitions.owned)
        await asyncio.to_thread(stream.delete_topics, "pages")
        await asyncio.to_thread(stream.produce, [])
        await CensusTaker(broker, stream.settings, partitions).take()
        assert all((await broker.end_offsets(partitions.owned)).values())
        assert await last_censuses(broker) == {}

    stream.produce([])
    stream.use(count_late)


def test_a_worker_without_partitions_notices_too_that_the_log_is_new(stream, tmp_path):
    async def watch(broker):
        days = CensusTaker(broker, stream.settings, Partitions(broker, tmp_path, stream.settings))
        await days.begin()
        await days.check_partitions()
        await asyncio.to_thread(stream.delete_topics, "pages")
        await asyncio.to_thread(stream.produce, [])
        with pytest.raises(BrokerError, match="made anew"):
            await days.check_partitions()

    stream.produce([])
    stream.use(watch)


@pytest.mark.parametrize("block", ["index", "end of a page"])
def test_a_damaged_cache_is_rebuilt(stream, block):
    stream.set(*AT_ONCE, "kafka.partitions=1")
    words = (" ".join(f"kayak{n}x{k}" for k in range(300)) for n in range(3))
    events, worker = day_of(*words), stream.start_worker()
    stream.produce(events[:2])
    stream.settles_on(events[:2])
    stream.stop(worker)
    (path,) = stream.settings.data_dir.rglob("*pages-0.db")
    with closing(sqlite3.connect(path)) as database:
        database.execute("pragma wal_checkpoint(truncate)")
        (root,) = database.execute(
            "select rootpage from sqlite_master where name = 'pages'"
        ).fetchone()
        (packed,) = database.execute("select pages from packed_days").fetchone()
    end = path.read_bytes().rindex(packed[-16:]) // BLOCK
    zero_block(path, root - 1 if block == "index" else end)

    worker = stream.start_worker()
    stream.produce(events[2:])
    stream.settles_on(events)
    assert len(stream.logged(worker, "The cache is damaged, and is rebuilt from the log")) == 1


def test_a_worker_with_a_full_disk_stays_out_of_the_group_until_there_is_room(stream):
    stream.set(*AT_ONCE)
    rng, full = random.Random(0), stream.ready(stream.start_worker())
    events = [browse(rng, f"u{n % 9}", n) for n in range(200)]
    stream.limit_files(full, 100_000)
    stream.produce(events)
    eventually(lambda: stream.logged(full, "Waiting for room on the disk"))
    with pytest.raises(HTTPError, match="503"):
        stream.get(full, "/healthz")
    assert not list((stream.settings.data_dir / "workers").rglob("*.db"))

    healthy = stream.start_worker()
    stream.settles_on(events)
    assert len(stream.logged(full, "Ready")) == len(stream.logged(healthy, "Ready")) == 1
    stream.limit_files(full, psutil.RLIM_INFINITY)
    eventually(lambda: len(stream.status().workers) == 2)


def test_a_large_day_holds_up_nothing_and_is_not_clustered_again_for_events_past_its_limit(stream):
    stream.set(*AT_ONCE)
    gate = stream.folder / "gate"
    environment = hooked("gated", GATE=str(gate))
    large = [event(f"volcano{n % 50}", event_id=f"e{n}") for n in range(MAX_DAY_EVENTS)]
    stream.produce(large)
    stream.start_worker(env=environment)
    eventually(gate.exists)
    stream.produce(small := day_of(*SHOES, user="u2"))
    stream.settles_on(small)
    stream.command("forget", "u2")

    gate.unlink()
    stream.command("close")
    (before,) = map(json.loads, stream.last("profiles"))
    stream.produce([event("past the limit", at="2026-04-01T23:00:00+09:00")])
    stream.command("close")
    assert list(map(json.loads, stream.last("profiles"))) == [before | {"dropped": 1}]
    assert not gate.exists()


async def test_a_broker_that_has_not_yet_heard_of_a_topic_is_asked_again(stream, monkeypatch):
    async def describe_then_create(names):
        """The topic is made only once the broker has said that it knows none of that name."""
        answers.append(await describe(names))
        if len(answers) == 1:
            await broker.admin.create_topics([NewTopic(broker.name("catalog"), 1, 1)])
        return answers[-1]

    async with connect(stream.settings.kafka) as broker:
        answers, describe = [], broker.admin.describe_topics
        monkeypatch.setattr(broker.admin, "describe_topics", describe_then_create)
        assert len(await broker.partitions("catalog")) == 1
    assert answers[0][0]["error_code"] == UnknownTopicOrPartitionError.errno
