"""Consent and preferences through the API of a service that has no broker."""

import json
import time

import pytest

from tests.streams.members.readers import CATALOG, day_of_both, labels, put, shoes_label
from tests.support import (
    ICE,
    SHOES,
    day_of,
    eventually,
    files_holding,
    pipeline,
    results,
    yesterday,
)
from tests.web import ranked, serving


@pytest.fixture
def client(tmp_path):
    (catalog := tmp_path / "items.csv").write_text(CATALOG)
    events = [*day_of_both("ann"), *day_of_both("bob")]
    given = f"catalog={catalog}"
    with serving(tmp_path / "data", results(events, pipeline(given)), given) as client:
        eventually(lambda: len(look_up(client, "ann")["items"]) == 2)
        eventually(lambda: len(look_up(client, "bob")["items"]) == 2)
        yield client


def look_up(client, user_id, role="ads"):
    return client.json(f"/v1/users/{user_id}/recommendations", role=role) | {"user_id": ""}


def audience(client):
    return client.text("/v1/audience?keyword=running+shoes", role="analyst")


def test_each_purpose_hides_a_member_from_its_own_viewer_until_it_is_given_back(client):
    before, unknown = look_up(client, "ann"), look_up(client, "nobody")
    assert "ann" in audience(client)

    put(client, "ann", "consent", version="1", purposes=["research"])
    assert look_up(client, "ann") == unknown
    assert ranked(client, "ann", ["shoe"])["items"] == ranked(client, "nobody", ["shoe"])["items"]
    assert "ann" not in audience(client)
    assert client.json("/v1/users/ann/profiles", role="analyst")["profiles"]

    put(client, "ann", "consent", version="2", purposes=["ads"])
    assert look_up(client, "ann") == before
    assert look_up(client, "ann", role="analyst") == unknown
    assert not client.json("/v1/users/ann/profiles", role="analyst")["profiles"]
    assert "ann" not in audience(client)
    for path in ("/v1/users", "/v1/export.csv", "/users"):
        assert "bob" in (text := client.text(path, role="analyst"))
        assert not any(named in text for named in ("/ann", '"ann"', "\nann,"))

    answer = put(client, "ann", "consent", version="2", purposes=["research", "ads"])
    assert "ann" in audience(client)
    assert answer == client.json("/v1/users/ann/consent")
    assert [(each["version"], each["purposes"]) for each in answer["history"]] == [
        ("1", ["research"]),
        ("2", ["ads"]),
        ("2", ["ads", "research"]),
    ]


def test_a_removed_interest_goes_with_its_items_and_its_time_and_can_come_back(client):
    before = look_up(client, "ann")
    put(client, "ann", "preferences", blocked_interests=[shoes_label(before).upper()])
    after = eventually(lambda: (found := look_up(client, "ann"))["items"] and found)
    (only_ice,) = results(day_of(*ICE, day=yesterday()))
    assert labels(after) == [each.label for each in only_ice.interests.interests]
    assert [item["id"] for item in after["items"]] == ["ice"]
    assert after["as_of"] == only_ice.interests.newest.isoformat()
    assert "ann" not in audience(client)
    assert look_up(client, "bob") == before

    put(client, "ann", "preferences", blocked_interests=[])
    eventually(lambda: look_up(client, "ann") == before)


def test_erasure_leaves_only_the_withdrawal(client, tmp_path):
    put(client, "ann", "consent", version="1", purposes=["research"])
    put(client, "ann", "preferences", blocked_interests=["zanzibar"], paused_until="resumed")
    assert files_holding(tmp_path / "data", "zanzibar")
    assert client.call("DELETE", "/v1/users/ann").status == 200
    assert not files_holding(tmp_path / "data", "zanzibar")
    assert client.json("/v1/users/ann/preferences") == {
        "blocked_categories": [],
        "blocked_interests": [],
        "paused_until": None,
    }
    assert "ads" not in client.json("/v1/users/ann/consent")["purposes"]


def test_only_the_admin_may_and_a_bad_body_changes_nothing(client):
    for role in ("analyst", "ads", "ingest"):
        for method, part in (("GET", "consent"), ("PUT", "consent"), ("PUT", "preferences")):
            assert client.call(method, f"/v1/users/ann/{part}", "{}", role=role).status == 403
    until = int(time.time()) + 3600
    kept = put(client, "ann", "preferences", blocked_categories=["Pets"], paused_until=until)
    assert put(client, "ann", "preferences") == kept
    assert kept["blocked_categories"] == ["422"]
    for part, body, cause in [
        ("consent", {"version": "1", "purposes": ["ad"]}, "purposes"),
        ("consent", {"purposes": []}, "version"),
        ("consent", {"version": " ", "purposes": []}, "version"),
        ("consent", [], "the body"),
        ("preferences", {"blocked_category": []}, "blocked_category"),
        ("preferences", {"blocked_categories": ["Unicorns"]}, "Unicorns"),
        ("preferences", {"blocked_categories": [], "paused_until": "soon"}, "paused_until"),
        ("preferences", {"blocked_interests": list(map(str, range(201)))}, "at most 200"),
    ]:
        response = client.call("PUT", f"/v1/users/ann/{part}", json.dumps(body))
        assert (response.status, cause in response.body.decode()) == (400, True), response.body
    assert client.json("/v1/users/ann/preferences") == kept
    assert client.json("/v1/users/ann/consent")["history"] == []


def test_a_category_takes_the_days_on_which_its_interest_had_none(tmp_path):
    days = results([*day_of_both("ann", 2), *day_of(SHOES[0], user="ann", day=yesterday())])
    (unsure,) = (last := days[-1].interests).interests
    last = last.model_copy(update={"interests": [unsure.model_copy(update={"categories": []})]})
    with serving(tmp_path / "data", [days[0], days[-1]._replace(interests=last)]) as client:
        before = eventually(lambda: (found := look_up(client, "ann"))["interests"] and found)
        (shoes,) = [each for each in before["interests"] if each["days"] == 2]
        put(client, "ann", "preferences", blocked_categories=[shoes["categories"][0]["id"]])
        after = eventually(lambda: labels(look_up(client, "ann")))
        assert after == [each for each in labels(before) if each != shoes["label"]]
        put(client, "ann", "preferences", blocked_categories=[])
        eventually(lambda: look_up(client, "ann") == before)
