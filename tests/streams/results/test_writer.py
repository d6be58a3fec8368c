"""Damage, a full disk, and what else the topics and the file may do to the web service."""

import json
import logging
import sqlite3
from contextlib import closing
from functools import cache
from typing import Literal

import pytest
from aiokafka import AIOKafkaProducer
from pydantic import Field

from storage.collection.library import LibraryStore
from storage.errors import StorageError
from storage.results.caches import is_cache, mark_cache
from streams.kafka.broker import Broker
from streams.records.kinds import PROFILE, RESULT_KINDS
from streams.records.results import Profile
from streams.results import follower, writer
from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from tests.disks import BLOCK, full_disk, zero_block
from tests.support import ICE, day_of, eventually, files_holding, results, yesterday
from tests.web import service, serving

PATHS = ["/v1/users", "/v1/users/u1/profiles", "/v1/users/u1/recommendations", "/"]


@pytest.fixture(autouse=True)
def quick(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "streams")
    for name, value in {"_ROUND_SECONDS": 0.02, "_RETRY_SECONDS": 0.1, "_VACUUM_SHARE": 1}.items():
        monkeypatch.setattr(writer, name, value)


@cache
def day(user="u1"):
    """Its profile is longer than a block."""
    texts = (f"{text} {n}" for n in range(15) for text in ICE)
    return results(day_of(*texts, user=user, day=yesterday()))[0]


def publish(stream, *days):
    async def work(broker):
        for profile, recommendation, *_ in days:
            await broker.publish("profiles", profile.encode(), profile.key)
            await broker.publish("recommendations", recommendation.encode(), profile.key)

    stream.use(work)


def following(stream, path):
    return service(load_settings(None, [*stream.assignments, "web.port=0"]), path)


def users(client):
    answer = client.call("GET", "/v1/users")
    return answer.status == 200 and [each["user_id"] for each in json.loads(answer.body)["users"]]


def status(client):
    return json.loads(client.call("GET", "/healthz").body)["status"]


def settled(path):
    """With all its rows in the file itself, where a fault of the disk meets them."""
    with closing(sqlite3.connect(path)) as connection:
        eventually(lambda: not connection.execute("pragma wal_checkpoint(truncate)").fetchone()[0])
    return path


def block_of(path, table):
    with closing(sqlite3.connect(settled(path))) as connection:
        query = "select rootpage - 1 from sqlite_schema where name = ?"
        return connection.execute(query, [table]).fetchone()[0]


def end_of_profile(path):
    """SQLite itself does not notice that this block is zeroed."""
    return settled(path).read_bytes().rindex(b'"dropped":0}') // BLOCK


def store(path, at):
    with closing(ResultsDatabase.open(path)) as database:
        for record in day():
            database.put(record, at)


