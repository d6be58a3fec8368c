"""One set of settings and one catalog, whatever each process was given."""

import json
import shutil
import time

from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streams.catalog.catalog import Catalog
from streams.installation.catalog import CatalogTopic
from streams.worker.supervisor import join
from tests.stream import Stream
from tests.support import ICE, SHOES, ashiato, day_of, event, eventually, yesterday

AT_ONCE = ("day.grace_seconds=0", "day.settle_seconds=0")
DAY_MS = 86_400_000


def retention(stream, topic="profiles"):
    return int(stream.config(topic)["retention.ms"]) / DAY_MS


def item_ids(stream):
    return [i["id"] for each in stream.last("recommendations") for i in json.loads(each)["items"]]


def test_a_later_worker_takes_the_settings_or_is_refused_before_it_touches_anything(
    stream, tmp_path
):
    (words := tmp_path / "ng.txt").write_text("midsole")
    bare = list(stream.assignments)
    stream.set(*AT_ONCE, "retention_days=90", f"text.ng_words={words}")
    stream.set("privacy.private_hosts=wiki.example")
    stream.use(lambda _: join(stream.settings))
    events = [*day_of(*SHOES), event(ICE[0], url="https://wiki.example/plans")]
    expected, before = stream.run(events), stream.messages("settings")

    stream.assignments = bare
    words.write_text("heel")
    stray = ["--set=retention_days=0.00001", f"--set=text.ng_words={words}"]
    refusal = stream.command("worker", *stray, status=2).stderr
    assert "retention_days is 1e-05 here, and 90 there; text.ng_words is a list of 1" in refusal
    assert "`ashiato apply`" in refusal

    stream.start_worker()
    stream.produce(events)
    eventually(lambda: stream.last("profiles") == expected)
    assert b"wiki.example" not in expected[0]
    assert (retention(stream), stream.messages("settings")) == (90, before)


def test_running_workers_follow_apply_which_keeps_what_it_was_not_given(stream):
    worker = stream.start_worker(*AT_ONCE, "privacy.private_hosts=wiki.example")
    web = stream.start_web("retention_days=0.00001")
    stream.produce(day_of(*SHOES))
    eventually(lambda: stream.last("profiles"))

    def apply(*options, status=0):
        return stream.command("apply", *options, status=status).stdout.decode().splitlines()

    shorter = "--set=retention_days=0.00001"
    # The last line counts records, to which the worker adds its marks.
    assert apply(shorter, "--dry-run")[:-1] == (said := apply(shorter, status=2))[:-1]
    assert said[0] == "retention_days: 28 → 1e-05"
    assert said[-1].startswith("The shorter retention deletes, for good, up to ")
    assert retention(stream) == 28

    said = apply("--set=retention_days=10", "--set=clustering.threshold=0.5")
    assert "privacy.private_hosts was not given, and stays wiki.example" in said
    assert retention(stream) == 10
    assert apply("--set=privacy.private_hosts=")[0] == "privacy.private_hosts: wiki.example → none"
    stream.set("clustering.threshold=0.5")
    stream.produce(late := [event(ICE[0], url="https://wiki.example/plans")])
    stream.settles_on(day_of(*SHOES) + late)
    assert worker.poll() is None
    eventually(lambda: "wiki.example" in web.client.text("/v1/users/u1/profiles"))


def test_no_worker_shortens_the_retention_that_an_operator_gave_a_topic(stream):
    async def lengthen(broker):
        config = {"retention.ms": str(30 * DAY_MS)}
        resource = ConfigResource(ConfigResourceType.TOPIC, broker.name("browse"), config)
        await broker.admin.alter_configs([resource])

    stream.use(lambda _: join(stream.settings))
    stream.use(lengthen)
    eventually(lambda: retention(stream, "browse") == 30)
    stream.use(lambda _: join(stream.settings))
    eventually(lambda: stream.config("browse")["message.timestamp.type"] == "LogAppendTime")
    assert retention(stream, "browse") == 30


