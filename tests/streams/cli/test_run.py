import gzip
import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from streams.demo.sample import CATALOG
from streams.records.event import MAX_EVENT_BYTES
from tests.support import (
    ASHIATO,
    ICE,
    SHOES,
    ashiato,
    day_of,
    encode,
    event,
    json_lines,
    write_events,
)


@pytest.fixture
def events(tmp_path):
    days = day_of(*ICE) + day_of(*SHOES, day="2026-04-02") + day_of(*SHOES, user="[b]u2")
    return write_events(tmp_path / "events.jsonl", days)


def test_people_see_interests_and_their_items(events):
    done = ashiato("run", events, "--set", f"catalog={CATALOG}")
    lines = done.stdout.decode().splitlines()
    assert lines[0] == "[b]u2  2026-04-01  2 pages"
    assert "100% running shoes" in lines[1]
    assert lines[2].strip() == "in Running and Jogging"
    assert "→ " in lines[3]
    assert done.stderr == "7 pages in 3 days of 2 users.\n"


def test_the_database_holds_what_is_printed(events, tmp_path):
    path = tmp_path / "results.db"
    done = ashiato("run", events, "--json", "--emit", "recommendations", "--db", path)
    with closing(sqlite3.connect(path)) as database:
        stored = database.execute("select record from recommendations order by user_id, day")
        assert [record for (record,) in stored] == done.stdout.decode().splitlines()
        assert database.execute("select count(*) from profiles").fetchone() == (3,)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_database_is_whole_although_nobody_reads_the_output(events, tmp_path, options):
    command = [*ASHIATO, "run", events, "--db", path := tmp_path / "results.db", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("select count(*) from profiles").fetchone() == (3,)
    assert process.returncode == 0


def test_a_user_and_days_can_be_chosen_from_gzip_on_standard_input(events):
    saved_on_windows = b"\xef\xbb\xbf" + events.read_bytes().replace(b"\n", b"\r\n\r\n")
    choice = ["--user", "u1", "--from", "2026/4/2", "--to", "2026-04-03"]
    done = ashiato("run", "-", "--json", *choice, input=gzip.compress(saved_on_windows))
    assert [(p["user_id"], p["day"]) for p in json_lines(done.stdout)] == [("u1", "2026-04-02")]


def test_bad_lines_are_named_and_all_others_processed(tmp_path):
    good = day_of(*ICE)
    oversized = encode(event("a" * 3 * MAX_EVENT_BYTES))
    bad = [b"{oops", {"url": "u", "timestamp": 1775001790}, event(at="noon"), oversized]
    path = write_events(tmp_path / "events.jsonl", [good[0], *bad, *good[1:]])
    done = ashiato("run", path, "--json", status=1)
    assert [line.split(": ")[:2] for line in done.stderr.splitlines()] == [
        [f"{path}:2", "not_json"],
        [f"{path}:3", "missing_field"],
        [f"{path}:4", "bad_time"],
        [f"{path}:5", "too_large"],
    ]
    assert done.stdout == ashiato("run", write_events(path, good), "--json").stdout


def test_a_cut_off_gzip_file_gives_what_it_has(events):
    events.write_bytes(gzip.compress(events.read_bytes())[:-4])
    done = ashiato("run", events, "--json", status=1)
    assert "cut off" in done.stderr
    assert len(json_lines(done.stdout)) == 3


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["missing.jsonl"], "cannot read missing.jsonl"),
        (["--from", "1/4/2026"], "not a day like 2026-04-01"),
        (["--set", "catalog=missing.csv"], "cannot read missing.csv (catalog)"),
        (["--config", "missing.toml"], "cannot read missing.toml"),
        (["--db", "."], "cannot use . as a database"),
        (["--jsno"], "ashiato run --help"),
    ],
)
def test_when_nothing_can_be_done_one_line_says_why(events, tmp_path, arguments, advice):
    done = ashiato("run", events, *arguments, status=2, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == (b"", 1)
    assert advice in done.stderr


def test_a_terminal_gets_a_progress_bar_beside_clean_json(events):
    screen, terminal = pty.openpty()
    command, shown = [*ASHIATO, "run", events, "--json"], b""
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=env) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert len(json_lines(process.stdout.read())) == 3
    os.close(screen)
    assert b"Reading pages" in shown
    assert b"100%" in shown


def test_many_days_end_with_a_summary_by_category_and_interest(tmp_path):
    days = [e for n in (1, 5, 28) for e in day_of(*ICE, day=f"2026-04-{n:02}")]
    days += day_of(*SHOES, "Diabetes and insulin", day="2026-04-02")
    output = ashiato("run", write_events(tmp_path / "events.jsonl", days)).stdout.decode()
    summary = output.split("u1  2026-04-01 to 2026-04-28  12 pages in 4 days\n")[1]
    food, ice, health, shoes = (" ".join(line.split()) for line in summary.strip().splitlines())
    assert food.endswith("80% Food & Drink")
    assert ice.startswith("アイスクリーム 3 days ")
    assert health.endswith("20% Healthy Living")
    assert shoes.startswith("running shoes 1 day ")


def test_pages_that_were_read_once_are_gathered_by_category(tmp_path):
    day = day_of("A golf swing and a putter", "Tennis: the Wimbledon final", "Kittens purr")
    output = ashiato("run", write_events(tmp_path / "events.jsonl", day)).stdout.decode()
    sports, rest = output.strip().splitlines()[1:]
    assert (sports.split(":")[0], sports.count(",")) == ("  read once in Sports", 1)
    assert rest.startswith("  read once: Kittens")
