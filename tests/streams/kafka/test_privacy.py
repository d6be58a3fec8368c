import json
import random
import shutil
from typing import get_args

from streams.kafka.broker import Topic
from tests.support import ICE, SHOES, day_of, encode, event, eventually, files_holding, json_lines
from tests.traffic import browse

AT_ONCE = ("day.grace_seconds=0", "day.settle_seconds=0")
# Each detail, and the part of it that must be found nowhere.
CANARIES = {
    "zorvath.quill@mail.example": "zorvath",
    "+81 90-0000-4821": "0000-4821",
    "4929 1177 3388 5526": "1177 3388",
    "Account number 73920184": "73920184",
    "ghp_Xq7Lm2Vb9Tz4Kd8Rw1Np6Yc3Hs5Jf0Ag": "Xq7Lm2Vb9",
    "58 Wrenthorpe Avenue, Oxbury, OR 97035": "Wrenthorpe",
    "東京都港区鵺ヶ森3-14-15": "鵺ヶ森",
    "鷺沼蛍子さん、こんにちは": "鷺沼",
    "Signed in as Thessaly Varnhold": "Varnhold",
}


def test_no_canary_gets_past_browse(stream):
    stream.set(*AT_ONCE)
    web, _ = stream.start_web(), stream.start_worker()
    events, malformed = [], []
    for number, (detail, part) in enumerate(CANARIES.items()):
        text = f"The kayak has a rudder.\n{detail}\nA marmoset paddles the kayak {number}."
        url = f"https://{part.encode().hex()}:pw@a.example/x?q={part}#{part}"
        header = f"<header>{detail}</header><title>{detail} | Kayaks</title><p>{text}</p>"
        events += [
            event(text, title=f"Kayak: {detail}", url=url, referrer=url, event_id=f"t{number}"),
            event(html=header, content_type=f"text/html; x={detail}", event_id=f"h{number}"),
            event(text, url=f"https://a.example/{detail}/x", event_id=f"u{number}"),
        ]
        malformed += [detail.encode(), event(at=detail), event(user=[detail]), {detail: detail}]
        malformed += [event(body_base64="AAAA", content_encoding=detail)]
    stream.produce(events + malformed)
    posted = web.client.call("POST", "/v1/events", b"\n".join(map(encode, events + malformed)))
    stream.command("close")
    eventually(lambda: len(stream.messages("failed")) >= len(malformed))
    eventually(lambda: "marmoset" in web.client.text("/v1/users/u1/profiles"))

    metrics = web.client.text("/metrics") + stream.get(stream.workers[1], "/metrics")
    (stream.folder / "answers").write_bytes(posted.body + metrics.encode())
    everything = b"\n".join(
        value
        for topic in get_args(Topic)
        if topic != "browse"
        for _, value in stream.messages(topic)
    )
    (stream.folder / "topics").write_bytes(everything)
    assert {part: files_holding(stream.folder, part) for part in CANARIES.values()} == {
        part: [] for part in CANARIES.values()
    }
    ordinary = " ".join(path.name for path in files_holding(stream.folder, "marmoset"))
    assert all(name in ordinary for name in ("topics", "web.db", "pages-"))
    for path in stream.settings.data_dir.rglob("*"):
        assert path.name == "lock" or path.stat().st_mode & 0o077 == 0 or path.is_dir(), path


def test_a_user_forgotten_in_mid_traffic_stays_forgotten(stream):
    stream.set(*AT_ONCE)
    rng, own = random.Random(0), day_of(*ICE, *SHOES, user="leaver")
    others = [browse(rng, f"u{n % 5}", n) for n in range(300)]
    web, worker = stream.start_web(), stream.start_worker()
    stream.produce(own[:3] + others[:50])
    eventually(lambda: web.client.json("/v1/users/leaver/profiles")["profiles"])
    exported = json_lines(stream.command("export", "leaver").stdout)
    assert {line["kind"] for line in exported} >= {"event", "visit", "profile", "recommendation"}

    stream.produce(others[50:] + own[3:])  # In flight
    said = stream.command("forget", "leaver").stdout.decode()
    assert said.startswith("1 day erased.\nRaw events stay in browse until 20")
    eventually(lambda: not files_holding(stream.settings.data_dir, "leaver"))

    def published():
        messages = stream.messages("profiles") + stream.messages("recommendations")
        return [value for key, value in messages if key.startswith(b"leaver/") and value]

    before = published()
    stream.kill(worker)
    shutil.rmtree(stream.settings.data_dir / "workers")
    stream.start_worker()
    assert "leaver" not in stream.command("replay").stderr
    stream.settles_on(others)
    assert published() == before
    eventually(lambda: not files_holding(stream.settings.data_dir, "leaver"))
    assert not any(b'replay_id":"' in v for k, v in stream.messages("pages") if k == b"leaver")

    stream.produce(own[:2])  # Without a block, new events count, and they alone.
    stream.settles_on(others + own[:2])


def test_a_block_drops_new_events_until_it_is_lifted(stream):
    stream.set(*AT_ONCE)
    assert "check its spelling" in stream.command("forget", "u1", "--block").stdout.decode()
    web, worker = stream.start_web(), stream.start_worker()
    other = day_of(*SHOES, user="a/b")
    stream.produce(day_of(*ICE) + other)
    stream.settles_on(other)
    assert stream.metrics(worker)['ashiato_events_total{outcome="blocked"}'] == 3
    assert not any(key == b"u1" for key, _ in stream.messages("pages"))

    eventually(lambda: web.client.json("/v1/users")["users"])
    erasure = json.loads(web.client.call("DELETE", "/v1/users/a%2Fb?block=true").body)
    assert (erasure["days"], web.client.json("/v1/users")["users"]) == (1, [])
    stream.command("forget", "u1", "--unblock")
    stream.produce(other + day_of(*SHOES))
    stream.settles_on(day_of(*SHOES))


def test_days_expire_everywhere_on_a_silent_topic(stream):
    stream.set(*AT_ONCE, f"retention_days={12 / 86400}")
    web, _ = stream.start_web(), stream.ready(stream.start_worker())
    stream.produce(day_of(*SHOES))
    eventually(lambda: web.client.json("/v1/users")["users"])
    eventually(lambda: not stream.last("profiles") + stream.last("recommendations"))
    eventually(lambda: not files_holding(stream.settings.data_dir, "midsole"))
    assert web.client.json("/v1/users")["users"] == []


def test_an_erased_profile_is_compacted_away_on_a_silent_topic(stream):
    stream.set(*AT_ONCE, f"raw_retention_days={3 / 3600}")  # Segments of three seconds
    stream.start_worker()
    stream.produce(day_of(*SHOES))
    eventually(lambda: stream.last("profiles"))
    stream.command("forget", "u1")
    eventually(lambda: not any(value for _, value in stream.messages("profiles")))
