"""The calls under /v1/segments, on a service without a broker."""

import json

import pytest

from tests.panel import CAMPING
from tests.segments.readers import demo_days
from tests.support import eventually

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


def put(client, id, segment, role="catalog"):
    return client.call("PUT", f"/v1/segments/{id}", json.dumps(segment), role=role)


def test_a_segment_reaches_its_members_changes_and_goes(client):
    def members():
        records = (client.json(f"/v1/users/{id}/recommendations") for id in demo_days())
        return {each["user_id"] for each in records if "fans" in each["segments"]}

    def readers_of(term):
        read = ((id, e) for id, days in demo_days().items() for d in days for e in d.interests)
        return {id for id, each in read if any(term in k.term for k in each.keywords)}

    assert json.loads(put(client, "tents", TENTS).body) == {"id": "tents"} | TENTS
    assert put(client, "fans", {"name": "Fans", "keyword": ["テント"]}).status == 200
    assert client.json("/v1/segments", role="analyst")[1] == {"id": "tents"} | TENTS
    assert set() != readers_of("テント") != readers_of("アイス") != set()
    eventually(lambda: members() == readers_of("テント"))
    edited = client.json("/v1/segments/fans") | {"keyword": ["アイス"]}
    assert put(client, "fans", edited, role="admin").status == 200
    eventually(lambda: members() == readers_of("アイス"))
    for id in ("fans", "tents"):
        assert client.call("DELETE", f"/v1/segments/{id}", role="catalog").status == 204
    assert client.call("DELETE", "/v1/segments/fans").status == 404
    assert client.json("/v1/segments") == []
    eventually(lambda: not members())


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
