"""Both ends: events come in over HTTP or from another client, and an ad server reads results."""

import json
import subprocess
import sys

from storage.database import delete_database
from tests.support import ICE, ROOT, SHOES, day_of, encode, event, eventually, yesterday

AT_ONCE = ("day.grace_seconds=0", "day.settle_seconds=0")


def item_ids(client):
    found = client.json("/v1/users/u1/recommendations", role="ads")
    return [item["id"] for item in found["items"]]


def test_serve_takes_events_follows_the_catalog_and_rebuilds_its_database(stream, tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nold,running shoes\n")
    stream.set(*AT_ONCE, f"catalog={catalog}")
    serve = stream.start_web(command="serve")
    client, events = serve.client, day_of(*SHOES, *ICE, day=yesterday())
    bodies = [
        json.dumps(events[0], indent=2),
        json.dumps([events[1], event(at="noon")]),
        b"\n".join([b"{oops", *map(encode, events[2:])]),
    ]
    answers = [client.call("POST", "/v1/events", each, role="ingest") for each in bodies]
    assert [answer.status for answer in answers] == [202] * 3
    rejected = [r for answer in answers for r in json.loads(answer.body)["rejected"]]
    assert [(r["position"], r["reason"]) for r in rejected] == [(2, "bad_time"), (1, "not_json")]
    stream.settles_on(events)
    eventually(lambda: item_ids(client) == ["old"])

    catalog.write_text("id,title\nnew,アイスクリーム\nnew,twice\n")
    eventually(lambda: stream.metrics(serve)["ashiato_catalog_broken"])
    assert item_ids(client) == ["old"]
    profiles = stream.messages("profiles")
    catalog.write_text("id,title\nnew,アイスクリーム\n")
    eventually(lambda: item_ids(client) == ["new"])
    assert stream.last("recommendations") == stream.run(events, "recommendations")
    assert stream.messages("profiles") == profiles

    delete_database(stream.settings.data_dir / "web.db")
    eventually(
        lambda: client.call("GET", "/v1/users").status == 200 and item_ids(client) == ["new"]
    )
    stream.stop(serve)


def test_the_examples(stream, tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nc1,running shoes\n")
    stream.set(f"catalog={catalog}")
    stream.start_worker()
    stream.produce(day_of(*SHOES, user="expired"))
    kafka = stream.settings.kafka

    def example(name, topic, *more):
        return [
            sys.executable,
            ROOT / "examples" / name,
            kafka.bootstrap,
            kafka.prefix + topic,
            *more,
        ]

    producer = example("producer.py", "browse", "u1", "https://a.example/")
    subprocess.run(producer, input=f"<p>{SHOES[0]}</p>".encode(), check=True)
    with (output := tmp_path / "live").open("wb") as file:
        consumer = subprocess.Popen(example("consumer.py", "current"), stdout=file)
    try:
        eventually(lambda: output.read_text().endswith('[["u1", "c1"]]\n'))
        stream.command("forget", "u1")
        eventually(lambda: output.read_text().endswith('[["u1", "c1"]]\n[]\n'))
    finally:
        consumer.kill()
        consumer.wait()
