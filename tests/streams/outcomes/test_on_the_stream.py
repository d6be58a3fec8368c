"""Outcomes on a real broker: all ways in, and the promises of privacy."""

import json
import random
import time

from storage.database import delete_database
from tests.outcomes import counts, outcome, post, rows
from tests.stream import AT_ONCE
from tests.support import (
    SHOES,
    day_of,
    eventually,
    files_holding,
    json_lines,
    write_events,
    yesterday,
)


def reported(stream):
    return json.loads(stream.command("report", "--json").stdout)


def test_all_ways_in_give_one_report_on_every_service(stream, tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nshoes,Trail running shoes\n")
    stream.set(*AT_ONCE, f"catalog={catalog}", "web.min_users=1")
    stream.start_worker()
    web = stream.start_web()
    at = f"{yesterday()}T12:00:00"
    given = [outcome(user=user, item="shoes", at=at) for user in ("u1", "u2", "u3")]
    given += [outcome("click", item="shoes", at=at), outcome("conversion", at=at, value=12.5)]
    bad = [b"{", outcome("hover"), outcome(at="tomorrow")]

    stream.produce(random.Random(0).sample([*given[:3], *bad], 6), "outcomes")
    assert post(web.client, given[:0:-1])["accepted"] == 4
    path = write_events(tmp_path / "log.jsonl", [given[4], bad[1], given[3]])
    done = stream.command("outcomes", "send", path, status=1)
    assert "log.jsonl:2: bad_field: kind should be" in done.stderr
    assert counts(web.client.json("/v1/report", role="analyst")) == (3, 1, 1, 3)

    # The day that explains the click comes after it.
    stream.produce(day_of(*SHOES, day=yesterday(2)))
    stream.command("close")
    eventually(
        lambda: "none" in (by := rows(web.client.json("/v1/report"), "grounds")) and len(by) > 1
    )
    report = web.client.json("/v1/report")
    assert rows(report, "grounds")["none"] == (2, 0)
    assert (report["value"], report["pending_users"]) == (12.5, 0)
    assert reported(stream) == report

    failures = eventually(lambda: len(named := stream.messages("failed")) == 3 and named)
    failures = [json.loads(value) for _, value in failures]
    assert {each["reason"] for each in failures} == {"not_json", "bad_field", "bad_time"}
    place = "{topic}:{partition}@{offset}".format(**max(failures, key=lambda each: each["reason"]))
    assert stream.command("event", place).stdout == b"{\n"


def test_what_is_erased_or_withdrawn_never_comes_back(stream, tmp_path):
    stream.set(*AT_ONCE, "web.min_users=1")
    stream.ready(worker := stream.start_worker())
    web = stream.start_web()
    users = ("stays", "erased-user", "blocked-user", "withdrawn-user")
    given = [outcome(user=user, item=f"item-of-{user}") for user in users]
    given.append(outcome(user="erased-user", at=time.time() + 3600))  # A fast clock dated it.
    post(web.client, given)
    assert counts(web.client.json("/v1/report")) == (5, 0, 0, 4)
    held = json_lines(stream.command("export", "erased-user").stdout)
    assert sorted(each["source"][-6:] for each in held if each["kind"] == "outcome") == [
        *["tcomes"] * 2,
        *["web.db"] * 2,
    ]
    stream.command("backup", backup := tmp_path / "backup.gz")

    assert "2 outcomes erased" in stream.command("forget", "erased-user").stdout.decode()
    assert web.client.call("DELETE", "/v1/users/blocked-user?block=true").status == 200
    for purposes in (["research"], ["ads", "research"]):
        body = json.dumps({"version": "1", "purposes": purposes})
        assert web.client.call("PUT", "/v1/users/withdrawn-user/consent", body).status == 200
    post(web.client, [*given, outcome(user="blocked-user", at=time.time() + 1)])
    assert sum(b"withdrawn-user" in value for _, value in stream.messages("outcomes")) == 1
    assert counts(web.client.json("/v1/report")) == (1, 0, 0, 1)
    data = stream.settings.data_dir
    eventually(lambda: not any(files_holding(data, user) for user in users[1:]))

    # A service that starts from nothing reads the whole topic, which still has them all.
    stream.stop(web)
    delete_database(data / "web.db")
    web = stream.start_web()
    assert counts(web.client.json("/v1/report")) == (1, 0, 0, 1)
    assert not any(files_holding(data, user) for user in users[1:])

    # The topic is lost, or the installation is of release 0.2, which had none.
    stream.stop(worker)
    stream.stop(web)
    stream.delete_topics("outcomes")
    assert "outcomes that the topics have lost" in stream.command("backup", backup, status=2).stderr
    for _ in range(2):
        stream.command("restore", backup)
    ((_, restored),) = stream.messages("outcomes")
    assert json.loads(restored)["user_id"] == "stays"
    web = stream.start_web()
    post(web.client, [outcome(user="erased-user", at=time.time())])
    assert counts(web.client.json("/v1/report")) == (2, 0, 0, 2)


def test_a_sender_without_settings_reads_times_in_the_installations_zone(stream, tmp_path):
    log = write_events(tmp_path / "log.jsonl", [outcome(at="2026-04-02T12:00:00")])
    assert "is in Asia/Tokyo" in stream.command("outcomes", "send", log).stderr
    stream.command("apply", "--set=day.timezone=America/New_York")
    assert stream.command("outcomes", "send", log).stderr == "1 outcome sent.\n"
    times = sorted(json.loads(value)["timestamp"] for _, value in stream.messages("outcomes"))
    assert times == ["2026-04-02T03:00:00+00:00", "2026-04-02T16:00:00+00:00"]


def test_an_outcome_expires_by_its_first_arrival(stream):
    month_ago = time.time() - 30 * 86400
    old = outcome(user="old", at=month_ago, first_arrival=month_ago)
    stream.produce([old, outcome(at=month_ago, first_arrival=time.time() + 1e6)], "outcomes")
    assert counts(reported(stream)) == (1, 0, 0, 1)
    config = stream.config("outcomes")
    assert (config["retention.ms"], config["cleanup.policy"]) == (str(28 * 86400_000), "delete")
