"""Segments, through a real broker."""

import json
import os
import time

from tests.support import ICE, SHOES, day_of, event, eventually, yesterday

SHOPPERS = {"id": "shoes", "name": "Runners", "about": ["running shoes"]}
SWEET = {"id": "ice", "name": "アイス好き", "keyword": ["アイス"], "not_keyword": ["midsole"]}


def test_membership_follows_pages_and_segments_and_ends_as_run_does(stream, tmp_path):
    def members():
        paths = (f"/v1/users/{id}/recommendations" for id in ("u1", "u2"))
        return [web.client.json(path, role="ads")["segments"] for path in paths]

    def settles_on(events):
        (shown := tmp_path / "shown.json").write_bytes(stream.command("segments", "show").stdout)
        stream.set(f"segments={shown}")
        stream.settles_on(events, "current")
        stream.assignments.pop()

    def records_of(user_id):
        return sum(key == user_id for key, _ in stream.messages("current"))

    (file := tmp_path / "segments.json").write_text(json.dumps([SWEET]))
    stream.set("live.delay_seconds=0.5", "day.grace_seconds=0", "day.settle_seconds=0")
    web, worker = stream.start_web(), stream.start_worker(f"segments={file}")
    events = day_of(*ICE, day=yesterday()) + day_of(*ICE, user="u2", day=yesterday())
    stream.produce(events)
    eventually(lambda: members() == [["ice"], ["ice"]])

    # A page of the open day takes its reader out of one segment.
    stream.produce(today := [event(text, at=time.time(), event_id=text) for text in SHOES])
    eventually(lambda: members() == [[], ["ice"]])
    settles_on(events + today)

    # A new segment publishes the record of its one member.
    before = records_of(b"u1"), records_of(b"u2")
    assert web.client.call("PUT", "/v1/segments/shoes", json.dumps(SHOPPERS)).status == 200
    eventually(lambda: members() == [["shoes"], ["ice"]])
    settles_on(events + today)
    assert (records_of(b"u1"), records_of(b"u2")) == (before[0] + 1, before[1])

    # The worker refuses a sensitive segment in its file.
    file.write_text(json.dumps([SWEET | {"name": "Krebspatienten"}]))
    eventually(lambda: "is about a sensitive subject" in worker.log.read_text())

    # Segments outlive the worker, and its older file does not bring a deleted one back.
    stream.stop(worker)
    file.write_text(json.dumps([SWEET]))
    os.utime(file, (1, 1))
    (only := tmp_path / "only.json").write_text(json.dumps([SHOPPERS]))
    assert stream.command("segments", "publish", only).stdout.endswith(b"Deleted: ice\n")
    stream.start_worker(f"segments={file}")
    eventually(lambda: members() == [["shoes"], []])
    settles_on(events + today)
    assert [each["id"] for each in web.client.json("/v1/segments")] == ["shoes"]
