"""Files of consent, and the records in a file of results."""

import gzip
import json
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from streams.errors import AshiatoError
from streams.files.consent import read_consent
from streams.results.database import ResultsDatabase
from streams.stages.consent_import import Import
from streams.stages.members import Members
from tests.streams.members.readers import day_of_both
from tests.support import ashiato, files_holding, json_lines, write_events, yesterday

TOKYO = ZoneInfo("Asia/Tokyo")
APRIL = datetime(2026, 4, 1, tzinfo=TOKYO).timestamp()
SAVED = {
    "plain": b"user_id,version,purposes,timestamp\n007,1,ads,2026-04-01 00:00\np2,1,,2026-04-01\n",
    "a spreadsheet's": (
        "Consents\r\n\r\nID;Member ID;Terms;Purposes;Date\r\n1;007;1; ADS ;2026/4/1\r\n;;;;\r\n"
        "2;p2;1;none;2026/4/1\r\n"
    ).encode("utf-16"),
    "Japanese": "会員ID,版,広告,調査,同意日\n007,1,○,×,2026年4月1日\np2,1,0,,2026/04/01\n".encode(),
    "JSON": gzip.compress(
        json.dumps(
            [
                {"user_id": "007", "id": 1, "version": 1, "purposes": ["ads"], "at": APRIL},
                {"user_id": "p2", "id": 2, "version": "1", "purposes": [], "at": APRIL},
            ],
            indent=1,
        ).encode()
    ),
}


@pytest.fixture
def members():
    with closing(Members.open()) as members:
        yield members


def imported(members, folder, content):
    """The import's counts, and what it rejected."""
    (path := folder / "consent").write_bytes(content)
    rejected = []
    job = Import(members, lambda place, error: rejected.append(f"{place[-1]} {error}"))
    for changes in job.batches(read_consent([str(path)], TOKYO, job.reject)):
        members.add(changes)
    return (job.new, job.known, job.overruled), rejected


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_same_records_however_it_was_saved(members, tmp_path, form):
    assert imported(members, tmp_path, SAVED[form]) == ((2, 0, 0), [])
    assert [members.of(user).history for user in ("007", "p2")] == [
        [(APRIL, "1", {"ads": ads, "research": False}, "file")] for ads in (True, False)
    ]
    assert imported(members, tmp_path, SAVED["plain"]) == ((0, 2, 0), [])


def test_a_bad_row_is_named_and_costs_only_itself(members, tmp_path):
    content = (
        "user_id,purposes,timestamp,blocked_categories\na,adz\nb,ads,01/04/2026\nc,ads,2999-01-01\n"
        "d,ads,,Unicorns\n1.2E+17,ads\nsee above\ne,ads,,Pets\n"
    )
    counts, rejected = imported(members, tmp_path, content.encode())
    causes = ["purposes", "year first", "Unicorns", "rounded", "one cell", "future"]
    assert all(cause in line for cause, line in zip(causes, rejected, strict=True)), rejected
    assert [line[0] for line in rejected] == list("235674")
    assert (counts[0], members.of("e").blocked_categories) == (1, ["422"])
    with pytest.raises(AshiatoError, match="needs the columns"):
        imported(members, tmp_path, b"user_id,name\np1,Ann\n")


@pytest.mark.parametrize("id", ["1001.0", "1,001", "1\xa0001", "1.001", "12,345,678", "-"])
def test_a_withdrawal_is_not_recorded_for_an_id_that_a_spreadsheet_has_changed(
    members, tmp_path, id
):
    content = f'user_id,purposes\n"{id}",none\n192.168.100.200,none\n1001,none\n'
    counts, (rejected,) = imported(members, tmp_path, content.encode())
    assert (counts[0], rejected[0], "user_id" in rejected) == (2, "2", True)


def test_an_empty_list_of_purposes_withdraws_them_beside_preferences_too(members, tmp_path):
    row = {"user_id": "a", "purposes": [], "blocked_interests": ["x"], "blocked_categories": []}
    assert imported(members, tmp_path, json.dumps(row).encode()) == ((1, 0, 0), [])
    assert (members.of("a").purposes(), members.of("a").blocked_interests) == ([], ["x"])


@pytest.mark.parametrize("time", ["2026-04-01", ""])
def test_an_old_list_does_not_undo_a_withdrawal_on_the_page(members, tmp_path, time):
    content = f"user_id,version,purposes,timestamp\np1,1,ads research,{time}\n".encode()
    imported(members, tmp_path, content)
    (edit := members.edit("p1", "page")).set_purpose("ads", allowed=False)
    members.add(edit.changes)
    assert imported(members, tmp_path, content) == ((0, 1, 1), [])
    assert members.of("p1").purposes() == ["research"]


def test_a_file_of_results_keeps_its_records_through_a_later_run_and_a_restore(tmp_path):
    events = [each for user in ("ann", "bob", "cy") for each in day_of_both(user)]
    path, db, copy = (
        write_events(tmp_path / "e.jsonl", events),
        tmp_path / "r.db",
        tmp_path / "copy",
    )
    (consent := tmp_path / "consent.csv").write_text(
        "user_id,purposes,paused_from,paused_until,blocked_interests\n"
        f"ann,,{yesterday()} 12:03,{yesterday()} 13:00,\nbob,ads,,,zanzibar\n"
    )
    done = ashiato("run", path, "--json", "--db", db, "--consent", consent)
    assert {each["user_id"]: each["revision"] for each in json_lines(done.stdout)} == {
        "ann": 3,
        "cy": 5,
    }
    assert "2 events left out" in done.stderr
    assert ashiato("run", path, "--json", "--db", db).stdout == done.stdout
    ashiato("backup", copy, "--db", db)

    ashiato("consent", "import", "-", "--db", db, input=b"user_id,purposes\ncy,none\n")
    ashiato("forget", "bob", "--db", db)
    assert not files_holding(tmp_path / "data", "zanzibar")
    ashiato("restore", copy, "--db", restored := tmp_path / "restored.db")
    with closing(ResultsDatabase.reopen(restored)) as database:
        assert [row[0] for row in database.results.users("", 9)] == ["ann"]
        assert database.members.of("bob").consent.stated == {"research": False}
    assert b"zanzibar" not in restored.read_bytes()
    counts = json_lines(ashiato("consent", "count", "--json", "--db", restored).stdout)
    assert sum(each["members"] for each in counts if each["research"] is False) == 2
    exported = json_lines(ashiato("export", "cy", "--db", restored).stdout)
    assert [e["record"]["kind"] for e in exported if e["kind"] == "member"] == ["withdrawal"]
