"""What the member's page says in each state, on a service without a broker."""

import csv
import json
import re

import pytest

from storage.errors import BusyError
from tests.member_page import Visitor, make_link, put, visitor
from tests.support import eventually
from tests.web import serving

MARKUP = "<img src=x onerror=alert(1)>\"'|{n}&"
PARTS = ["/mypage", "/mypage/settings", "/mypage/data", "/mypage/leave"]


def between(text, start, end):
    return text.partition(start)[2].partition(end)[0]


def test_each_thing_has_its_reason_and_one_page_stands_apart(client):
    segment = {"name": "Keen runners", "keyword": ["shoes", "spikes"], "min_pages": 2}
    assert client.call("PUT", "/v1/segments/s-17", json.dumps(segment)).status == 200
    eventually(lambda: client.json("/v1/users/u1/recommendations")["segments"])
    text = visitor(client, "u1").get("/mypage").text
    lasting = between(text, "running shoes 2 pages on", "just one page (1)")
    assert ("Page 0" in lasting, "midsole" in lasting, "lava" in lasting.lower()) == (1, 1, 0)
    assert "lava" in between(text, "just one page (1)", "Your interests are sorted").lower()
    assert "Because you read about “running shoes”" in between(text, "are sorted", "Groups that")
    assert "Keen runners You read pages that mention “shoes” or “spikes”. There were 2" in text
    assert "Racer running shoes Because you read about “running shoes”" in text
    assert "Interests of yours that fit: “running shoes” " in text
    assert "s-17" not in text


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_part_has_a_word_of_the_trade_or_a_script(client, language):
    member = visitor(client, "u1")
    for page in (member.get(f"{part}?lang={language}") for part in PARTS):
        assert f'<html lang="{language}"'.encode() in page.body
        assert b"<script" not in page.body
        assert not re.search(r"(?i)cluster|segment|kafka|holdout|クラスタ|セグメント", page.text)


def test_a_removal_shows_at_once_and_its_notice_only_once(client):
    member = visitor(client, "u5")
    page = member.post("/mypage/remove/interest", {"name": "running shoes"})
    assert "“running shoes” is removed" in page.text
    assert "running shoes" not in between(page.text, "A computer", "What you have removed")
    assert "is removed" not in member.get("/mypage").text
    page = member.post("/mypage/allow/interest", {"name": "running shoes"})
    assert "running shoes 2 pages" in page.text
    assert "What you have removed" not in page.text


def test_a_label_stays_text_and_a_bad_form_changes_nothing(client):
    member = visitor(client, "u6")
    for path, name, status in [
        ("remove/category", "no such id", 400),
        ("allow/category", "", 400),
        ("remove/interest", "a\nb", 400),
        ("remove/interest", "x" * 201, 400),
        ("remove/interest", "x" * 5000, 413),
        ("remove/segment", "x", 400),
        ("pause/week", "", 400),
    ]:
        page = member.post(f"/mypage/{path}", {"name": name})
        assert (page.status, "Nothing was changed" in page.text) == (status, True)
    page = member.post("/mypage/remove/interest", {"name": MARKUP})
    assert (f"“{MARKUP}” is removed" in page.text, b"<img" in page.body) == (True, False)
    assert client.json("/v1/users/u6/preferences")["blocked_interests"] == [MARKUP]

    put(client, "u6", "preferences", blocked_interests=list(map(str, range(200))))
    assert "is full" in member.post("/mypage/remove/interest", {"name": "running shoes"}).text


def test_without_ads_the_interests_stay_and_groups_and_ads_go(client):
    member = visitor(client, "u7")
    member.post("/mypage/turn-off/ads")
    text = member.get("/mypage").text
    assert ("running shoes 2 pages" in text, "Racer" in text, "Groups" in text) == (1, 0, 0)
    assert "Not the systems that choose ads" in member.get("/mypage/data").text
    assert "both off, so your browsing is not" in member.post("/mypage/turn-off/research").text


