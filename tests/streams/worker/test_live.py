"""`current`, through a real broker."""

import json
import time

from tests.support import (
    ICE,
    SHOES,
    day_of,
    event,
    eventually,
    files_holding,
    json_lines,
    yesterday,
)


def just_read(*texts, user="u1"):
    return [event(text, user=user, at=time.time(), event_id=text) for text in texts]


def test_a_page_becomes_an_ad_while_its_day_is_open_and_is_erased_everywhere(stream, tmp_path):
    def answer():
        return web.client.json("/v1/users/u1/recommendations", role="ads")

    (catalog := tmp_path / "items.csv").write_text("id,title\nshoe,running shoes\n")
    stream.set("live.delay_seconds=0.5", "day.grace_seconds=0", "day.settle_seconds=0")
    stream.command("catalog", "publish", catalog)
    web, worker = stream.start_web(), stream.start_worker()
    stream.produce(
        events := day_of(*ICE, day=yesterday()) + day_of(*ICE, user="u2", day=yesterday())
    )
    stream.settles_on(events)
    stream.produce(today := just_read(*SHOES))
    eventually(lambda: [item["id"] for item in answer()["items"]] == ["shoe"])

    stream.set(f"catalog={catalog}")
    stream.settles_on(events + today, "current")
    record = json.loads(stream.last("current")[0])
    looked_up = record | {"group": "treatment"}
    eventually(lambda: answer() == {key: looked_up[key] for key in answer()})
    assert len(stream.last("profiles")) == 2
    assert "running shoes" in web.client.text("/user?id=u1")
    assert stream.metrics(worker)["ashiato_page_to_current_seconds_count"] >= len(today)
    held = json_lines(stream.command("export", "u1").stdout)
    assert [each["record"] for each in held if each["kind"] == "current"] == [record] * 2
    tastes = {each["source"]: each["record"] for each in held if each["kind"] == "taste"}
    assert tastes[f"{stream.settings.kafka.prefix}tastes"] == json.loads(stream.last("tastes")[0])

    clearing = "Clearing the pool's memory after an erasure"
    assert not stream.logged(worker, clearing)
    stream.command("forget", "u1")
    eventually(lambda: stream.logged(worker, clearing))
    for topic in ("current", "tastes"):
        assert [json.loads(each)["user_id"] for each in stream.last(topic)] == ["u2"]
    eventually(lambda: not answer()["interests"])
    eventually(lambda: not files_holding(stream.settings.data_dir, "midsole"))


def test_a_replay_and_a_lost_topic_end_as_run_does(stream, tmp_path):
    stream.set("live.delay_seconds=0")
    worker = stream.start_worker()
    stream.produce(events := day_of(*ICE, day=yesterday(2)) + just_read(*SHOES))
    stream.settles_on(events, "current")
    (words := tmp_path / "ng.txt").write_text("バニラ\nmidsole\n")
    stream.apply(f"text.ng_words={words}")
    stream.command("replay")
    stream.settles_on(events, "current")
    assert b"midsole" not in stream.last("current")[0]

    stream.stop(worker)
    stream.delete_topics("current")
    worker = stream.start_worker()
    stream.settles_on(events, "current")

    # With no worker to do it, `forget` deletes both records itself.
    stream.stop(worker)
    stream.command("forget", "u1")
    assert stream.last("current") == stream.last("tastes") == []
