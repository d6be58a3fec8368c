"""In Chromium: the dashboard keeps what the analyst types, and the day that they are looking at."""

import asyncio
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect

from streams.pool.on_demand import OnDemand
from streams.results.database import ResultsDatabase
from streams.results.panel import scan, trial
from tests.browser import download, logged_in
from tests.support import ICE, SHOES, day_of, eventually, pipeline, results
from tests.web import serving

pytestmark = pytest.mark.programs

WIDE_USER = "ＰＡＮＥＬ００１"
CATALOG = """id,title,keywords,start,end
ice,Scoop,アイスクリーム,2026-03-01,2026-08-31
shoe,Running shoes,,2026-03-01 09:00,2026-08-31 18:00
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Three users read of ice cream on April 1. Then six read of shoes until April 10."""
    folder = tmp_path_factory.mktemp("forms")
    (catalog := folder / "items.csv").write_text(CATALOG)
    events = [each for user in "abc" for each in day_of(*ICE, user=user, day="2026-04-01")]
    for user in ("a", "b", "c", "d", "Élodie", WIDE_USER):
        for day in range(2, 11):
            events += day_of(*SHOES, user=user, day=f"2026-04-{day:02}")
    with closing(ResultsDatabase.open(folder / "web.db")) as database:
        database.put_catalog((stages := pipeline(f"catalog={catalog}")).catalog)
    with serving(folder, results(events, stages)) as client:
        yield client


@pytest.fixture(scope="module")
def page(client):
    with logged_in(client) as page:
        yield page


def press(page, name):
    with page.expect_navigation(wait_until="commit"):
        page.get_by_role("button", name=name, exact=True).click()


def test_typed_dates_and_typed_days_each_replace_the_other(client, page):
    def shown():
        page.wait_for_load_state()
        return [
            page.locator(f"[name={name}]").input_value() for name in ("from", "to", "last_days")
        ]

    page.goto(f"{client.url}/audience?last_days=3")
    press(page, "Show")
    assert shown() == ["2026-04-08", "2026-04-10", "3"]
    page.get_by_label("From").fill("2026-04-01")
    page.get_by_label("To", exact=True).fill("2026-04-01")
    press(page, "Show")
    assert shown() == ["2026-04-01", "2026-04-01", ""]
    assert [row[0] for row in download(page, "Download CSV")] == ["user_id", "a", "b", "c"]
    page.get_by_role("link", name="Panel", exact=True).click()
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-04-01")
    page.go_back()
    page.locator("[name=last_days]").fill("2")
    press(page, "Show")
    assert shown() == ["2026-04-09", "2026-04-10", "2"]


def test_a_keyword_after_a_minus_excludes(client, page):
    page.goto(f"{client.url}/audience?last_days=10")
    page.locator("input[name=keyword]").fill("running shoes -アイスクリーム")
    press(page, "Show")
    expect(page.locator(".chip")).to_have_text(["Keyword running shoes", "Without アイスクリーム"])
    assert [row[0] for row in download(page, "Download CSV")[1:]] == ["d", "Élodie", WIDE_USER]


@pytest.mark.parametrize(
    ("typed", "found"), [(WIDE_USER, WIDE_USER), ("panel001", WIDE_USER), ("éLO", "Élodie")]
)
def test_a_user_is_found_in_any_width_and_case(client, page, typed, found):
    page.goto(f"{client.url}/users")
    page.get_by_label("User id").fill(typed)
    press(page, "Search")
    expect(page.locator("a.name")).to_have_text([found])


def test_an_old_days_links_keep_that_day_and_an_item_shows_its_catalogs_dates(client, page):
    for link in ("Scoop", "バニラ"):
        page.goto(f"{client.url}/day?user=a&day=2026-04-01")
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator(".headline")).to_have_text("3 users")
    dates = {"ice": ["2026-03-01", "2026-08-31"], "shoe": ["2026-03-01 09:00", "2026-08-31 18:00"]}
    for id, expected in dates.items():
        page.goto(f"{client.url}/item?id={id}")
        assert page.locator("dd").all_inner_texts()[-2:] == expected


@pytest.fixture
def held_trials(monkeypatch):
    """Trials run in this process, and wait until the event is set."""
    go_on = threading.Event()

    async def run(self, job, *arguments, **_):
        while not go_on.is_set():
            await asyncio.sleep(0.01)
        return await asyncio.to_thread(job, pipeline(), *arguments)

    monkeypatch.setattr(OnDemand, "run", run)
    yield go_on
    go_on.set()


def test_what_is_typed_while_a_draft_is_tried_stays(client, page, held_trials):
    page.goto(f"{client.url}/try")
    page.get_by_label("Title").fill("Trail running shoes")
    press(page, "Try it")
    page.get_by_label("Description").fill("Half a sente")
    expect(page.locator(".progress").nth(1)).to_be_attached(timeout=60_000)
    expect(page.locator(".progress:visible")).to_have_count(1)
    held_trials.set()
    expect(page.locator(".headline")).to_have_text("6 users", timeout=60_000)
    expect(page.locator(".progress:visible")).to_have_count(0)
    expect(page.get_by_label("Description")).to_have_value("Half a sente")
    expect(page.get_by_label("Description")).to_be_focused()


def test_a_trial_that_nobody_waits_for_is_given_up(client, page, held_trials, monkeypatch):
    monkeypatch.setattr(scan, "_ABANDONED_SECONDS", 2)
    page.goto(f"{client.url}/try?title=Kayak", wait_until="commit")
    expect(page.locator(".progress:visible")).to_have_count(1, timeout=60_000)
    page.goto(f"{client.url}/users")
    *_, running = client.state.scans._kept.values()
    eventually(lambda: running._is_abandoned)


def test_a_trial_that_fails_midway_says_so(client, page, held_trials, monkeypatch):
    monkeypatch.setattr(trial, "_try", lambda *_: 1 / 0)
    page.goto(f"{client.url}/try?title=Violin", wait_until="commit")
    expect(page.locator(".progress:visible")).to_have_count(1, timeout=60_000)
    held_trials.set()
    expect(page.get_by_role("alert")).to_contain_text("could not be tried", timeout=60_000)
