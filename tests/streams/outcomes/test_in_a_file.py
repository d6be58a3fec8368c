"""Outcomes without a broker: the commands and the service on a file, and privacy there."""

import csv
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import StringIO

import pytest

from storage.results.caches import is_cache
from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from tests.outcomes import counts, file_of, outcome, post, rows, store
from tests.streams.members.readers import CATALOG, day_of_both, put
from tests.support import (
    ashiato,
    encode,
    eventually,
    files_holding,
    json_lines,
    pipeline,
    results,
    write_events,
)
from tests.web import printed, service, serving

ALL_SHOWN = "--set=web.min_users=1"


def reported(db, *options):
    return json.loads(printed("report", "--db", db, "--json", ALL_SHOWN, *options))


def send(db, outcomes, *options):
    log = write_events(db.parent.parent / "log.jsonl", outcomes)
    printed("outcomes", "send", log, "--db", db, *options)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "files" / "results.db"


def test_the_command_names_bad_rows_and_prints_a_report(tmp_path, db):
    log = tmp_path / "clicks.csv"
    log.write_text("user,item,time\nu1,=1+1,2026-04-02 12:00\nu2,c1,noon\nu3,c1,2026-04-03 9:00\n")
    done = ashiato("outcomes", "send", log, "--db", db, status=1)
    assert "clicks.csv:3: bad_time" in done.stderr
    assert done.stderr.endswith("2 outcomes stored, 1 outcome rejected.\n")
    assert not is_cache(db)
    assert counts(reported(db, "--to", "2026-04-02")) == (0, 1, 0, 1)
    assert "2026-04-03" in printed("report", "--db", db, ALL_SHOWN)
    assert "2026-04-03" not in printed("report", "--db", db)
    table = printed("report", "--db", db, ALL_SHOWN, "--csv", "--by", "item").lstrip("\ufeff")
    assert [row["key"] for row in csv.DictReader(StringIO(table))] == ["'=1+1", "c1"]


def test_what_comes_through_a_pipe_is_stored_before_the_pipe_ends(tmp_path, db):
    def feed():
        with pipe.open("wb", buffering=0) as file:
            file.write(encode(outcome()) + b"\n")
            eventually(lambda: held.outcomes.of("u1"), 30)
            file.write(encode(outcome("click")))

    os.mkfifo(pipe := tmp_path / "pipe")
    send(db, [])
    with closing(ResultsDatabase.reopen(db)) as held, ThreadPoolExecutor() as threads:
        fed = threads.submit(feed)
        printed("outcomes", "send", pipe, "--db", db)
        fed.result()
    assert counts(reported(db)) == (1, 1, 0, 1)


def test_a_file_keeps_the_time_zone_that_it_was_given(db):
    send(db, [outcome(at="2026-04-02T20:00:00")], "--set=day.timezone=UTC")
    send(db, [outcome(at="2026-04-02T21:00:00")])
    assert rows(reported(db), "day") == {"2026-04-02": (2, 0)}
    assert rows(reported(db, "--set=day.timezone=Asia/Tokyo"), "day") == {"2026-04-03": (2, 0)}


def test_a_log_may_have_its_own_time_zone_and_format(tmp_path, db):
    (log := tmp_path / "clicks.csv").write_text("user,item,time\nu1,c1,2.4.2026 20:00\n")
    words = "outcomes", "send", log, "--db", db
    printed(*words, "--timezone=utc", "--time-format=%d.%m.%Y %H:%M")
    assert rows(reported(db), "day") == {"2026-04-03": (0, 1)}
    for option in ("--timezone=Mars", "--time-format=dd.mm.yyyy", "--time-format=%d %d %Q"):
        assert "Invalid value" in ashiato(*words, option, status=2).stderr


def test_an_erased_user_leaves_no_trace_and_does_not_come_back(tmp_path, db):
    given = [outcome(user="erased-user", item="their-item", at=time.time() + n) for n in (-9, 900)]
    send(db, [*given, outcome()])
    held = json_lines(printed("export", "erased-user", "--db", db))
    assert [each["record"]["item_id"] for each in held] == ["their-item"] * 2
    printed("backup", copy := tmp_path / "copy.db", "--db", db)

    assert printed("forget", "erased-user", "--db", db) == "0 days and 2 outcomes erased.\n"
    send(db, given)
    printed("restore", copy, "--db", restored := db.with_name("restored.db"))
    for path in (db, restored):
        assert counts(reported(path)) == (1, 0, 0, 1)
    assert not files_holding(db.parent, "erased-user") + files_holding(db.parent, "their-item")
    send(db, [outcome(user="erased-user", at=time.time() + 1)])
    assert counts(reported(db)) == (2, 0, 0, 2)