def test_leaving_needs_the_tick_and_ends_the_links(client):
    link, member = make_link(client, "u8"), visitor(client, "u8")
    assert "Nothing was erased" in member.post("/mypage/leave").text
    assert client.json("/v1/users/u8/profiles")["profiles"]
    assert "You have left" in member.post("/mypage/leave", {"confirmed": "yes"}).text
    assert Visitor(client).enter(link).status == 403
    later = visitor(client, "u8")
    assert "No interests" in later.get("/mypage").text
    assert b"shoes" not in later.post("/mypage/download").body


def test_a_fault_is_told_in_a_members_words_and_never_as_a_success(client, monkeypatch):
    async def fail(_work):
        raise BusyError("the database is being made anew")

    member = visitor(client, "u9")
    monkeypatch.setattr(client.state.writer, "write", fail)
    shown, changed = member.get("/mypage"), member.post("/mypage/turn-off/ads")
    assert (shown.status, "cannot be shown just now" in shown.text) == (503, True)
    assert (changed.status, "may not have gone through" in changed.text) == (503, True)


def test_the_page_states_the_real_settings(client, days, tmp_path):
    given = "retention_days=45", "recommendations.ttl_days=3", "privacy.show_sensitive=true"
    with serving(tmp_path, days[:1], *given, "experiment.holdout=1") as other:
        member = visitor(other, "u1")
        data, interests = member.get("/mypage/data").text, member.get("/mypage").text
        assert other.json("/v1/users/u1/recommendations")["group"] == "control"
    assert ("45 days, and then" in data, "for ads for 3 days" in data) == (True, True)
    assert "analysts can see them" in data
    assert ("running shoes" in interests, "picked at random" in interests) == (True, True)

    member = visitor(client, "u1")
    assert "hidden from analysts" in member.get("/mypage/data").text
    assert "picked at random" not in member.get("/mypage").text


def test_required_consent_is_given_only_under_some_terms(tmp_path):
    with serving(tmp_path, [], "privacy.require_consent=true") as client:
        page = (member := visitor(client, "new")).get("/mypage/settings")
        assert ("You have not agreed" in page.text, "ads on" in page.text) == (True, False)
        assert member.post("/mypage/turn-on/ads").status == 403

        member = visitor(client, "new", "version=2027-01")
        assert "(version 2027-01)" in member.get("/mypage/settings").text
        member.post("/mypage/turn-on/ads")
        (change,) = client.json("/v1/users/new/consent")["history"]
    assert [change[name] for name in ("version", "purposes", "source")] == [
        "2027-01",
        ["ads"],
        "page",
    ]


@pytest.mark.parametrize(
    ("is_required", "unversioned", "unasked", "total"),
    [
        ("false", "1,0,1,0,0", "2,2,2,2,0", "7,4,5,3,1"),
        ("true", "1,0,0,0,1", "2,0,0,0,2", "7,2,2,1,4"),
    ],
)
def test_the_dashboard_counts_members_by_version_and_purpose(
    days, tmp_path, is_required, unversioned, unasked, total
):
    with serving(tmp_path, days[:3], f"privacy.require_consent={is_required}") as client:
        put(client, days[0].profile.user_id, "consent", version="v1", purposes=["ads", "research"])
        put(client, "a", "consent", version="v1", purposes=["ads"])
        put(client, "b", "consent", version="v1", purposes=[])
        put(client, "c", "consent", version=MARKUP, purposes=["research"])
        visitor(client, "d").post("/mypage/turn-off/ads")
        rows = csv.reader(client.text("/consent?format=csv", role="analyst").splitlines()[1:])
        assert "<img" not in client.text("/consent", role="analyst")
        assert 'href="/consent"' in client.text("/users", role="analyst")
    assert {name: ",".join(figures) for name, *figures in rows} == {
        "No version": unversioned,
        MARKUP: "1,0,1,0,0",
        "v1": "3,2,1,1,1",
        "No record": unasked,
        "All": total,
    }
