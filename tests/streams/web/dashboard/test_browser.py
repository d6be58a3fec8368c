import csv
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import CHROMIUM_FLAGS, program
from tests.support import ICE, SHOES, day_of, event, pipeline, results, yesterday
from tests.web import serving

pytestmark = pytest.mark.programs

MARKUP = "</title><img src=x onerror=alert(1)>\"'&amp;"
ODD_USERS = [f"../{MARKUP}", "=1+1;a/b?c=d#e", ".."]


@contextmanager
def logged_in(client, **options):
    """A page, on which nothing may go wrong and from which nothing may go elsewhere."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        page, troubles = browser.new_page(**options), []
        page.on("console", lambda message: troubles.append(message.text))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.on("request", lambda r: r.url.startswith(client.url) or troubles.append(r.url))
        page.goto(client.url)
        page.locator("[name=token]").fill(client.tokens["analyst"])
        page.keyboard.press("Enter")
        page.wait_for_url(f"{client.url}/")
        yield page
        assert troubles == []


def download(page, name):
    with page.expect_download() as saving:
        page.get_by_role("link", name=name).click()
    return list(csv.reader(saving.value.path().read_text(encoding="utf-8-sig").splitlines()))


def test_an_analyst_opens_a_day_follows_a_keyword_and_downloads_its_users(tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title,keywords\nc1,Scoop,アイスクリーム\n")
    health = "Insulin doses for diabetes"
    events = [e for user in "abc" for e in day_of(*ICE, *SHOES, health, "", user=user)]
    with (
        serving(tmp_path, results(events, pipeline(f"catalog={catalog}"))) as client,
        logged_in(client) as page,
    ):
        page.get_by_role("link", name="Users", exact=True).click()
        page.get_by_role("link", name="b", exact=True).click()
        page.get_by_role("link", name="4/1").click()
        expect(page.locator(".timeline circle")).to_have_count(6)
        expect(page.locator(".interest h2")).to_have_text(
            ["アイスクリーム", "running shoes", "Hidden: sensitive"]
        )
        expect(page.locator("aside")).to_contain_text("Scoop")
        expect(page.get_by_role("row", name="No text 1")).to_be_visible()
        page.locator(".cloud").get_by_role("link", name="バニラ").focus()
        page.keyboard.press("Enter")
        expect(page.locator("h2")).to_have_text("3 users")
        assert [row[0] for row in download(page, "Download CSV")] == ["user_id", "a", "b", "c"]


def test_markup_in_titles_and_ids_stays_text_on_a_japanese_phone(tmp_path):
    (catalog := tmp_path / "items.csv").write_text(
        "id,title,url,keywords\n<b>,<script>alert(2)</script>,javascript:alert(3),running shoes\n"
    )
    at = f"{yesterday()}T12:00:00"
    events = [
        event(text, user=user, at=at, title=f"={MARKUP}", url=f'https://a.example/{n}"><b>')
        for user in ODD_USERS
        for n, text in enumerate(SHOES)
    ]
    phone = {"locale": "ja-JP", "viewport": {"width": 360, "height": 700}}
    with (
        serving(tmp_path, results(events, pipeline(f"catalog={catalog}"))) as client,
        logged_in(client, **phone) as page,
    ):

        def check():
            expect(page.locator("img, script, b, [href^=javascript]")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360

        check()
        for user in ODD_USERS:
            page.get_by_role("link", name="ユーザー", exact=True).click()
            check()
            page.get_by_role("link", name=user, exact=True).click()
            expect(page.locator("h1")).to_have_text(user)
            check()
            page.locator("thead a").click()
            expect(page.locator(".pages a").first).to_have_text(f"={MARKUP}")
            assert "noreferrer" in page.locator(".pages a").first.get_attribute("rel")
            check()
        assert download(page, "CSVをダウンロード")[1][6] == f"'={MARKUP}"
        page.locator("h1 a").click()
        page.get_by_role("link", name="開く").click()
        expect(page.locator(".offers .name")).to_have_text("<script>alert(2)</script>")
        check()
