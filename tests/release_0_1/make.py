"""How stored.tar.xz was made. It runs only in a checkout of release 0.1, commit d41103e:

    PYTHONPATH=. python THIS_FILE

Four users of the demo, moved to the days up to 2026-04-03, go through `run --db` and through a
worker and the web service. Their days are closed, p04 is forgotten, p06 is forgotten and blocked,
and p01's last day comes afterwards and stays open. The library holds ten of the demo's pages.
"""

import json
import tarfile
import time
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streams.demo.sample import CATALOG, sample_lines
from streams.kafka.local_broker import local_broker
from streams.kafka.progress import committed_offsets
from streams.kafka.topics import topic_configs
from tests.stream import Stream
from tests.support import eventually, write_events, yesterday

LAST_DAY = date(2026, 4, 3)
SET_ON_THE_TOPIC = 1


def demo_events():
    shift = date.fromisoformat(yesterday()) - LAST_DAY
    for line in sample_lines(ZoneInfo("Asia/Tokyo")):
        if (event := json.loads(line.raw))["user_id"] in ("p01", "p02", "p04", "p06"):
            moved = datetime.fromisoformat(event["timestamp"]) - shift
            yield event | {"timestamp": moved.isoformat()}


async def dump(broker, settings):
    topics, committed = {}, await committed_offsets(broker)
    for topic in topic_configs(settings):
        resource = ConfigResource(ConfigResourceType.TOPIC, broker.name(topic))
        (response,) = await broker.admin.describe_configs([resource])
        entries, whole = response.resources[0][4], await broker.whole(topic)
        async with broker.read(whole) as records:
            topics[topic] = {
                "config": {e[0]: e[1] for e in entries if e[3] == SET_ON_THE_TOPIC},
                "committed": [committed.get(tp) for tp in sorted(whole)],
                "records": [
                    [r.partition, r.offset, r.timestamp, *map(text, (r.key, r.value))]
                    async for r in records
                ],
            }
    return {"made_at": round(time.time()), "topics": topics}


def text(raw):
    return raw and raw.decode()


def make(stream, data):
    events, scratch = list(demo_events()), stream.folder / "events.jsonl"
    late = [e for e in events if e["user_id"] == "p01" and e["timestamp"] > str(LAST_DAY)]
    stream.set(f"data_dir={data}", f"catalog={CATALOG}", "kafka.partitions=3")
    stream.set("day.settle_seconds=3600")
    stream.command("run", write_events(scratch, events), "--db", data / "results.db")
    pages = {e["url"].rpartition("/")[2]: e["html"] for e in events}
    (shelf := stream.folder / "shelf").mkdir()
    for name in list(pages)[:10]:
        (shelf / f"{name}.html").write_text(pages[name])
    stream.command("library", "add", ".", cwd=shelf)

    worker, web = stream.start_worker(), stream.start_web()
    stream.command("send", write_events(scratch, [e for e in events if e not in late]))
    stream.command("close")
    stream.command("forget", "p04")
    stream.command("forget", "p06", "--block")
    stream.produce([*late, b"no event"])
    eventually(lambda: stream.messages("failed"))
    eventually(lambda: len(web.client.json("/v1/users")["users"]) == 2)
    time.sleep(10)  # For the last pages and commits
    stream.stop(worker)
    stream.stop(web)
    dumped = stream.use(lambda broker: dump(broker, stream.settings))
    (data / "topics.json").write_text(json.dumps(dumped, ensure_ascii=False))


def pack(data):
    with tarfile.open(Path(__file__).with_name("stored.tar.xz"), "w:xz") as archive:
        for path in sorted([*data.rglob("*.db"), *data.rglob("*-wal"), data / "topics.json"]):
            member = tarfile.TarInfo(str(path.relative_to(data)))
            member.size, member.mode = path.stat().st_size, 0o600
            with path.open("rb") as file:
                archive.addfile(member, file)


if __name__ == "__main__":
    with TemporaryDirectory() as name, local_broker(Path(name, "kafka")) as kafka:
        with Stream(kafka.bootstrap, "old.", Path(name)) as stream:
            make(stream, Path(name, "data"))
        pack(Path(name, "data"))