@pytest.mark.parametrize("holding", ["followed", "run", "library"])
def test_whichever_block_is_zeroed_only_a_cache_counts_as_one(tmp_path, holding):
    store(path := tmp_path / "web.db", None if holding == "run" else 1)
    mark_cache(path, is_one=is_cache(path))
    if holding == "library":
        LibraryStore.open(path).close()
    whole = path.read_bytes()
    for block in range(len(whole) // BLOCK):
        path.write_bytes(whole)
        zero_block(path, block)
        assert is_cache(path) == (holding == "followed"), block


def test_a_damaged_cache_is_rebuilt_whoever_meets_the_damage(stream, tmp_path, caplog):
    def is_whole(*expected):
        statuses = {client.call("GET", each).status for each in PATHS}
        assert statuses <= {200, 503}
        return statuses == {200} and status(client) == "ok" and users(client) == list(expected)

    def rebuilds():
        return caplog.text.count("damaged, and is rebuilt")

    publish(stream, day())
    with following(stream, path := tmp_path / "web.db") as client:
        eventually(lambda: is_whole("u1"))
        zero_block(path, end_of_profile(path))
        assert client.call("GET", PATHS[1]).status == 503
        eventually(lambda: is_whole("u1"))
    for number, block in enumerate((0, block_of(path, "positions")), start=2):
        zero_block(path, block)
        with following(stream, path) as client:
            eventually(lambda: rebuilds() == number and is_whole("u1"))  # noqa: B023


def test_a_damaged_file_that_is_no_cache_is_left_alone(stream, tmp_path, caplog):
    store(path := tmp_path / "results.db", None)
    zero_block(path, end_of_profile(path))
    with following(stream, path) as client:
        eventually(lambda: client.call("GET", "/readyz").status == 200)
        assert client.call("GET", PATHS[1]).status == 503
        eventually(lambda: "left alone" in caplog.text)
        assert (client.call("GET", "/healthz").status, status(client)) == (503, "damaged")
        assert client.json(PATHS[2])["interests"]
    assert caplog.text.count("left alone") == 1


def test_without_a_broker_nothing_is_a_cache(tmp_path):
    store(path := tmp_path / "web.db", 1)
    mark_cache(path, is_one=True)
    zero_block(path, 0)
    before = path.read_bytes()
    with pytest.raises(StorageError, match="left alone"):
        writer.Writer(load_settings(), path)
    assert path.read_bytes() == before


def test_following_waits_for_room(stream, tmp_path, caplog):
    second = day("u2")
    publish(stream, day())
    with following(stream, tmp_path / "web.db") as client:
        eventually(lambda: users(client) == ["u1"])
        with full_disk():
            publish(stream, second)
            eventually(lambda: status(client) == "full")
            assert users(client) == ["u1"]
        eventually(lambda: users(client) == ["u1", "u2"] and status(client) == "ok")
    assert caplog.text.count("Cannot write to the database") == 1


def test_an_erasure_without_room_says_so_and_is_finished_later(tmp_path, caplog):
    others = [[r.model_copy(update={"user_id": f"u{n}"}) for r in day()] for n in range(30)]
    with serving(tmp_path, [day("leaver"), *others]) as client:
        assert "leaver" in users(client)  # The service answers once it has made current records.
        path = settled(tmp_path / "web.db")
        with full_disk():
            answer = client.call("DELETE", "/v1/users/leaver")
            assert (answer.status, b"disk is full" in answer.body) == (503, True)
            assert "leaver" in users(client)
        with full_disk(path.stat().st_size // 2):  # Room to delete, but not to write the file anew
            answer = client.call("DELETE", "/v1/users/leaver")
            assert (answer.status, b"traces stay" in answer.body) == (503, True)
            eventually(lambda: status(client) == "full")
            assert "leaver" not in users(client)
        eventually(lambda: status(client) == "ok")
        assert files_holding(tmp_path, "leaver") == []
    assert caplog.text.count("Cannot write to the database") == 1


def test_a_result_of_a_newer_schema_is_read_after_the_upgrade(
    stream, tmp_path, monkeypatch, caplog
):
    class Newer(Profile):
        schema_version: Literal[1, 2] = Field(default=2, alias="schema")

    profile, recommendation, _ = day("u2")
    newer = Newer(**profile.model_dump() | {"schema": 2})
    publish(stream, old := day(), (newer, recommendation), day("u3"))
    with following(stream, path := tmp_path / "web.db") as client:
        eventually(lambda: users(client) == ["u1", "u3"] and status(client) == "outdated")
        assert "ashiato_newer_results 1.0" in client.text("/metrics")
        stream.use(lambda broker: broker.publish("profiles", None, old.profile.key))
        eventually(lambda: users(client) == ["u3"])
    assert caplog.text.count("newer schema") == 1
    monkeypatch.setattr(
        follower, "RESULT_KINDS", [PROFILE._replace(model=Newer), *RESULT_KINDS[1:]]
    )
    with following(stream, path) as client:
        eventually(lambda: users(client) == ["u2", "u3"] and status(client) == "ok")


def test_offsets_without_records_are_read_once(stream, tmp_path, monkeypatch, caplog):
    async def in_a_transaction(broker):
        options = {"bootstrap_servers": broker.settings.bootstrap, "transactional_id": broker.group}
        async with AIOKafkaProducer(**options) as producer, producer.transaction():
            await producer.send(broker.name("profiles"), profile.encode(), profile.key)

    def counting(name):
        original, calls = getattr(Broker, name), []
        monkeypatch.setattr(Broker, name, lambda *given: calls.append(1) or original(*given))
        return calls

    profile = day().profile
    stream.use(in_a_transaction)
    reads, ticks = counting("read"), counting("start_offsets")
    for _ in ("start", "restart"):
        reads.clear()
        ticks.clear()
        with following(stream, tmp_path / "web.db") as client:
            eventually(lambda: users(client) == ["u1"] and len(ticks) > 6)
        assert len(reads) <= 2
    assert "Rebuilding" not in caplog.text
