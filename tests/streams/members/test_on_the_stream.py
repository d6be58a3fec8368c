"""Members' records on real workers, web services and topics."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from streams.admin import requests
from tests.stream import AT_ONCE
from tests.streams.admin.in_process import QuickStream
from tests.streams.members.readers import CATALOG, day_of_both, labels, put, shoes_label
from tests.support import (
    ICE,
    SHOES,
    VOLCANO,
    day_of,
    event,
    eventually,
    files_holding,
    json_lines,
    write_events,
    yesterday,
)

RESULTS = ("profiles", "recommendations", "interests", "current", "tastes")


def started(stream):
    (catalog := stream.folder / "items.csv").write_text(CATALOG)
    stream.set(f"catalog={catalog}", *AT_ONCE)
    return stream.ready(stream.start_worker()), stream.start_web().client


def records(stream, topic, user):
    return [each for each in json_lines(b"\n".join(stream.last(topic))) if each["user_id"] == user]


def topics_with(stream, user):
    return {topic for topic in RESULTS if records(stream, topic, user)}


def as_anyone(stream, topic, user):
    return [each | {"user_id": ""} for each in records(stream, topic, user)]


def equals_run(stream, events):
    """Wait until the topics have what `run` gives for these events and the members' records."""
    (consent := stream.folder / "consent.jsonl").write_bytes(
        stream.command("consent", "export").stdout
    )
    path = write_events(stream.folder / "events.jsonl", events)
    for topic in ("profiles", "recommendations", "current"):
        at = ["--at", "now"] * (topic == "current")
        done = stream.command("run", path, "--json", "--consent", consent, "--emit", topic, *at)
        eventually(lambda: stream.last(topic) == sorted(done.stdout.splitlines()))  # noqa: B023


def page_of_now(user, text):
    return event(text, user=user, at=datetime.now(UTC).isoformat())


def test_withdrawals_and_removals_reach_every_topic_and_can_be_undone(stream):
    worker, web = started(stream)
    put(web, "never", "consent", version="1", purposes=["research"])
    events = [each for user in ("ann", "bob", "cy", "never") for each in day_of_both(user, 2)]
    events += day_of(*ICE, user="plain", day=yesterday(2))
    stream.produce(events)
    eventually(lambda: [len(stream.last(topic)) for topic in RESULTS] == [5, 4, 5, 4, 4])
    before = {topic: stream.last(topic) for topic in RESULTS}

    put(web, "ann", "consent", version="1", purposes=["research"])
    put(web, "bob", "consent", version="1", purposes=["ads"])
    label = shoes_label(*records(stream, "current", "cy"))
    put(web, "cy", "preferences", blocked_interests=[label])
    unknown = web.json("/v1/users/nobody/recommendations", role="ads")
    assert web.json("/v1/users/ann/recommendations", role="ads") == unknown | {"user_id": "ann"}
    assert "bob" not in web.text("/v1/users", role="analyst")
    eventually(lambda: topics_with(stream, "ann") == {"profiles", "interests"})
    eventually(lambda: topics_with(stream, "bob") == set(RESULTS) - {"profiles"})
    # It is as if the pages on shoes had never been read.
    for topic in RESULTS[1:]:
        eventually(lambda: as_anyone(stream, topic, "cy") == as_anyone(stream, topic, "plain"))  # noqa: B023
    equals_run(stream, events)
    for topic in ("recommendations", "current"):  # Not even a tombstone names this user.
        assert not any(key.startswith(b"never") for key, _ in stream.messages(topic))

    for user in ("ann", "bob"):
        put(web, user, "consent", version="1", purposes=["ads", "research"])
    put(web, "cy", "preferences", blocked_interests=[])
    eventually(lambda: {topic: stream.last(topic) for topic in RESULTS} == before)

    # Ad servers that read only `current` need not wait for a worker.
    stream.stop(worker)
    put(web, "ann", "consent", version="1", purposes=["research"])
    assert not topics_with(stream, "ann") & {"current", "tastes"}


