import base64
import csv
import hmac
import json
import re
import socket
import time
from urllib.parse import quote, urlsplit

import pytest

from clustering.meaning.taxonomy import taxonomy
from storage.database import delete_database
from streams.web import access
from tests.support import ICE, SHOES, day_of, encode, event, pipeline, results, yesterday
from tests.web import printed, serving

ODD_USER = '=a/b"<i>'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    (catalog := folder / "items.csv").write_text(
        "id,title,start,end\nshoe,running shoes\nice,アイスクリーム\nlava,basalt lava\n"
        f"soon,running shoes,{yesterday(-2)}\nover,running shoes,,{yesterday(1)}\n"
    )
    events = [
        *day_of("Basalt lava", day=yesterday(9)),
        *day_of(*SHOES, *ICE[:2], day=yesterday(2)),
        *day_of(*SHOES, "Kayak rudder", "Kayak, kayak, estuary", day=yesterday(1)),
        *day_of(*ICE, user=ODD_USER, day=yesterday(1)),
    ]
    with serving(folder, results(events, pipeline(f"catalog={catalog}"))) as client:
        yield client


@pytest.mark.parametrize(
    ("method", "path", "roles"),
    [
        ("POST", "/v1/events", ["ingest"]),
        ("GET", "/v1/users/u1/recommendations", ["ads", "analyst"]),
        ("POST", "/v1/users/u1/rank", ["ads", "analyst"]),
        ("GET", "/v1/users", ["analyst"]),
        ("GET", "/v1/users/u1/profiles", ["analyst"]),
        ("GET", "/v1/export.csv", ["analyst"]),
        ("GET", "/metrics", ["analyst", "metrics"]),
        ("GET", "/v1/audience", ["analyst"]),
        ("GET", "/v1/catalog/try", ["analyst"]),
        ("GET", "/v1/catalog", ["analyst", "catalog"]),
        ("PUT", "/v1/catalog?dry_run=perhaps", ["catalog"]),
        ("DELETE", "/v1/users/nobody", []),
    ],
)
def test_each_token_allows_only_its_part(client, method, path, roles):
    statuses = {role: client.call(method, path, role=role).status for role in client.tokens}
    assert {role for role in statuses if statuses[role] != 403} == {"admin", *roles}
    assert [client.call(method, path, role=role).status for role in (None, "guess")] == [401, 401]


def test_only_health_and_the_login_page_are_open(client):
    paths = ["/healthz", "/login", "/", "/users", "/user?id=u1", "/day", "/openapi.json", "/view/x"]
    statuses = [client.call("GET", path, role=None).status for path in paths]
    assert statuses == [200, 200, 303, 303, 303, 303, 401, 403]


def test_a_cookie_only_reads_and_only_from_this_site(client):
    def log_in(role, wanted):
        form = f"token={client.tokens[role]}&next={quote(wanted)}"
        return client.call("POST", "/login", form, role=None)

    assert log_in("ads", "/").status == 401
    assert log_in("admin", "//other.example/").headers["location"] == "/"
    cookie = log_in("admin", "/users").headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    options = {"role": None, "Cookie": cookie.partition(";")[0]}
    assert client.call("GET", "/v1/users", **options).status == 200
    assert client.call("GET", "/v1/users", Sec_Fetch_Site="same-site", **options).status == 401
    assert client.call("GET", "/v1/users", Origin="http://other.example", **options).status == 401
    assert client.call("DELETE", "/v1/users/u1", **options).status == 401


def test_logging_out_ends_that_session_for_good(tmp_path):
    def statuses():
        return [client.call("GET", "/v1/users", role=None, Cookie=each).status for each in cookies]

    with serving(tmp_path, []) as client:
        form = f"token={client.tokens['analyst']}"
        logins = [client.call("POST", "/login", form, role=None) for _ in range(3)]
        cookies = [login.headers["set-cookie"].partition(";")[0] for login in logins]
        for cookie in (*cookies[:2], "ashiato=made.up"):
            assert client.call("POST", "/logout", role=None, Cookie=cookie).status == 303
        assert statuses() == [401, 401, 200]
    assert len(list((tmp_path / "logouts").iterdir())) == 2
    delete_database(tmp_path / "web.db")
    with serving(tmp_path, []) as client:
        assert statuses() == [401, 401, 200]


def test_users_and_profiles_are_paged(client):
    first = client.json("/v1/users?limit=1")
    rest = client.json(f"/v1/users?limit=1&after={quote(first['next'])}")
    assert [user["user_id"] for user in first["users"] + rest["users"]] == [ODD_USER, "u1"]
    assert rest["next"] is None
    first = client.json("/v1/users/u1/profiles?limit=2")
    rest = client.json(f"/v1/users/u1/profiles?after={first['next']}")
    assert [p["day"] for p in first["profiles"] + rest["profiles"]] == [*map(yesterday, (9, 2, 1))]
    assert client.json(f"/v1/users/{quote(ODD_USER, safe='')}/profiles")["profiles"]
    assert b"from: " in client.call("GET", "/v1/users/u1/profiles?from=1/2/26").body


