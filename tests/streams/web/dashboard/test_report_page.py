"""The report's page, in Chromium, on seeded outcomes whose true rates are known."""

import re
from random import Random

import pytest

from streams.settings import load_settings
from streams.stages.holdout import group_of
from tests.browser import download, logged_in
from tests.outcomes import file_of, outcome
from tests.support import ashiato, eventually
from tests.web import service

pytestmark = pytest.mark.programs

HOLDOUT = 0.3
MARKUP = "=1+1<script>alert(1)</script>"


def experiment():
    """Those who are held out click a tenth of their impressions, and the others three tenths."""
    random = Random(0)
    for user in map("u{}".format, range(300)):
        chance = 0.1 if group_of(user, HOLDOUT) == "control" else 0.3
        for minute in range(10):
            at = f"2026-04-0{1 + minute % 2}T12:0{minute}:00"
            fields = {"user": user, "item": "c1" if minute < 8 else MARKUP, "at": at}
            yield outcome(**fields)
            if random.random() < chance:
                yield outcome("click", **fields)
    yield outcome(user="u0", item="seen-by-one", at="2026-04-01T13:00:00")


def settings_in(folder, *assignments):
    return load_settings(None, [f"data_dir={folder}", "web.port=0", *assignments])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with file_of(path := folder / "web.db", experiment()):
        pass
    with service(settings_in(folder, f"experiment.holdout={HOLDOUT}"), path) as client:
        yield client


def test_an_analyst_reads_the_lift_narrows_the_report_and_downloads_it(client):
    expected = client.json("/v1/report")
    with logged_in(client) as page:
        page.get_by_role("link", name="Report").click()
        totals = page.locator(".totals .headline").all_inner_texts()
        assert totals == ["3,001", f"{expected['clicks']:,}", f"{expected['click_rate']:.2%}", "0"]
        lift = page.locator("#lift").inner_text()
        low, high = map(float, re.search(r"interval: \+(\S+)% to \+(\S+)%", lift).groups())
        assert low < 200 < high
        assert "respond more than those who are held out" in lift
        assert page.locator("#day circle:visible").count() == 2

        # The item that one user saw is pooled, and takes the next smallest with it.
        assert page.locator("#item tbody td:first-child").all_inner_texts() == ["c1", "Others"]
        header, *rows = download(page, "Download CSV: By day")
        assert [row[header.index("impressions")] for row in rows] == ["1501", "1500"]

        page.get_by_label("Item's id").fill(MARKUP)
        page.get_by_label("From").fill("2026-04-02")
        page.get_by_role("button", name="Show").click()
        assert page.locator(".totals .headline").first.inner_text() == "300"
        assert page.get_by_label("Item's id").input_value() == MARKUP

        page.goto(f"{client.url}/report?item=seen-by-one")
        assert "Fewer than 3 users fit" in page.locator("main").inner_text()
        page.goto(f"{client.url}/report?item=unknown")
        assert "No impression or click fits" in page.locator("main").inner_text()


def test_the_demos_report_fits_a_phone_in_japanese_and_shows_that_strength_matters(tmp_path):
    ashiato("demo", "--json", f"--set=data_dir={tmp_path}")
    phone = {"viewport": {"width": 360, "height": 740}, "locale": "ja"}
    with (
        service(settings_in(tmp_path), tmp_path / "demo.db") as client,
        logged_in(client, **phone) as page,
    ):
        eventually(lambda: not client.json("/v1/report")["pending_users"])
        page.goto(f"{client.url}/report")
        assert (
            "一致度が高いほど、よくクリックされています" in page.locator("#strength").inner_text()
        )
        assert "対照群がないため" in page.locator("#lift").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        first = page.locator("#item tbody a").first
        title = first.inner_text()
        first.click()
        assert page.locator("#interest").is_visible()
        page.get_by_role("link", name=title).click()
        page.get_by_role("link", name="表示回数とクリックを見る").click()
        assert page.locator(".totals .headline").first.inner_text() == "180"
