"""The pages of audiences and segments, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import download, logged_in
from tests.panel import CAMPING
from tests.support import eventually

pytestmark = pytest.mark.programs

MARKUP = "</title><img src=x onerror=alert(1)>\"'&amp;"


def test_an_analyst_saves_a_segment_sees_what_an_edit_would_change_and_deletes_it(client):
    def users(query):
        return {each["user_id"] for each in client.json(f"/v1/audience?{query}")["users"]}

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def members_now():
        page.reload()
        return page.locator("#members").inner_text()

    before = users(f"category={CAMPING}")
    after = users(f"category={CAMPING}&category=Sports&min_days=2")
    assert before - after or after - before
    with logged_in(client) as page:
        page.get_by_role("link", name="Segments").click()
        page.get_by_role("link", name="New segment").click()
        expect(page.locator("#category-list option[value=Camping]")).to_have_count(1)
        expect(page.locator("#category-list option[value=Diabetes]")).to_have_count(0)
        page.locator("input[name=category]").fill("campin")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Did you mean: Camping")
        page.locator("input[name=category]").fill("camping")
        press("Save as a segment…")
        page.get_by_label("Name").fill("Campers with diabetes")
        page.get_by_label("The catalog's token").fill(client.tokens["catalog"])
        press("Save")
        expect(page.get_by_role("alert")).to_contain_text("is about a sensitive subject")
        page.get_by_label("Name").fill("Campers")
        page.get_by_label("The catalog's token").fill(client.tokens["catalog"])
        press("Save")
        expect(page.locator("h1")).to_have_text("Campers")
        eventually(lambda: members_now() == str(len(before)))
        expect(page.locator(".chart")).to_be_visible()
        assert {row[0] for row in download(page, "Download CSV")[1:]} == before

        page.get_by_role("link", name="Edit").click()
        page.locator("input[name=category][list]").fill("Sports")
        page.get_by_label("On at least").fill("2")
        press("Show")
        changes = [str(len(each)) for each in (after - before, before - after, before & after)]
        expect(page.locator("#changes dd")).to_have_text(changes)
        assert client.json("/v1/segments/campers")["min_days"] == 1
        press("Save changes…")
        page.get_by_label("The catalog's token").fill(client.tokens["admin"])
        press("Save")
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assert users("segment=campers") == after
        eventually(lambda: members_now() == str(len(after)))

        page.get_by_text("Delete…").click()
        page.get_by_label("The catalog's token").fill(client.tokens["catalog"])
        press("Delete this segment")
        expect(page.locator(".empty")).to_contain_text("There is no segment yet")


def test_on_a_japanese_phone_the_result_is_in_sight_and_markup_stays_text(client):
    def check(result):
        expect(page.locator(result).first).to_be_in_viewport(ratio=1)
        expect(page.locator("img, script")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    segment = {"name": MARKUP, "keyword": [MARKUP, "テント"]}
    assert client.call("PUT", "/v1/segments/tents", json.dumps(segment)).status == 200
    with logged_in(client, locale="ja-JP", viewport={"width": 360, "height": 700}) as page:
        page.get_by_role("link", name="オーディエンス").click()
        page.get_by_text("条件を追加・変更").click()
        page.locator("[name=category]").fill("キャンプ")
        page.locator("[name=about]").fill("キャンプ用品")
        page.locator("[name=segment]").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator(".chip")).to_have_count(3)
        check(".headline")
        page.get_by_role("link", name="セグメント").click()
        check("td.figure")
        page.get_by_role("link", name=MARKUP).click()
        check("#members")
        page.get_by_role("link", name="編集").click()
        check("#changes dl")
        page.get_by_role("button", name="変更を保存…").click()
        expect(page.get_by_label("名前")).to_have_value(MARKUP)
        check("[name=name]")
