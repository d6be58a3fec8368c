"""`learn` and `rank --outcomes`: on files, on a file of results, and on the topics."""

import json
import random
import shutil
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest

from clustering.learning.weights import Weights
from streams.catalog.catalog import Catalog
from streams.pool import learning_jobs
from streams.pool.pool import Pool
from streams.records.outcome import Outcome
from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from streams.stages.learning import shown_days
from tests.stream import AT_ONCE
from tests.support import (
    ICE,
    SHOES,
    ashiato,
    day_of,
    default_pipeline,
    eventually,
    json_lines,
    results,
    write_events,
    yesterday,
)
from tests.web import ranked, service

CATALOG = """id,title,keywords
shoe,Running shoes,running shoes
sale,Running shoes on sale,running shoes
ice,アイスクリーム,アイスクリーム
tent,Camping tent,
bow,Violin bow,
"""
IDS = ["shoe", "sale", "ice", "tent", "bow"]
USERS = {f"{kind}{n}": kind for kind in ("runner", "gourmet") for n in range(15)}
# All like the sale and nobody the plain shoes. Only runners like tents, and only gourmets bows.
LIKED = {"runner": {"sale", "tent"}, "gourmet": {"sale", "bow"}}


def outcomes_of(users, is_liked):
    """Each user sees each item three times on each of four days."""
    draws = random.Random(0)
    return [
        {"user_id": user, "item_id": id, "kind": kind, "timestamp": f"{yesterday(ago)}T1{n}:00:00"}
        for user in users
        for ago in (4, 3, 2, 1)
        for id in IDS
        for n in range(3)
        for kind in ["impression", "click"][
            : 1 + (draws.random() < 0.05 + 0.5 * is_liked(user, id))
        ]
    ]


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    (catalog := folder / "items.csv").write_text(CATALOG)
    events = [
        event
        for user, kind in USERS.items()
        for event in day_of(*(SHOES if kind == "runner" else ICE), user=user, day=yesterday(5))
    ]
    outcomes = outcomes_of(USERS, lambda user, id: id in LIKED[USERS[user]])
    offers = [{"user_id": user, "items": IDS} for user in ("runner0", "gourmet0", "nobody")]
    files = {"events": events, "outcomes": outcomes, "offers": offers}
    files["noise"] = outcomes_of(USERS, lambda *_: 0.2)
    paths = {name: write_events(folder / name, rows) for name, rows in files.items()}
    return SimpleNamespace(**paths, folder=folder, catalog=f"--set=catalog={catalog}", rows=files)


@pytest.fixture(scope="module")
def written(given):
    options = "--db", given.folder / "r.db", f"--set=data_dir={given.folder / 'data'}"
    ashiato("run", given.events, given.catalog, *options)
    ashiato("outcomes", "send", given.outcomes, *options)
    return given.folder / "r.db"


@pytest.fixture
def db(written, tmp_path):
    return shutil.copy(written, tmp_path / "r.db")


def rank(given, *options, **expected):
    words = "rank", given.events, "--offers", given.offers, given.catalog, "--json"
    return json_lines(ashiato(*words, *options, **expected).stdout)


def scores(answer):
    return {item["id"]: item["score"] for item in answer["items"]}


def learned(*options, command=ashiato):
    return json.loads(command("learn", "--json", *options).stdout)


def assert_as_liked(runner, gourmet, nobody):
    assert set(list(scores(runner))[:2]) == LIKED["runner"]
    assert set(list(scores(gourmet))[:2]) == LIKED["gourmet"]
    assert (nobody["items"][0]["id"], nobody["items"][0]["interest"]) == ("sale", None)


def test_rank_learns_from_outcomes_and_not_from_noise_or_for_the_held_out(given):
    assert_as_liked(*rank(given, "--outcomes", given.outcomes))
    assert rank(given, "--outcomes", given.noise) == rank(given)
    held_out = rank(given, "--outcomes", given.outcomes, "--set=experiment.holdout=1")
    assert {(each["group"], *set(scores(each).values())) for each in held_out} == {("control", 0)}


def test_the_page_behind_a_click_does_not_predict_that_click(given, tmp_path):
    """Half of the users click the ice cream, and only then read about it."""
    at, users = f"{yesterday()}T12:00:00", list(USERS)
    events = [each for user in users[:15] for each in day_of(*ICE, user=user, day=yesterday())]
    outcomes = [
        {"user_id": user, "item_id": id, "kind": kind, "timestamp": at}
        for user in users
        for id in IDS
        for kind in ["impression", "click"][: 1 + (id == "ice" and user in users[:15])]
    ]
    offers = [{"user_id": user, "items": IDS} for user in (users[0], "nobody")]
    files = {"events": events, "offers": offers, "outcomes": outcomes}
    own = SimpleNamespace(
        catalog=given.catalog,
        **{name: write_events(tmp_path / name, files[name]) for name in files},
    )
    (plain, _), (reader, nobody) = rank(own), rank(own, "--outcomes", own.outcomes)

    def log_odds(answer):
        chances = np.array([scores(answer)[id] for id in IDS])
        return np.log(chances / (1 - chances))

    # The reader gets only what anybody gets for each item, and nothing for their interest.
    assert np.ptp(log_odds(nobody)) > 1
    assert np.ptp(log_odds(reader) - log_odds(plain) - log_odds(nobody)) < 0.01


