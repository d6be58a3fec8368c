"""Who can get into a member's page, and who cannot."""

import json
import re
import time
from urllib.parse import urlsplit

import pytest

from streams.web.member_page import tickets
from tests.member_page import Visitor, make_link, put, visitor
from tests.support import event, profile
from tests.web import serving

NO_PREFERENCES = {"blocked_categories": [], "blocked_interests": [], "paused_until": None}


def address(url):
    return "{0.path}?{0.query}".format(urlsplit(url))


@pytest.mark.parametrize("call", ["link", "revoke-links"])
def test_only_the_portal_and_the_admin_make_and_revoke_links(client, call):
    statuses = {r: client.call("POST", f"/v1/users/x/{call}", role=r).status for r in client.tokens}
    assert {role for role in statuses if statuses[role] != 403} == {"portal", "admin"}
    assert client.call("POST", f"/v1/users/x/{call}", role=None).status == 401


def test_the_portals_token_does_not_open_the_dashboard(client):
    assert client.call("GET", "/users", role="portal").status == 403
    assert (
        client.call("POST", "/login", f"token={client.tokens['portal']}", role=None).status == 401
    )


@pytest.mark.parametrize(
    ("query", "body", "cause"),
    [
        ("minutes=0", None, "minutes"),
        ("minutes=1441", None, "1440"),
        ("minute=5", None, "did you mean minutes"),
        ("version=", None, "version: it is empty"),
        ("", '{"minutes": 5}', "in the query"),
    ],
)
def test_a_bad_request_for_a_link_is_told_why(client, query, body, cause):
    response = client.call("POST", f"/v1/users/u1/link?{query}", body)
    assert (response.status, cause in json.loads(response.body)["detail"]) == (400, True)


def test_a_preview_learns_nothing_and_uses_nothing_up(client):
    user_id = "taro@mail.example"
    links = [make_link(client, each) for each in ("u1", user_id)]
    previews = [Visitor(client).get(address(each)) for each in links]
    assert len({re.sub(rb'value="\w+"', b"", each.body) for each in previews}) == 1
    assert user_id.encode() not in bytes.fromhex(links[1].rpartition("=")[2])
    assert previews[0].headers["referrer-policy"] == "no-referrer"
    assert previews[0].headers["cache-control"] == "no-store"

    assert client.call("HEAD", address(links[0]), role=None).status == 200
    (scanner := Visitor(client)).get(address(links[0]))
    assert scanner.get("/mypage").status == 403
    assert "running shoes" in Visitor(client).enter(links[0]).text


def test_a_members_own_proxy_brings_the_analyst_neither_the_link_nor_the_page(client):
    url = make_link(client, "u1").replace(client.url, "https://members.example")
    entrance = Visitor(client).get(address(url)).body.decode()
    assert url.rpartition("=")[2] not in entrance
    page = visitor(client, "u1").get("/mypage").text
    day = profile([event(page, url=url), event(page, url="https://members.example/mypage")])
    assert ([each.reason for each in day.skipped], day.clusters) == (["private"] * 2, [])


def test_no_other_site_or_browser_can_press_a_button(client):
    link = address(make_link(client, "u2"))
    (stranger := Visitor(client)).get(link)
    (member := Visitor(client)).get(link)
    assert member.post(link, {"seal": stranger.seal}).status == 403
    assert member.post(link, Sec_Fetch_Site="cross-site").status == 403
    assert "allows cookies" in Visitor(client).post(link, {"seal": stranger.seal}).text
    assert member.post(link).status == 200

    for form, headers in [
        ({"seal": ""}, {}),
        ({"seal": "印"}, {}),
        ({"seal": visitor(client, "u1").seal}, {}),
        ({}, {"Sec_Fetch_Site": "same-site"}),
    ]:
        assert member.post("/mypage/pause/hour", form, **headers).status == 403
    assert member.get("/mypage/pause/hour").status == 405
    assert client.json("/v1/users/u2/preferences") == NO_PREFERENCES
    assert member.post("/mypage/pause/hour").status == 200
    assert client.json("/v1/users/u2/preferences")["paused_until"]


def test_a_link_and_a_visit_each_end_in_their_time(client, monkeypatch):
    short, long = make_link(client, "u1"), make_link(client, "u1", "minutes=120")
    member, now = visitor(client, "u1"), time.time()

    def after(minutes):
        clock = type("Clock", (), {"time": lambda: now + minutes * 60})
        monkeypatch.setattr(tickets, "time", clock)
        pages = member.get("/mypage"), Visitor(client).enter(short), Visitor(client).enter(long)
        return [page.status for page in pages]

    assert [after(minutes) for minutes in (14, 16, 61, 121)] == [
        [200, 200, 200],
        [200, 403, 200],
        [403, 403, 200],
        [403, 403, 403],
    ]


def test_revoking_or_signing_out_ends_one_members_links_and_visits(client):
    other = visitor(client, "u1")
    for end in (
        lambda member: client.call("POST", "/v1/users/u3/revoke-links", role="portal"),
        lambda member: member.post("/mypage/close"),
    ):
        link, elsewhere = make_link(client, "u3"), visitor(client, "u3")
        end(visitor(client, "u3"))
        assert "no longer works" in Visitor(client).enter(link).text
        assert elsewhere.post("/mypage/pause/day").status == 403
    assert other.get("/mypage").status == 200


def test_the_analysts_link_is_no_ticket_and_shows_nothing_without_research(client):
    shows = re.findall(r"/view/([\w.-]+)", client.text("/user?id=u4"))[0]
    ticket = make_link(client, "u4").rpartition("=")[2]
    for cookie in (shows, ticket, "", "zz", ticket[:20]):
        assert client.call("GET", "/mypage", Cookie=f"ashiato_member={cookie}").status == 403
    assert Visitor(client).enter(f"/mypage/open?ticket={shows}").status == 403

    page = client.text(f"/view/{shows}", role=None)
    assert ("running shoes" in page, "<form" in page) == (True, False)
    put(client, "u4", "consent", version="1", purposes=["ads"])
    unknown = client.state.access.link("nobody")
    assert client.text(f"/view/{shows}", role=None) == client.text(f"/view/{unknown}", role=None)
    assert "running shoes" in visitor(client, "u4").get("/mypage").text


def test_links_begin_with_the_public_address_and_its_cookies_need_https(client, tmp_path):
    with serving(tmp_path, [], "web.public_url=https://members.example/") as other:
        url = make_link(other, "u1")
        assert url.startswith("https://members.example/mypage/open?")
        cookie = Visitor(other).get(address(url)).headers["set-cookie"]
        assert {"Secure", "HttpOnly", "Path=/mypage"} <= set(cookie.split("; "))
    assert Visitor(client).enter(url).status == 403  # That service has another secret.
