"""Rejections: whom they take an item from, on a file and on the stream, and what they hold."""

import json

import pytest

from streams.errors import AshiatoError
from streams.files.rejections import read_rejections
from streams.records.rejection import MAX_REJECTIONS, Rejection, with_rejections
from streams.records.rules import NO_RULES
from streams.settings import load_settings
from tests.rejections import BALLET, CATALOG, DANCERS, EVENTS, RUNNERS, holders, written
from tests.stream import AT_ONCE
from tests.support import ashiato, eventually, json_lines, write_events
from tests.web import ranked, service

EVERYONE = sorted(DANCERS + RUNNERS)


def post(client, body, role="analyst"):
    response = client.call("POST", "/v1/rejections", json.dumps(body), role=role)
    return response.status, json.loads(response.body)


def ranked_ids(client, user_id):
    return {item["id"] for item in ranked(client, user_id, ["red", "blue", "tutu"])["items"]}


def test_a_rejection_holds_for_a_file_through_new_catalogs_and_runs_until_undone(tmp_path):
    path = written(tmp_path)
    with service(load_settings(None, ["web.port=0"]), path) as client:
        assert holders(client) == EVERYONE
        status, rejection = post(client, BALLET)
        assert (status, rejection["group"]) == (201, "shoes")
        assert post(client, BALLET | {"item": "blue"})[1]["id"] == rejection["id"]
        eventually(lambda: holders(client) == RUNNERS)
        assert holders(client, "tutu") == DANCERS
        assert ranked_ids(client, DANCERS[0]) == {"tutu"}
        assert ranked_ids(client, RUNNERS[0]) == {"red", "blue", "tutu"}

        # Only a new variant is left.
        catalog = CATALOG.replace("red,", "green,").replace("blue,", "pink,")
        assert client.call("PUT", "/v1/catalog", catalog).status == 200
        eventually(lambda: holders(client, "green", "pink") == RUNNERS)
        assert len(client.json("/v1/rejections?item=green")) == 1
        assert client.json("/v1/rejections?item=tutu") == []

        # A run that is given no rejections goes by the file's.
        ashiato(
            "run", tmp_path / "events.jsonl", "--db", path, "--set", f"catalog={tmp_path}/items.csv"
        )
        assert holders(client) == RUNNERS
        with client.state.writer.reading() as database:
            (day,) = database.recommendations(DANCERS[0], "", "9")
        assert [item.id for item in day.items] == ["tutu"]

        address = f"/v1/rejections/{rejection['id']}"
        assert [client.call("DELETE", address, role="analyst").status for _ in "12"] == [204, 404]
        eventually(lambda: holders(client) == EVERYONE)

        for body, status, cause in [
            (BALLET | {"item": "nothing"}, 404, "no item 'nothing'"),
            (BALLET | {"interest": " !"}, 400, "interest: it has no word"),
            (BALLET | {"keywords": ["a"] * 11}, 400, "keywords: "),
            (BALLET | {"keyword": ["a"]}, 400, "no field 'keyword'"),
            ({"item": "red"}, 400, "interest: Field required"),
            ([], 400, "a JSON object like"),
        ]:
            answer = post(client, body)
            assert (answer[0], cause in answer[1]["detail"]) == (status, True), answer
        assert post(client, BALLET, role="ads")[0] == 403
        assert client.json("/v1/rejections") == []


def test_the_stream_equals_a_run_with_the_same_rejections(stream, tmp_path):
    (catalog := tmp_path / "items.csv").write_text(CATALOG)
    stream.set(*AT_ONCE, f"catalog={catalog}")
    stream.start_worker()
    client = stream.start_web().client
    stream.produce(EVENTS)
    stream.settles_on(EVENTS, "recommendations")
    before = stream.last("recommendations")
    eventually(lambda: holders(client) == EVERYONE)

    _, rejection = post(client, BALLET)
    (listed := tmp_path / "rejections.json").write_text(client.text("/v1/rejections"))
    events = write_events(tmp_path / "events.jsonl", EVENTS)
    for topic, more in (("recommendations", ()), ("current", ("--at", "now"))):
        done = stream.command(
            "run", events, "--json", "--emit", topic, "--rejections", listed, *more
        )
        expected = sorted(done.stdout.splitlines())
        eventually(lambda topic=topic, expected=expected: stream.last(topic) == expected)
    eventually(lambda: holders(client) == RUNNERS)
    eventually(lambda: ranked_ids(client, DANCERS[0]) == {"tutu"})
    offers = write_events(tmp_path / "offers", [{"user_id": DANCERS[0], "items": ["red", "tutu"]}])
    done = stream.command("rank", events, "--offers", offers, "--json", "--rejections", listed)
    assert [item["id"] for item in json_lines(done.stdout)[0]["items"]] == ["tutu"]
    # It is the analyst's words and nothing else, so no erasure need reach it.
    (rule,) = (each for each in stream.last("rules") if b"ballet" in each)
    assert all(word.encode() in rule for word in ["ballet", *BALLET["keywords"]])
    assert len(rule) < 200

    client.call("DELETE", f"/v1/rejections/{rejection['id']}", role="analyst")
    eventually(lambda: stream.last("recommendations") == before)


@pytest.mark.parametrize(
    "content",
    [
        '[{"id": "x", "item": 17, "interest": "バレエ", "keywords": ["a", "b"]}]'.encode(),
        '\n{"Item": "17", "interest": " バレエ", "keywords": ["a", "b"]}\r\n\r\n'.encode("utf-16"),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "rejections.json").write_bytes(content)
    assert list(read_rejections(path)) == [
        Rejection(item="17", interest="バレエ", keywords=["a", "b"])
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("item,interest", "not JSON"),
        ('[{"item": "a"}]', "rejection 1: interest: Field required"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "rejections.json").write_text(text)
    with pytest.raises(AshiatoError, match=cause):
        list(read_rejections(path))


def test_there_is_a_limit():
    most = [Rejection(item=str(number), interest="a") for number in range(MAX_REJECTIONS)]
    rules = with_rejections(NO_RULES, most)
    assert with_rejections(rules, most[:1]) == rules
    with pytest.raises(AshiatoError, match="at most 1,000"):
        with_rejections(rules, [Rejection(item="more", interest="a")])