def test_stored_days_count_only_for_later_days_and_only_the_newest_cases_are_kept(
    given, monkeypatch
):
    settings = default_pipeline().settings
    pipeline = default_pipeline().with_inputs(Catalog.read(given.folder / "items.csv", settings))
    (day,) = results(day_of(*ICE, day="2026-04-02"))

    def outcome(day, kind="impression", id="ice"):
        at = datetime(2026, 4, day, 20, tzinfo=settings.day.timezone)
        return Outcome("u1", at.timestamp(), id, kind)

    # The conversion belongs to the day of its impression, when the interest was not known.
    outcomes = [outcome(1), outcome(2), outcome(3, "conversion"), outcome(4), outcome(30)]
    shown = shown_days(pipeline, [*outcomes, outcome(4), outcome(4, id="lost")])
    monkeypatch.setattr(learning_jobs, "MAX_CASES", 3)
    with Pool(pipeline) as pool:
        history = learning_jobs.History(shown, [day.interests.encode().decode()])
        cases, _, unknown, past_limit = learning_jobs.gather(pool, [history])
    assert (cases["shown"].tolist(), cases["chosen"].tolist()) == ([1, 1, 1], [1, 0, 0])
    assert (np.isnan(cases["log_odds"]).tolist(), unknown, past_limit) == (
        [True, False, True],
        1,
        1,
    )


def test_a_file_is_learned_from_ranked_with_and_taken_back(given, db, tmp_path):
    def current():
        with closing(ResultsDatabase.open(db)) as database:
            return json.loads(database.current_record("runner0").encode())

    before = current()
    assert "nothing to undo" in ashiato("learn", "--undo", "--db", db, status=2).stderr
    said = ashiato("learn", "--dry-run", "--db", db).stdout.decode()
    assert ("gain +0." in said, "dry run" in said, current()) == (True, True, before)
    with service(load_settings(None, ["web.port=0"]), db) as client:
        plain = ranked(client, "runner0", IDS)
        assert learned("--db", db)["published"]
        eventually(lambda: ranked(client, "runner0", IDS) != plain)
        answers = [ranked(client, user, IDS) for user in ("runner0", "gourmet0", "nobody")]
        assert_as_liked(*answers)
        after = current()
        assert scores(after).items() < scores(answers[0]).items()
        assert after["items"][0]["id"] == "sale"

        shown = ashiato("learn", "--show", "--db", db).stdout.decode()
        assert "runner" not in shown
        (weights := tmp_path / "weights.json").write_text(shown, "utf-16")  # As PowerShell saves it
        assert rank(given, "--weights", weights) == answers
        again = learned("--db", db)
        assert (again["verdict"], again["published"]) == ("gains", False)

        ashiato("learn", "--undo", "--db", db)
        assert current() == before
        eventually(lambda: ranked(client, "runner0", IDS) == plain)
    ashiato("learn", "--undo", "--db", db)
    assert current() == after
    ashiato("learn", "--clear", "--db", db)
    assert (current(), ashiato("learn", "--show", "--db", db).stdout) == (before, b"null\n")


def leave(command, folder):
    """Erase one user, and let two withdraw a purpose each. Return the file of their consent."""
    consent = [
        {"user_id": "runner1", "version": "1", "purposes": ["ads"]},
        {"user_id": "runner2", "version": "1", "purposes": ["research"]},
    ]
    command("consent", "import", path := write_events(folder / "consent.jsonl", consent))
    command("forget", "runner3")
    return path


def test_users_who_are_erased_or_have_withdrawn_are_in_no_fit(given, db, tmp_path):
    consent = leave(lambda *words: ashiato(*words, "--db", db), tmp_path)
    assert learned("--db", db)["outcomes"]["users"] == len(USERS) - 3
    (stored := tmp_path / "weights").write_bytes(ashiato("learn", "--show", "--db", db).stdout)
    rest = [each for each in given.rows["outcomes"] if each["user_id"] != "runner3"]
    without = "--outcomes", write_events(tmp_path / "rest", rest), "--consent", consent
    assert rank(given, "--weights", stored) == rank(given, *without)


@pytest.mark.parametrize("content", [b"", b"{}", b"\xff\xfe{", b'{"until": 0, "cells": "AA=="}'])
def test_a_file_without_weights_is_refused(given, tmp_path, content):
    (path := tmp_path / "weights").write_bytes(content)
    done = ashiato("run", given.events, "--weights", path, status=2)
    assert "holds no learned weights" in done.stderr


def test_the_stream_follows_the_weights_and_equals_run(given, stream, tmp_path):
    def of_run(*options):
        words = "run", given.events, "--json", "--emit=current", "--at=now", *options
        return sorted(stream.command(*words).stdout.splitlines())

    stream.set(given.catalog.removeprefix("--set="), *AT_ONCE)
    stream.ready(stream.start_worker())
    stream.produce(given.rows["events"])
    stream.command("outcomes", "send", given.outcomes)
    stream.command("close")
    plain = of_run()
    eventually(lambda: stream.last("current") == plain)
    client = stream.start_web("web.only_current=true", f"data_dir={tmp_path / 'edge'}").client
    unweighted = ranked(client, "runner0", IDS)

    assert learned(command=stream.command)["published"]
    (weights := tmp_path / "weights").write_bytes(stream.command("learn", "--show").stdout)
    assert Weights.model_validate_json(weights.read_bytes()).arrays()[1].size
    weighted = of_run("--weights", weights)
    assert weighted != plain
    eventually(lambda: stream.last("current") == weighted)
    eventually(lambda: ranked(client, "runner0", IDS) != unweighted)
    assert_as_liked(*(ranked(client, user, IDS) for user in ("runner0", "gourmet0", "nobody")))

    stream.command("learn", "--undo")
    eventually(lambda: stream.last("current") == plain)
    eventually(lambda: ranked(client, "runner0", IDS) == unweighted)
    leave(stream.command, tmp_path)
    assert learned("--dry-run", command=stream.command)["outcomes"]["users"] == len(USERS) - 3