def test_the_first_worker_shortens_a_retention_only_where_that_deletes_nothing(stream):
    stream.produce(day_of(*SHOES))
    time.sleep(0.1)
    stream.set("raw_retention_days=0.000001")
    stream.use(lambda _: join(stream.settings))
    assert retention(stream, "browse") == 7


def test_a_worker_does_not_guess_the_settings_after_their_topic_was_lost(stream):
    stream.stop(stream.ready(stream.start_worker("privacy.private_hosts=wiki.example")))
    stream.delete_topics("settings")
    assert "run `ashiato apply`" in stream.command("worker", status=2).stderr


def test_the_last_good_catalog_outlives_every_restart(stream, tmp_path):
    stream.set(*AT_ONCE)
    path, given = tmp_path / "items.csv", f"catalog={tmp_path / 'items.csv'}"
    path.write_text("id,title\nv1,\n")
    assert "row 2" in stream.command("worker", f"--set={given}", status=2).stderr
    path.write_text("id,title\nv1,running shoes\n")
    stale = shutil.copy(path, tmp_path / "stale.csv")
    worker = stream.start_worker(given)
    stream.produce(day_of(*SHOES, day=yesterday()))
    eventually(lambda: item_ids(stream) == ["v1"])
    path.write_text("id,title\nv2,running shoes\n")
    eventually(lambda: item_ids(stream) == ["v2"])

    path.write_text("id,title\n")
    eventually(lambda: stream.metrics(worker)["ashiato_catalog_broken"])
    assert "add --yes" in stream.command("catalog", "publish", path, status=2).stderr
    path.write_text("id,title\nv3,\n")
    published = stream.messages("recommendations")
    for assignments in ([given], [f"catalog={stale}"]):
        stream.stop(worker)
        worker = stream.ready(stream.start_worker(*assignments))
        stream.command("close")
        assert stream.messages("recommendations") == published

    said = stream.command("catalog", "publish", stale).stdout
    assert said == b"Published 1 item (1 new, 0 changed, 1 withdrawn).\n"
    eventually(lambda: item_ids(stream) == ["v1"])
    stream.apply("catalog=")
    eventually(lambda: item_ids(stream) == [])


def test_a_catalog_of_many_records_comes_back_as_it_was_and_leaves_none_behind(
    stream, tmp_path, monkeypatch
):
    monkeypatch.setattr("streams.installation.catalog._PART_BYTES", 40)
    (path := tmp_path / "items.csv").write_text(
        "id,title,keywords,end,bid,active\nb,箱根,温泉;旅館,2026/4/1,2.5,false\na,Kayak,,9999-12-31,,\n"
    )
    items = Catalog.read(path, stream.settings).items

    async def round_trip(broker):
        for each in (items[:1], items):
            await CatalogTopic(broker).publish(Catalog(each))
        head = await (topic := CatalogTopic(broker)).refresh()
        return head.parts, (await topic.catalog()).items

    parts, found = stream.use(round_trip)
    assert [item.model_dump_json() for item in found] == [i.model_dump_json() for i in items]
    assert len(stream.last("catalog")) == len(parts) + 1 > 3


def test_serve_applies_on_its_own_broker_unless_that_would_delete(tmp_path):
    with Stream("", "own.", tmp_path) as stream:
        stream.options = lambda *more: ["--kafka-port=0", *Stream.options(stream, *more)]
        stream.set("web.port=0")
        serve = stream.ready(stream.start_web("clustering.threshold=0.2", command="serve"))
        body = json.dumps(event(ICE[0]))
        assert serve.client.call("POST", "/v1/events", body).status == 202
        stream.stop(serve)
        changes = ["clustering.threshold=0.3", "raw_retention_days=0.00001"]
        said = ashiato("serve", *stream.options(*changes), status=2).stderr
    assert "clustering.threshold: 0.2 → 0.3" in said
    assert "deletes, for good, up to 1 raw event." in said
