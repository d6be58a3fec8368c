import json
import re
import time

from aiokafka.admin import NewPartitions

from tests.stream import AT_ONCE
from tests.support import ICE, SHOES, day_of, event, eventually, hooked, write_events


def test_no_page_can_stop_a_partition_or_a_run(stream, tmp_path):
    stream.set(*AT_ONCE)
    env = hooked("poison")
    events = day_of(ICE[0], "crashword", ICE[1], "hangword", "raiseword", ICE[2])
    good = [each for each in events if "word" not in each["text"]]
    causes = [
        "crashed its process, or took too much memory",
        "raised IndexError",
        "took too much CPU time",
    ]
    stream.produce(events)
    worker = stream.start_worker(env=env)

    done = stream.command(
        "run", write_events(tmp_path / "e.jsonl", events), "--json", env=env, status=1
    )
    assert sorted(re.findall("reading the page (.*)", done.stderr)) == causes
    assert "raise IndexError(text)" in done.stderr
    assert done.stdout.splitlines() == stream.run(good)

    eventually(lambda: stream.last("profiles") == done.stdout.splitlines())
    details = sorted(json.loads(value)["detail"] for _, value in stream.messages("failed"))
    assert details == [f"reading the page {cause}" for cause in causes]
    (fault,) = stream.logged(worker, "A fault in Ashiato")
    assert "raise IndexError(text)" in fault["traceback"]
    assert "raiseword" not in worker.log.read_text() + done.stderr


def test_status_and_metrics_tell_the_same_story(stream):
    stream.produce([b"expires"] * 3)
    stream.expire_browse()
    stream.produce([event(SHOES[0], at=time.time()), b"oops"])
    before = json.loads(stream.command("status", "--json").stdout)
    assert (before["workers"], before["lag"]["preprocess"], before["failed"]) == ([], 2, {})
    assert before["last_arrival"].endswith("+09:00")

    worker = stream.ready(stream.start_worker())
    failed = {"expired_unread": 3, "not_json": 1}
    eventually(lambda: (status := stream.status()).open_days == 1 and status.failed == failed)
    eventually(lambda: stream.metrics(worker)["ashiato_open_days"] == 1)
    assert (
        "Open days   1\nFailed      3 expired_unread, 1 not_json"
        in stream.command("status").stdout.decode()
    )

    stream.command("close")
    assert stream.status().open_days == 0
    metrics = stream.metrics(worker)
    for outcome, count in (failed | {"accepted": 1}).items():
        assert metrics[f'ashiato_events_total{{outcome="{outcome}"}}'] == count
    assert metrics["ashiato_close_to_publish_seconds_count"] == 1
    eventually(lambda: stream.metrics(worker)['ashiato_lag{stage="preprocess"}'] == 0)
    assert json.loads(stream.get(worker, "/healthz")) == {"status": "ok"}
    assert stream.logged(worker, "Starting")[0]["metrics"].startswith("http://127.0.0.1:")


def test_two_workers_share_partitions_but_no_cache_and_one_takes_over_on_a_silent_topic(stream):
    first, second = [stream.start_worker(f"day.settle_seconds={wait}") for wait in (3600, 0)]
    stream.stop(stream.ready(second))
    events = [each for user in "abcdef" for each in day_of(*SHOES, user=user)]
    stream.produce(events)
    eventually(lambda: stream.status().open_days == 6)

    second = stream.ready(stream.start_worker("day.settle_seconds=0"))
    folder = stream.settings.data_dir / "workers"
    eventually(lambda: sorted(len(list(f.glob("*.db"))) for f in folder.glob("*/*")) == [1, 2])
    stream.stop(first)
    stream.settles_on(events)


def test_a_worker_refuses_a_change_that_would_split_a_day(stream):
    stream.produce(day_of(*SHOES))
    worker = stream.start_worker()
    eventually(lambda: stream.status().open_days == 1)

    def refusal(*assignments):
        other = stream.start_worker(*assignments)
        assert other.wait() == 2
        return other.log.read_text()

    assert "day.timezone is UTC here, and Asia/Tokyo there" in refusal("day.timezone=UTC")
    refused = stream.command("apply", "--yes", "--set=day.timezone=UTC", status=2)
    assert "the topics hold days of Asia/Tokyo" in refused.stderr
    assert "kafka.partitions is 5, but the topics have 3" in refusal("kafka.partitions=5")
    stream.use(
        lambda broker: broker.admin.create_partitions({broker.name("pages"): NewPartitions(4)})
    )
    assert worker.wait() == 2
    assert "pages has grown from 3 to 4" in refusal("kafka.partitions=4")


def test_replay_recomputes_the_chosen_whole_days(stream, tmp_path):
    stream.set(*AT_ONCE)
    partly_expired, chosen, other = (day_of(*ICE, day=f"2026-04-0{n}") for n in (1, 2, 3))
    stream.start_worker()
    stream.produce(partly_expired[:1])
    stream.command("close")
    stream.expire_browse()
    stream.produce(partly_expired[1:] + chosen + other)
    stream.settles_on(partly_expired + chosen + other)
    old = stream.last("profiles")

    (ng_words := tmp_path / "ng.txt").write_text("アイスクリーム", encoding="utf-8")
    stream.set(f"text.ng_words={ng_words}", "clustering.threshold=0.5")
    assert "`ashiato apply`" in stream.command("replay", status=2).stderr
    stream.apply()
    dry = stream.command("replay", "--dry-run", "--from", "2026-04-02")
    assert (dry.stderr, stream.last("profiles")) == ("2 days (6 events) would be replayed.\n", old)

    for _ in range(2):
        assert stream.command("replay", "--to", "2026-04-02", status=1).stderr.splitlines() == [
            "u1/2026-04-01: left as it is: 1 of its 3 raw events have expired",
            "1 day (3 events) replayed.",
        ]
        assert stream.last("profiles") == [old[0], *stream.run(chosen), old[2]] != old


def test_records_that_a_rebalance_drops_before_the_first_commit_are_read_again(stream):
    stream.produce(events := [each for user in "abcdef" for each in day_of(*SHOES, user=user)])
    environment = hooked("late_fetch")
    worker = stream.start_worker("day.settle_seconds=0", env=environment)
    stream.settles_on(events)
    assert re.search("dropped from .*browse", worker.log.read_text())
