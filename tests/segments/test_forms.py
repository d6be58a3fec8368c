"""The dashboard's forms of segments, without a browser."""

import json
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from streams.web.dashboard import audience_result
from tests.panel import CAMPING


@pytest.fixture
def browse(client):
    """Gets a page, or posts its last form with some fields changed, as an analyst."""
    login = client.call("POST", "/login", f"token={client.tokens['analyst']}", role=None)
    cookie = login.headers["Set-Cookie"].partition(";")[0]

    def browse(path, page=None, **fields):
        if page is None:
            response = client.call("GET", path, role=None, Cookie=cookie)
        else:
            action, form = re.search(f'action="({path}[^"]*)"(.*?)</form>', page, re.S).groups()
            inputs = re.findall(r'<input [^>]*?name="(\w+)" value="([^"]*)"', form)
            fields = {name: unescape(value) for name, value in inputs} | fields
            body = urlencode({"token": client.tokens["catalog"]} | fields)
            response = client.call("POST", unescape(action), body, role=None, Cookie=cookie)
        return response.status, response.body.decode()

    return browse


def put(client, id, **segment):
    assert client.call("PUT", f"/v1/segments/{id}", json.dumps(segment)).status == 200


def edit_page(browse, id):
    address = unescape(
        re.search(r'href="(/audience\?[^"]*edit=[^"]*)"', browse(f"/segment?id={id}")[1])[1]
    )
    return browse(f"{address}&step=save")[1]


def test_a_new_segment_gets_an_id_of_its_own_and_never_replaces_another(client, browse):
    _, page = browse("/audience?category=Camping&step=save")
    for name in ("Café campers", "Café campers", "キャンプ好き"):
        assert browse("/segments/save", page, name=name)[0] == 303
    saved = client.json("/v1/segments")
    assert [each["id"] for each in saved] == ["cafe-campers", "cafe-campers-2", "segment-1"]
    assert saved[0]["category"] == [CAMPING]
    status, again = browse("/segments/save", page, name="Other", id="segment-1")
    assert (status, "Another segment has the id" in again) == (409, True)
    assert browse("/segments/save", page, name="Other", id="No Good")[0] == 400
    assert browse("/segments/save", page, name=" ")[0] == 400
    assert client.json("/v1/segments") == saved


def test_nothing_is_written_without_a_writers_token_or_the_sessions_seal(client, browse):
    put(client, "tents", name="Tents")
    forms = {
        "/segments/save": edit_page(browse, "tents"),
        "/segments/delete": browse("/segment?id=tents")[1],
    }
    for path, page in forms.items():
        for token in ("", client.tokens["analyst"], client.tokens["ads"]):
            assert browse(path, page, name="Tarps", token=token)[0] == 403
        assert browse(path, page.replace("seal=", "seal=0"), name="Tarps")[0] == 303  # To /login
    assert [each["name"] for each in client.json("/v1/segments")] == ["Tents"]


def test_an_edit_keeps_keywords_whole_and_tells_of_someone_elses_change(client, browse):
    put(client, "odd", name="Odd", keyword=["tent, tarp", "-kids"], intent="shopping", min_pages=4)
    before, page = client.json("/v1/segments/odd"), edit_page(browse, "odd")
    put(client, "odd", name="Changed meanwhile")
    status, again = browse("/segments/save", page)
    assert (status, client.json("/v1/segments/odd")["name"]) == (409, "Changed meanwhile")
    assert browse("/segments/save", again)[0] == 303
    assert client.json("/v1/segments/odd") == before


@pytest.mark.parametrize(
    "query", ["not_keyword=insulin", "category=Diabetes", "about=Krebspatienten"]
)
def test_a_sensitive_condition_is_not_saved(client, browse, query):
    status, page = browse("/segments/save", browse(f"/audience?{query}&step=save")[1], name="Tents")
    assert (status, "sensitive" in page, client.json("/v1/segments")) == (400, True, [])


def test_conditions_that_a_segment_cannot_have_are_named_and_not_dropped(browse):
    _, page = browse("/audience?category=Camping&not_item=c17&step=save")
    assert "so untick them first: Not offered" in page
    assert "/segments/save" not in page


def test_a_slow_description_shows_its_progress_and_then_the_result(browse, monkeypatch):
    monkeypatch.setattr(audience_result, "_FIRST_WAIT_SECONDS", 0)
    status, page = browse("/audience?about=tents+and+sleeping+bags")
    assert status == 200
    assert page.index("Matching: 0 of 9 users") < page.index('id="users"') < page.index("</main>")
