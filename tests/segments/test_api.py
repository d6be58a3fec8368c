"""The calls under /v1/segments, on a service without a broker."""

import json

import pytest

from tests.panel import CAMPING
from tests.support import ICE, SHOES, day_of, eventually, results, yesterday
from tests.web import serving

TENTS = {
    "name": "In the market for tents",
    "category": [CAMPING],
    "keyword": [],
    "about": ["camping gear"],
    "not_category": [],
    "not_keyword": [],
    "intent": "shopping",
    "min_days": 2,
    "min_pages": 3,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    events = day_of(*SHOES, user="a", day=yesterday()) + day_of(*ICE, user="b", day=yesterday())
    with serving(tmp_path_factory.mktemp("api"), results(events), "processes=1") as client:
        yield client


def put(client, id, segment, role="catalog"):
    return client.call("PUT", f"/v1/segments/{id}", json.dumps(segment), role=role)


def test_a_segment_reaches_its_members_changes_and_goes(client):
    def members():
        return [client.json(f"/v1/users/{id}/recommendations")["segments"] for id in "ab"]

    assert json.loads(put(client, "tents", TENTS).body) == {"id": "tents"} | TENTS
    assert put(client, "fans", {"name": "Runners", "about": ["running shoes"]}).status == 200
    assert client.json("/v1/segments", role="analyst")[1] == {"id": "tents"} | TENTS
    eventually(lambda: members() == [["fans"], []])
    edited = client.json("/v1/segments/fans") | {"about": [], "keyword": ["アイス"]}
    assert put(client, "fans", edited, role="admin").status == 200
    eventually(lambda: members() == [[], ["fans"]])
    for id in ("fans", "tents"):
        assert client.call("DELETE", f"/v1/segments/{id}", role="catalog").status == 204
    assert client.call("DELETE", "/v1/segments/fans").status == 404
    assert client.json("/v1/segments") == []
    eventually(lambda: members() == [[], []])


def test_only_the_catalogs_and_the_admins_token_may_write(client):
    for role in ("analyst", "ads", "ingest", "metrics"):
        assert put(client, "tents", TENTS, role).status == 403
        assert client.call("DELETE", "/v1/segments/tents", role=role).status == 403
    assert put(client, "tents", TENTS, None).status == 401
    assert client.call("GET", "/v1/segments", role="ads").status == 403


@pytest.mark.parametrize(
    ("id", "segment", "cause"),
    [
        ("Tents", TENTS, "an id is up to 40"),
        ("t" * 41, TENTS, "an id is up to 40"),
        ("tents", [TENTS], "it should be a JSON object"),
        ("tents", TENTS | {"id": "other"}, "id: it is not the segment's own"),
        ("tents", TENTS | {"item": ["c17"]}, "item: there is no such field"),
        ("tents", TENTS | {"\ud800": 1}, "segment tents"),
        (
            "tents",
            TENTS | {"not_keyword": ["うつ病"]},
            "not_keyword: 'うつ病' is about a sensitive",
        ),
        ("tents", TENTS | {"category": ["Diabetes"]}, "'Diabetes' is a special category"),
        ("gay-men", TENTS, "id: 'gay-men' is about a sensitive"),
    ],
)
def test_a_refusal_names_its_cause_and_saves_nothing(client, id, segment, cause):
    response = put(client, id, segment)
    assert (response.status, cause in json.loads(response.body)["detail"]) == (400, True)
    assert client.json("/v1/segments") == []


def test_a_body_that_is_no_json_is_refused(client):
    for body in (b"", b"name=Tents", b"\xff\xfe{", b"[" * 100_000):
        assert client.call("PUT", "/v1/segments/tents", body).status == 400
