"""`POST /v1/users/{id}/rank`, on a file of results. test_serving.py has it on a stream."""

import asyncio
import json
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from streams.catalog.catalog import Catalog
from streams.pool.on_demand import OnDemand
from streams.records.taste import Taste
from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from streams.shared_settings import with_values
from streams.stages.current import current_record
from streams.stages.rank import rank
from tests.streams.admin import in_process
from tests.support import (
    ICE,
    SHOES,
    ashiato,
    day_of,
    default_pipeline,
    eventually,
    files_holding,
    json_lines,
    results,
    write_events,
    yesterday,
)
from tests.web import printed, ranked, service, serving

CATALOG = """id,title,keywords,negative_keywords,active
shoe,Running shoes,running shoes,,
ice,アイスクリーム,アイスクリーム,,
7,Violin bow,,,
paused,Running shoes,running shoes,,false
vetoed,Sandals,,running shoes,
"""
OFFERED = [7, "ice", "paused", "lost", "shoe", "vetoed"]


def events_of(user, texts):
    return day_of(*texts, user=user, day=yesterday())


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranking")
    (folder / "items.csv").write_text(CATALOG)
    events = events_of("a/runner", SHOES) + events_of("gourmet", ICE)
    events += events_of("hidden", ["Insulin doses for diabetes"])
    given = [f"--set=catalog={folder / 'items.csv'}", f"--set=data_dir={folder / 'data'}"]
    ashiato("run", write_events(folder / "events", events), *given, "--db", folder / "r.db")
    return folder / "r.db"


@pytest.fixture(scope="module")
def client(written):
    with on(shutil.copy(written, written.with_name("shared.db"))) as client:
        yield client


@pytest.fixture
def path(written, tmp_path):
    (tmp_path / "results").mkdir()
    return shutil.copy(written, tmp_path / "results/r.db")


def on(path, *assignments):
    given = ["web.port=0", f"data_dir={path.parent.parent / 'data'}", *assignments]
    return service(load_settings(None, given), path)


def ids(answer):
    return [item["id"] for item in answer["items"]]


def test_the_answer_is_that_of_the_stages(client, written):
    pipeline, now = default_pipeline(), datetime.now(UTC)
    catalog = Catalog.read(written.with_name("items.csv"), pipeline.settings)
    pipeline = replace(pipeline, catalog=catalog)
    days = [each.interests for each in results(events_of("a/runner", SHOES))]
    taste = current_record(pipeline, days, now).taste
    expected = rank(catalog, pipeline.matcher, taste, map(str, OFFERED), now)
    answer = ranked(client, "a/runner", OFFERED)
    assert answer == {"user_id": "a/runner", "group": "treatment", **expected}
    assert (ids(answer)[0], len(ids(answer)), answer["unknown"]) == ("shoe", 3, ["lost"])
    assert ranked(client, "a/runner", OFFERED * 166) == answer
    assert ids(ranked(client, "gourmet", OFFERED))[0] == "ice"


def test_a_user_with_only_hidden_pages_is_ranked_for_as_an_unknown_one(client):
    hidden, unknown = (ranked(client, user, OFFERED) for user in ("hidden", "nobody"))
    assert hidden | {"user_id": "nobody"} == unknown
    assert {item["score"] for item in unknown["items"]} == {0}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "a JSON object like"),
        (b'["shoe"]', 400, "a JSON object like"),
        (b'{"item": ["shoe"]}', 400, "has no items"),
        (b'{"items": "shoe"}', 400, "a list of ids"),
        (b'{"items": [null]}', 400, "a list of ids"),
        (json.dumps({"items": list(range(1001))}), 413, "at most 1,000"),
    ],
    ids=range(6),
)
def test_a_bad_request_is_told_its_cause(client, body, status, cause):
    answer = client.call("POST", "/v1/users/gourmet/rank", body, role="ads")
    assert (answer.status, cause in json.loads(answer.body)["detail"]) == (status, True)