def test_a_pause_holds_for_late_pages_and_a_replay_and_consent_may_be_required(stream):
    stream.set("privacy.require_consent=true")
    worker, web = started(stream)
    stream.produce([early := page_of_now("ann", VOLCANO)])
    eventually(lambda: stream.metrics(worker)['ashiato_events_total{outcome="no_consent"}'] == 1)
    put(web, "ann", "consent", version="1", purposes=["ads", "research"])
    put(web, "ann", "preferences", paused_until="resumed")
    paused = [page_of_now("ann", text) for text in SHOES]
    assert web.call("POST", "/v1/events", json.dumps(paused[0])).status == 202
    put(web, "ann", "preferences", paused_until=None)
    kept = [page_of_now("ann", text) for text in ICE]
    stream.produce([paused[1], *kept, page_of_now("stranger", VOLCANO)])
    stream.command("close")
    assert [each["revision"] for each in records(stream, "profiles", "ann")] == [len(ICE)]
    stream.command("replay")
    equals_run(stream, [*paused, *kept, page_of_now("stranger", VOLCANO)])
    assert not any(b"midsole" in v or b"asalt" in v for _, v in stream.messages("pages"))
    raw = [each["record"] for each in json_lines(stream.command("export", "ann").stdout)]
    assert [each in raw for each in (early, *paused)] == [True, False, True]


def test_a_withdrawal_outlives_the_topics_an_older_backup_and_the_members_data(stream):
    _, web = started(stream)
    events = [each for user in ("ann", "bob", "cy") for each in day_of_both(user)]
    for user in ("ann", "bob", "cy"):
        put(web, user, "consent", version="1", purposes=["ads", "research"])
    put(web, "cy", "preferences", blocked_interests=["zanzibar"])
    stream.produce(events)
    eventually(lambda: len(stream.last("recommendations")) == 3)
    stream.command("backup", backup := stream.folder / "backup.gz")

    # Two services take one purpose each, and neither knows of the other.
    other = stream.start_web(f"data_dir={stream.folder / 'other'}").client
    with ThreadPoolExecutor() as threads:
        blocks = threads.submit(put, web, "bob", "preferences", blocked_categories=["Pets"])
        threads.submit(put, other, "bob", "consent", version="2", purposes=["research"]).result()
        blocks.result()
    put(web, "cy", "consent", version="1", purposes=["research"])
    stream.command("forget", "cy")
    eventually(lambda: not files_holding(stream.settings.data_dir, "zanzibar"))
    assert not any(b"zanzibar" in each for each in stream.last("members"))
    history = web.json("/v1/users/bob/consent")["history"]

    for process in stream.workers:
        stream.stop(process)
    stream.delete_all_topics()
    eventually(
        lambda: stream.use(lambda broker: broker.whole("members")) and not stream.last("members")
    )
    stream.command("restore", backup)
    assert not any(b"zanzibar" in each for each in stream.last("members"))
    fresh = f"data_dir={stream.folder / 'fresh'}"
    stream.start_worker(fresh)
    web = stream.start_web(fresh).client
    equals_run(stream, events[: 2 * len(events) // 3])
    assert topics_with(stream, "bob") == {"profiles", "interests"}
    assert web.json("/v1/users/bob/consent")["history"] == history
    assert web.json("/v1/users/bob/preferences")["blocked_categories"] == ["422"]
    assert "ads" not in web.json("/v1/users/cy/consent")["purposes"]

    # The topic alone is lost, and comes back from the ledger of a worker that was running.
    kept = stream.last("members")
    stream.kill(stream.workers[-1])
    stream.delete_topics("members")
    eventually(lambda: stream.last("members") == kept)
    assert labels(*records(stream, "current", "ann"))
    assert not records(stream, "current", "bob")


def test_a_dead_worker_that_is_still_listed_holds_up_no_withdrawal_and_no_backup(
    stream, monkeypatch
):
    monkeypatch.setattr(requests, "NO_WORKER_SECONDS", 0)
    worker, web = started(stream)
    users = ("ann", "bob", "returns")
    stream.produce([each for user in users for each in day_of_both(user, 2)])
    eventually(lambda: [len(stream.last(topic)) for topic in RESULTS] == [3] * len(RESULTS))
    put(web, "returns", "consent", version="1", purposes=["research"])
    eventually(lambda: topics_with(stream, "returns") == {"profiles", "interests"})
    put(web, "returns", "consent", version="1", purposes=["ads", "research"])
    eventually(lambda: topics_with(stream, "returns") == set(RESULTS))

    stream.kill(worker)
    put(web, "ann", "consent", version="1", purposes=["research"])
    stream.produce([page_of_now("bob", ICE[0])])
    said = QuickStream.of(stream).command("backup", stream.folder / "backup.gz").stderr
    assert "No worker runs, so 1 waiting event will not be in it." in said
    eventually(lambda: not topics_with(stream, "ann") & {"current", "tastes"})
    assert topics_with(stream, "bob") == set(RESULTS)
    assert topics_with(stream, "returns") == set(RESULTS)
