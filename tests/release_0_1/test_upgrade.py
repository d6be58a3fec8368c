"""Today's code goes on from what release 0.1 stored."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing
from urllib.parse import quote

import pytest

from storage.database import delete_database
from storage.results.records import FIRST_DAY, LAST_DAY
from storage.window.days import DayStore
from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from streams.stages.day import read_day
from tests.release_0_1.stored import PREFIX, restore, unpack
from tests.stream import Stream
from tests.support import ICE, VOLCANO, ashiato, day_of, event, eventually, json_lines, write_events
from tests.web import service

OPEN_DAY = "p01/2026-04-03"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


KINDS = ("profiles", "recommendations")


@pytest.fixture(autouse=True)
def topics(data):
    return unpack(data)


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def rows(path):
    return {kind: set(sql(path, f"select user_id, day, record from {kind}")) for kind in KINDS}


def visits(topics):
    """By day of a user, the ids of its events."""
    found = {}
    for entry in (json.loads(record[4]) for record in topics["pages"]["records"]):
        if entry["kind"] == "visit":
            key = f"{entry['user_id']}/{entry['day']}"
            found.setdefault(key, set()).add(entry["page"]["event_id"])
    return found


def ids(profile):
    pages = [page for cluster in profile["clusters"] for page in cluster["pages"]]
    return {page["event_id"] for page in pages + profile["skipped"]}


@pytest.mark.parametrize(("name", "days"), [("results.db", 10), ("web.db", 5)])
def test_results_open_whole_and_take_new_rows(data, name, days):
    before = rows(path := data / name)
    for kind in KINDS:
        sql(path, f"update {kind} set stored_at = stored_at - 100 * 86400 where not is_followed")
    events = write_events(data / "events.jsonl", day_of(*ICE, user="new"))
    said = ashiato("run", events, "--db", path).stderr
    assert ("records no retention" in said) == (name == "results.db")
    for kind, after in rows(path).items():
        assert (len(before[kind]), len(after), before[kind] < after) == (days, days + 1, True)
    with service(load_settings(None, ["web.port=0", "web.min_users=1"]), path) as client:
        for user, day, record in before["profiles"]:
            (served,) = client.json(f"/v1/users/{user}/profiles?from={day}&to={day}")["profiles"]
            assert ids(served) == ids(json.loads(record))
            assert served["clusters"][0]["label"] in client.text(f"/day?user={user}&day={day}")
        assert "アイスクリーム" in client.text("/")
        found = client.json(f"/v1/audience?keyword={quote('アイスクリーム')}&from=2026-01-01")
        assert "p01" in [each["user_id"] for each in found["users"]]
        assert json.loads(client.call("DELETE", "/v1/users/p02").body)["days"] == 3
    with closing(ResultsDatabase.open(path)) as database:
        assert database.recommendations("p01", FIRST_DAY, LAST_DAY)


def test_a_library_opens_whole_and_takes_new_documents(data):
    def found(word):
        return {
            hit["id"] for hit in json_lines(ashiato("library", "search", word, "--json").stdout)
        }

    old = sql(data / "library.db", "select id from library_documents where text like '%アイス%'")
    assert set(old) >= {(id,) for id in found("アイス")} != set()
    (data / "lava.txt").write_text(VOLCANO)
    assert "holds 11" in ashiato("library", "add", "lava.txt", cwd=data).stderr
    assert (len(found("basalt")), len(found("アイス"))) == (1, len(old))


def test_a_workers_caches_open_whole(data, topics):
    held = {}
    for path in data.glob("workers/*/*/*.db"):
        with closing(DayStore(path)) as store:
            held |= {str(key): len(read_day(store, key).pages) for key in store.day_keys()}
    kept = {key: len(own) for key, own in visits(topics).items() if key[:3] in ("p01", "p02")}
    assert held == kept


def test_a_worker_and_the_web_go_on_from_the_topics(kafka, tmp_path, data, topics):
    def published():
        return {
            f"{p['user_id']}/{p['day']}": ids(p) for p in map(json.loads, stream.last("profiles"))
        }

    asyncio.run(restore(kafka.bootstrap, topics))
    # p01 and p04 go on from their cache. The partition of p02 and p06 is read from its start.
    delete_database(next(data.glob("workers/*/*/*-0.db")))
    expected = {key: own for key, own in visits(topics).items() if key[:3] in ("p01", "p02")}
    with Stream(kafka.bootstrap, PREFIX, tmp_path) as stream:
        stream.set("kafka.partitions=3")
        assert set(expected) - set(published()) == {OPEN_DAY}
        stream.start_worker()
        web = stream.start_web()
        late = {"at": "2026-04-01T23:00:00+09:00", "event_id": "late"}
        stream.produce([event(VOLCANO, user=user, **late) for user in ("p01", "p02")])
        stream.produce([event(VOLCANO, user="p06", at=time.time())])
        stream.command("close")
        for user in ("p01", "p02"):
            expected[f"{user}/2026-04-01"].add("late")
        assert published() == expected

        def served():
            users = [each["user_id"] for each in web.client.json("/v1/users")["users"]]
            days = [
                p for u in users for p in web.client.json(f"/v1/users/{u}/profiles")["profiles"]
            ]
            return {f"{p['user_id']}/{p['day']}": ids(p) for p in days}

        eventually(lambda: served() == expected)
        assert not stream.logged(web, "Rebuilding the database from the topics")

        # Whoever was only forgotten may come back, but the erased pages do not.
        stream.produce([event(VOLCANO, user="p04", at=time.time(), event_id="back")])
        stream.command("close")
        assert [own for key, own in published().items() if key not in expected] == [{"back"}]