def test_while_a_new_index_is_built_the_old_one_ranks_without_withdrawn_items(path, monkeypatch):
    async def held_up(self, job, *arguments, **options):
        while job.__name__ == "built_matcher" and not may_build.is_set():
            await asyncio.sleep(0.01)
        return await run(self, job, *arguments, **options)

    may_build, run = threading.Event(), OnDemand.run
    with on(path, "web.ranking=always") as client:
        eventually(lambda: client.call("GET", "/readyz").status == 200)
        monkeypatch.setattr(OnDemand, "run", held_up)
        new = "id,title,active\nice,アイスクリーム,false\n7,Violin bow,\nlost,バニラのアイス,"
        assert client.call("PUT", "/v1/catalog", new.encode()).status == 200
        eventually(lambda: ids(ranked(client, "gourmet", OFFERED)) == ["7"])
        assert client.json("/v1/users/gourmet/recommendations")["interests"]
        may_build.set()
        eventually(lambda: ids(ranked(client, "gourmet", OFFERED)) == ["lost", "7"])


def test_the_index_is_built_again_when_the_settings_change(path):
    def grounds():
        return ranked(client, "gourmet", ["ice"])["items"][0]["by"]

    with on(path) as client:
        assert "meaning" in grounds()
        connection = client.state.connection
        connection.settings = with_values(connection.settings, {"meaning.model": "none"})
        eventually(lambda: grounds() == ["words"])


def test_a_file_is_matched_again_at_a_given_floor_and_keeps_it(path, tmp_path):
    def users_with_items():
        with closing(ResultsDatabase.open(path)) as database:
            days = [database.recommendations(*key, key.day) for key in database.results.day_keys()]
        return {day.user_id for (day,) in days if day.items}

    run = "run", write_events(tmp_path / "events", events_of("new", ICE)), "--db", path
    assert users_with_items() == {"a/runner", "gourmet"}
    ashiato("apply", "--db", path, "--set=matching.min_strength=1")
    assert users_with_items() == set()
    ashiato(*run)
    with on(path) as client:
        assert client.state.shared.matching.min_strength == 1
    assert users_with_items() == set()
    ashiato(*run, "--set=matching.min_strength=0.45")
    assert users_with_items() == {"a/runner", "gourmet", "new"}
    with on(path, "matching.min_strength=1") as client:
        eventually(lambda: users_with_items() == set())
        assert client.json("/v1/users/gourmet/recommendations")["items"] == []


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("web.ranking=never", "web.ranking is never"), ("meaning.model=/none", "cannot be built")],
)
def test_a_service_that_cannot_rank_says_why_and_still_looks_up(path, setting, cause):
    with on(path, setting) as client:
        answer = client.call("POST", "/v1/users/gourmet/rank", b'{"items": []}')
        assert (answer.status, cause in answer.body.decode()) == (503, True)
        assert client.json("/v1/users/gourmet/recommendations")["items"]


def test_a_taste_is_exported_and_no_erasure_or_backup_keeps_it(path, tmp_path):
    exported = json_lines(printed("export", "gourmet", "--db", path))
    (taste,) = (Taste(**each["record"]) for each in exported if each["kind"] == "taste")
    assert taste.labels == ["アイスクリーム"]
    in_process.ashiato("backup", copy := tmp_path / "copy.db", "--db", path)
    in_process.ashiato("forget", "gourmet", "--db", path)
    assert files_holding(path.parent, "gourmet") == []
    path.unlink()
    in_process.ashiato("restore", copy, "--db", path)
    assert files_holding(path.parent, "gourmet") == []
    with closing(ResultsDatabase.open(path)) as database:
        assert database.taste("a/runner")


def test_a_taste_expires_with_its_days_and_counts_only_beside_a_current_record(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("update tastes set holds_until = 1 where user_id = 'gourmet'")
        connection.execute("delete from current_records where user_id = 'a/runner'")
    with closing(ResultsDatabase.open(path)) as database:
        assert (database.taste("gourmet"), database.taste("a/runner")) == (None, None)
        database.expire()
        assert database.current.held("tastes", "gourmet") == []


def test_without_a_catalog_every_id_is_unknown(tmp_path):
    with serving(tmp_path, results(events_of("gourmet", ICE))) as client:
        answer = ranked(client, "gourmet", ["ice"])
    assert (answer["items"], answer["unknown"]) == ([], ["ice"])