def test_unexpired_days_are_merged_and_only_live_items_offered(client):
    found = client.json("/v1/users/u1/recommendations")
    weights = {interest["label"].lower(): interest["weight"] for interest in found["interests"]}
    day = 2**0.7  # Two pages, of which those of the day before count 0.7 times as much
    evidence = {"running shoes": 1.7 * day, "kayak": day, "アイスクリーム": 0.7 * day}
    expected = {label: evidence[label] / (sum(evidence.values()) + 1) for label in evidence}
    assert weights == pytest.approx(expected, abs=1e-5)
    assert [item["id"] for item in found["items"]] == ["shoe", "ice"]
    assert len(client.json("/v1/users/u1/recommendations?limit=1")["items"]) == 1
    assert client.json("/v1/users/x/recommendations") == {
        "user_id": "x",
        "group": "treatment",
        "as_of": None,
        "interests": [],
        "categories": [],
        "items": [],
        "segments": [],
    }


def test_openrtb_has_the_names_and_types_of_version_2_6(client):
    user = client.json("/v1/users/u1/recommendations?format=openrtb")
    data, audience = user.pop("data")
    assert audience["ext"] == {"segtax": 4}
    found = client.json("/v1/users/u1/recommendations")["categories"]
    assert found[0]["name"] == "Running and Jogging"
    assert audience["segment"][0] == {"id": taxonomy()[found[0]["id"]].audience}
    assert (list(user), user["kwarray"][0]) == (["kwarray"], "running shoes")
    assert set(data) == {"id", "name", "segment"}
    assert data["segment"][0] == {"id": "running shoes", "name": "running shoes", "value": "0.4234"}


def test_the_export_opens_in_excel_and_stays_text(client):
    text = client.text(f"/v1/export.csv?from={yesterday(1)}&user={quote(ODD_USER)}")
    assert text.startswith("\ufeffuser_id,day,")
    (row,) = csv.DictReader(text[1:].splitlines())
    assert (row["user_id"], row["label"], row["pages"]) == (f"'{ODD_USER}", "アイスクリーム", "3")


def test_events_need_a_broker_and_bad_ones_are_named(client):
    assert client.call("POST", "/v1/events", encode(event("kayak"))).status == 503
    answer = client.call("POST", "/v1/events", b"{}")
    assert (answer.status, json.loads(answer.body)["rejected"][0]["reason"]) == (
        400,
        "missing_field",
    )


def test_an_oversized_request_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", urlsplit(client.url).port), 30) as connection:
        head = (
            f"Host: a\r\nAuthorization: Bearer {client.tokens['ingest']}\r\nContent-Length: {2**40}"
        )
        connection.sendall(f"POST /v1/events HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_viewers_link_opens_one_users_interests_until_it_expires(client, monkeypatch):
    (link, *_) = re.findall(r"/view/[\w.-]+", client.text("/user?id=u1"))
    page = client.text(link, role=None)
    assert "running shoes" in page
    assert not re.search(r'a\.example|href="/', page)
    other = re.findall(r"/view/([\w-]+)", client.text(f"/user?id={quote(ODD_USER)}"))[0]
    assert client.call("GET", re.sub(r"(?<=/view/)[\w-]+", other, link), role=None).status == 403
    assert client.call("GET", "/users", role=None, Cookie=f"ashiato={link[6:]}").status == 303

    later = time.time() + access.LINK_SECONDS + 1
    monkeypatch.setattr(access, "time", type("Clock", (), {"time": lambda: later}))
    assert client.call("GET", link, role=None).status == 403


def test_a_link_of_release_0_1_still_opens(client):
    key = json.loads((client.state.settings.data_dir / "secrets.json").read_bytes())["signing"]
    claim = f"dTE.{int(time.time()) + 60}"
    signature = base64.urlsafe_b64encode(hmac.digest(key.encode(), claim.encode(), "sha256"))
    assert "running shoes" in client.text(f"/view/{claim}.{signature.decode()[:-1]}", role=None)


def test_a_logout_ends_every_spelling_of_the_session(client):
    rights = client.state.access
    cookie = rights.session("analyst")
    assert rights.role_of_session(cookie) == "analyst"
    rights.end_session(cookie)
    spellings = [cookie, f"{cookie}=", cookie[:-1] + chr(ord(cookie[-1]) + 1)]
    assert list(map(rights.role_of_session, spellings)) == [None] * 3


def test_forget_and_export_work_on_a_file_alone(tmp_path):
    with serving(tmp_path, results(day_of(*ICE) + day_of(*ICE, user="u2"))) as client:
        assert json.loads(client.call("DELETE", "/v1/users/u2").body)["days"] == 1
        options = ["u1", "--db", tmp_path / "web.db"]
        assert len(printed("export", *options).splitlines()) == 3
        assert printed("forget", *options) == "1 day erased.\n"
        assert client.json("/v1/users")["users"] == []
