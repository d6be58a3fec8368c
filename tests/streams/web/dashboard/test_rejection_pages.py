"""An analyst rejects an interest on an item's page, in Chromium, and undoes it."""

import pytest
from playwright.sync_api import expect

from streams.settings import load_settings
from tests.browser import logged_in
from tests.rejections import CATALOG, DANCERS, OWN_WORD, RUNNERS, holders, written
from tests.support import eventually, files_holding
from tests.web import service


@pytest.mark.programs
def test_reject_outlive_an_erasure_and_undo(tmp_path):
    settings, phone = load_settings(None, ["web.port=0"]), {"width": 375, "height": 700}
    with service(settings, written(tmp_path)) as client, logged_in(client, viewport=phone) as page:
        page.goto(f"{client.url}/item?id=red")
        page.get_by_role("link", name="Reject… ballet").click()
        expect(page.locator("#effects h2")).to_have_text("3 of 6 users would lose it")
        rows = [each.split("\t") for each in page.locator("#effects tbody tr").all_inner_texts()]
        assert [row[1:] for row in sorted(rows, key=lambda row: row[1])] == [["0", "3"], ["3", "0"]]
        assert ["running shoes", "0", "3"] in rows
        assert OWN_WORD not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert holders(client) == DANCERS + RUNNERS

        words = page.get_by_label("More words")
        words.fill(f"{words.input_value()}、<b>tutu</b>")
        page.get_by_role("button", name="Reject", exact=True).click()
        expect(page.locator("#rejections tr")).to_contain_text("<b>tutu</b>")
        eventually(lambda: holders(client) == RUNNERS)

        assert OWN_WORD in client.text(f"/v1/users/{DANCERS[0]}/recommendations")
        assert client.call("DELETE", f"/v1/users/{DANCERS[0]}").status == 200
        assert {each.name for each in files_holding(tmp_path, OWN_WORD)} == {"events.jsonl"}
        assert len(client.json("/v1/rejections")) == 1

        page.get_by_role("button", name="Undo: ballet").click()
        expect(page.locator("#rejections")).to_contain_text("None.")
        eventually(lambda: holders(client) == DANCERS[1:] + RUNNERS)


def test_what_the_pages_offer_and_refuse(tmp_path):
    settings = load_settings(None, ["web.port=0", "web.min_users=1"])
    with service(settings, written(tmp_path)) as client:
        # These words may be one person's, so they must be typed.
        page = client.text("/item?id=red")
        assert ('class="reject"' in page, 'action="/item/reject"' in page) == (False, True)
        for query, status, text in [
            ("item=red&interest=%21", 400, "Give the interest a name"),
            ("item=red&interest=a&keywords=" + "b," * 11, 400, "at most 10 more words"),
            ("item=nothing&interest=a", 404, "no such item"),
        ]:
            response = client.call("GET", f"/item/reject?{query}")
            assert (response.status, text in response.body.decode()) == (status, True)
        assert client.call("POST", "/item/reject", "item=red&interest=a", role="ads").status == 403
        assert client.call("POST", "/item/undo", "item=red&id=x").status == 404

        assert "In Ad Manager" not in page
        assert client.call("PUT", "/v1/catalog", CATALOG.replace("red,", "red (9),")).status == 200
        assert "red-9_" in client.text("/item?id=blue")
