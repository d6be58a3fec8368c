"""A member does each of their jobs in Chromium, by keyboard alone, on a service fed from Kafka."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.member_page import Visitor, make_link, put, visitor
from tests.programs import CHROMIUM_FLAGS, program
from tests.stream import AT_ONCE, Stream
from tests.support import ICE, SHOES, day_of, event, eventually, json_lines, yesterday

pytestmark = pytest.mark.programs

USERS = ["removes", "pauses", "declines", "leaves", "moves"]
SECRET = "web.secret=" + "0123456789abcdef" * 2
# The browser is handed this site's page, and so asks no server for it.
PORTAL = "http://portal.example/"
PHONE = {"width": 320, "height": 640}
KAYAK = "A sea kayak with a rudder holds its course. Paddle the kayak across the estuary."
PIANO = "An upright piano needs tuning twice a year. The piano has felt hammers and steel strings."
# More presses of Tab than any page has stops
MAX_TABS = 80
SMALL_TARGETS = """() => [...document.querySelectorAll("a:not(.skip), button, summary, label")]
    .filter(each => each.checkVisibility())
    .filter(each => Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map(each => each.textContent)"""


@pytest.fixture(scope="module")
def stream(bootstrap, catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stream")
    with Stream(bootstrap, f"member-page-{time.time_ns()}.", folder) as stream:
        stream.set(*AT_ONCE, SECRET, "live.delay_seconds=0", "processes=1", "raw_retention_days=5")
        stream.set(f"data_dir={folder / 'data'}", f"catalog={catalog}")
        stream.ready(stream.start_worker())
        stream.produce(e for u in USERS for e in day_of(*SHOES, *ICE, user=u, day=yesterday()))
        yield stream
    stream.delete_all_topics()


@pytest.fixture(scope="module")
def client(stream):
    client = stream.start_web().client
    segment = json.dumps({"name": "Keen runners", "keyword": "shoes"})
    assert client.call("PUT", "/v1/segments/runners", segment).status == 200
    eventually(lambda: all(len(labels(client, user)) == 2 for user in USERS))
    eventually(lambda: all(look_up(client, user)["segments"] for user in USERS))
    eventually(lambda: all(client.json(f"/v1/users/{u}/profiles")["profiles"] for u in USERS))
    return client


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=CHROMIUM_FLAGS)


@pytest.fixture
def open_page(browser, client):
    """Opens a member's link on a phone. No request may leave the service, or name a referrer."""
    troubles = []

    def check(request):
        if not request.url.startswith(client.url) or request.headers.get("referer"):
            troubles.append(request.url)

    def open_as(user_id, locale="en-GB", button="Open my page"):
        page = browser.new_page(viewport=PHONE, locale=locale)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", check)
        page.goto(make_link(client, user_id))
        press(page, button)
        assert page.url == f"{client.url}/mypage"
        return page

    yield open_as
    assert troubles == []


def in_thread(work, argument):
    """Playwright occupies this thread's event loop, and the broker's client needs one too."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, argument).result()


def tab_to(page, target):
    """Press Tab until the target has the focus, on a page that fits a phone and a finger."""
    assert page.evaluate(SMALL_TARGETS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    element = target.element_handle()
    for _ in range(MAX_TABS):
        page.keyboard.press("Tab")
        if element.evaluate("each => each === document.activeElement"):
            return expect(target).to_have_css("outline-style", "solid")
    raise AssertionError(f"the keyboard does not reach {target}")


def press(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name, exact=True))
    with page.expect_navigation():
        page.keyboard.press("Enter")


def says(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)
    expect(page.get_by_role("status")).to_be_focused()


def look_up(client, user_id):
    return client.json(f"/v1/users/{user_id}/recommendations", role="ads")


def labels(client, user_id):
    return [each["label"] for each in look_up(client, user_id)["interests"]]


def has_read(client, user_id, word):
    return word in json.dumps(look_up(client, user_id)["interests"]).lower()


def read_now(user_id, text):
    return event(
        text, user=user_id, at=datetime.now(UTC).isoformat(), url=f"https://a.example/{len(text)}"
    )


def test_a_member_sees_why_removes_and_allows_again(stream, client, open_page):
    page = open_page("removes")
    expect(page.get_by_role("heading", name="Keen runners")).to_be_visible()
    tab_to(page, page.get_by_label("Why is this here? running shoes"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("midsole")).to_be_visible()

    press(page, "Remove running shoes")
    says(page, "“running shoes” is removed")
    expect(page.get_by_role("heading", name="Keen runners")).to_have_count(0)
    expect(page.get_by_text("midsole")).to_have_count(0)
    in_thread(
        stream.produce, [read_now("removes", text) for text in (f"{SHOES[0]} Lace up.", KAYAK)]
    )
    eventually(lambda: has_read(client, "removes", "kayak"))
    answer = look_up(client, "removes")
    assert (has_read(client, "removes", "shoes"), answer["items"], answer["segments"]) == (
        0,
        [],
        [],
    )
    press(page, "Allow again: running shoes")
    says(page, "is allowed again")
    eventually(lambda: look_up(client, "removes")["segments"] == ["runners"])

    interests = look_up(client, "removes")["interests"]
    (ice,) = [each for each in interests if "アイス" in each["label"]]
    page.reload()
    press(page, f"Remove the topic {ice['categories'][0]['name']}")
    says(page, "is removed, with the interests in it")
    expect(page.get_by_role("heading", name=ice["label"])).to_have_count(0)
    eventually(lambda: ice["label"] not in labels(client, "removes"))
    press(page, "Undo")
    eventually(lambda: ice["label"] in labels(client, "removes"))


def test_a_member_pauses_and_resumes_in_japanese(stream, client, open_page):
    def hours_left():
        until = client.json("/v1/users/pauses/preferences")["paused_until"]
        return round((datetime.fromisoformat(until).timestamp() - time.time()) / 3600)

    page = open_page("pauses", "ja-JP", "自分のページを開く")
    press(page, "設定", "link")
    for button, hours in [("1時間停止する", 1), ("24時間停止する", 24)]:
        press(page, button)
        says(page, "一時停止しました")
        assert hours_left() == hours
    press(page, "再開するまで停止する")
    expect(page.get_by_text("再開するまで、記録を一時停止しています。")).to_be_visible()
    while_paused = read_now("pauses", PIANO)

    press(page, "English", "link")
    press(page, "Resume now")
    says(page, "The pause is over")
    in_thread(stream.produce, [while_paused])
    in_thread(stream.produce, [read_now("pauses", KAYAK)])
    eventually(lambda: has_read(client, "pauses", "kayak"))
    assert not has_read(client, "pauses", "piano")


def test_a_member_turns_ads_and_research_off_and_on(stream, client, open_page):
    def is_seen_by_analyst():
        return client.call("GET", "/user?id=declines", role="analyst").status == 200

    page = open_page("declines")
    press(page, "Settings", "link")
    press(page, "Turn personalised ads off")
    says(page, "Personalised ads are off")
    assert look_up(client, "declines") == look_up(client, "nobody") | {"user_id": "declines"}
    assert is_seen_by_analyst()
    eventually(lambda: b"declines" not in b"".join(in_thread(stream.last, "current")))
    press(page, "Interests", "link")
    expect(page.get_by_role("heading", name="running shoes")).to_be_visible()

    press(page, "Settings", "link")
    press(page, "Turn personalised ads on")
    press(page, "Turn research off")
    says(page, "Research is off")
    eventually(lambda: "running shoes" in labels(client, "declines"))
    assert not is_seen_by_analyst()
    press(page, "Turn research on")
    eventually(is_seen_by_analyst)
    assert len(client.json("/v1/users/declines/consent")["history"]) == 4


def test_a_member_downloads_their_data_and_leaves(stream, client, open_page):
    page, elsewhere = open_page("leaves"), visitor(client, "leaves")
    press(page, "Your data", "link")
    expect(page.get_by_text("5 days, and then deleted")).to_be_visible()
    tab_to(page, page.get_by_role("button", name="Download my data"))
    with page.expect_download() as saving:
        page.keyboard.press("Enter")
    held = json_lines(saving.value.path().read_bytes())
    assert {"event", "profile"} <= {each["kind"] for each in held}
    assert {each["record"].get("user_id", "leaves") for each in held} == {"leaves"}

    press(page, "Settings", "link")
    press(page, "Leave this service", "link")
    tab_to(page, page.get_by_role("checkbox", name="I understand"))
    page.keyboard.press("Space")
    press(page, "Leave and erase my data")
    expect(page.get_by_role("heading", name="You have left")).to_be_visible()
    assert labels(client, "leaves") == []
    assert client.json("/v1/users/leaves/consent")["purposes"] == []

    # The visit is over, but for a second press of that button.
    assert elsewhere.post("/mypage/download").status == 403
    assert "You have left" in elsewhere.post("/mypage/leave", {"confirmed": "yes"}).text

    # Not even new consent lifts the block, and the page does not pretend that it would.
    later = visitor(client, "leaves")
    assert "You are no longer a member" in later.get("/mypage/settings").text
    assert later.post("/mypage/turn-on/ads").status == 400
    put(client, "leaves", "consent", version="2", purposes=["ads"])
    in_thread(stream.produce, [read_now(user, KAYAK) for user in ("leaves", "moves")])
    eventually(lambda: has_read(client, "moves", "kayak"))
    assert labels(client, "leaves") == []


def test_a_portal_can_lead_to_the_page_but_cannot_act_on_it(client, browser):
    def from_portal(markup):
        page.route(PORTAL, lambda route: route.fulfill(body=markup, content_type="text/html"))
        page.goto(PORTAL)
        with page.expect_navigation() as navigation:
            page.get_by_text("Go").click()
        return navigation.value.status

    page = browser.new_page(viewport=PHONE)
    assert from_portal(f'<a href="{make_link(client, "moves")}">Go</a>') == 200
    press(page, "Open my page")
    seal = page.locator("[name=seal]").first.get_attribute("value")
    form = f'<form method="post" action="{client.url}/mypage/pause/day">'
    assert from_portal(f'{form}<button name="seal" value="{seal}">Go</button></form>') == 403
    assert client.json("/v1/users/moves/preferences")["paused_until"] is None


def test_links_and_their_revocation_hold_on_a_service_that_starts_later(stream, client, open_page):
    revoked = make_link(client, "moves")
    press(open_page("moves"), "Sign out")
    link = make_link(client, "moves")
    other = stream.start_web(f"data_dir={stream.folder / 'other'}")
    assert Visitor(other.client).enter(revoked).status == 403
    assert "running shoes" in (member := Visitor(other.client)).enter(link).text
    assert client.call("POST", "/v1/users/moves/revoke-links", role="portal").status == 204
    assert member.get("/mypage").status == 403
    logs = "".join(process.log.read_text() for process in stream.workers)
    assert link.rpartition("=")[2] not in logs