def test_a_backup_is_not_replaced_by_one_that_lacks_its_outcomes(tmp_path, db):
    send(db, [outcome()])
    for _ in range(2):
        printed("backup", copy := tmp_path / "copy.db", "--db", db)
    send(other := db.with_name("other.db"), [outcome("click")])
    assert "outcomes that" in ashiato("backup", copy, "--db", other, status=2).stderr


def test_outcomes_expire_by_the_files_retention_and_no_typing_mistake(db):
    with file_of(db) as database:
        database.results.set_retention(28)
        for days, name in ((29, "expired"), (10, "recent")):
            store(database, [outcome(user=f"{name}-user", item=name)], time.time() - days * 86400)
        store(database, [outcome(user="recent-user", item="expired")], time.time() - 29 * 86400)
    assert rows(reported(db), "item") == {"recent": (1, 0)}
    assert not files_holding(db.parent, "expired")
    done = ashiato(
        "outcomes", "send", "-", "--db", db, "--set=retention_days=2", status=2, input=b""
    )
    assert "would delete 1 day" in done.stderr


def test_the_calls_check_tokens_bodies_and_parameters(tmp_path):
    with serving(tmp_path, []) as client:
        receipt = post(client, [outcome(), b"[", outcome(value="much"), outcome("click")], "ingest")
        assert receipt["accepted"] == 2
        assert [each["position"] for each in receipt["rejected"]] == [2, 3]
        post(client, [{"kind": "click"}], status=400)
        post(client, [outcome()] * 10_001, status=413)
        post(client, [outcome()], "analyst", status=403)
        assert client.call("GET", "/v1/report", role="ads").status == 403
        assert counts(client.json("/v1/report", role="analyst")) == (1, 1, 0, 1)
        assert client.json("/v1/report?item=c1")["is_withheld"]
        assert client.text("/v1/report?format=csv").splitlines()[1].startswith('"total",')
        for query in ("items=c1", "item=", "segment=unknown", "from=today", "by=user", "limit=0"):
            assert client.call("GET", f"/v1/report?{query}").status == 400


def test_an_interest_that_a_member_removes_leaves_the_report_at_once(tmp_path):
    def labels():
        return set(rows(client.json("/v1/report?item=shoe"), "interest"))

    (catalog := tmp_path / "items.csv").write_text(CATALOG)
    days = results(day_of_both("ann"), pipeline(given := f"catalog={catalog}"))
    with serving(tmp_path / "data", days, given, "web.min_users=1") as client:
        post(client, [outcome(user="ann", item="shoe", at=time.time())])
        (label,) = eventually(lambda: labels() - {""})
        put(client, "ann", "preferences", blocked_interests=[label])
        assert labels() == {""}


def test_members_choices_hold(tmp_path):
    def seen():
        return set(rows(client.json("/v1/report"), "item"))

    users = ["consents", "never-asked", "no-ads", "no-research", "paused"]
    with serving(tmp_path, [], "web.min_users=1") as client:
        post(client, [outcome(user=user, item=user) for user in users[:4]])
        put(client, "consents", "consent", version="1", purposes=["ads", "research"])
        put(client, "no-ads", "consent", version="1", purposes=["research"])
        put(client, "no-research", "consent", version="1", purposes=["ads"])
        put(client, "paused", "preferences", paused_until="2999-01-01T00:00:00Z")
        post(client, [outcome(user=user, item=user, at=time.time()) for user in users])
        assert seen() == {"consents", "never-asked"}
        for user in ("no-ads", "no-research"):
            put(client, user, "consent", version="1", purposes=["ads", "research"])
        assert seen() == {"consents", "never-asked", "no-research"}
    with closing(ResultsDatabase.open(path := tmp_path / "web.db")) as database:
        assert database.outcomes.store.users() == ["consents", "never-asked", "no-research"]
    strict = ["web.min_users=1", "web.port=0", "privacy.require_consent=true"]
    with service(load_settings(None, strict), path) as client:
        assert seen() == {"consents", "no-research"}
