"""Several web services on one stream."""

import json
import re
import socket
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

from streams.settings import load_settings
from streams.web import state
from tests.stream import AT_ONCE
from tests.support import ICE, SHOES, day_of, encode, event, eventually, yesterday
from tests.web import ranked, service, serving

SECRET = "web.secret=" + "0123456789abcdef" * 2


def test_services_with_their_own_data_give_equal_answers_and_take_the_same_keys(stream, tmp_path):
    stream.set(*AT_ONCE, SECRET)
    stream.start_worker()
    one, other = (stream.start_web(f"data_dir={tmp_path / name}").client for name in "ab")
    own_secret = "web.secret=" + stream.command("token", "lookup-secret").stdout.decode()
    small = stream.start_web(
        f"data_dir={tmp_path / 'c'}", "web.only_current=true", own_secret
    ).client
    assert one.tokens == other.tokens
    assert small.tokens == {role: one.tokens[role] for role in ("ads", "metrics")}
    statuses = {
        role: small.call("GET", "/metrics", role=own).status for role, own in one.tokens.items()
    }
    assert statuses == dict.fromkeys(one.tokens, 401) | {"ads": 403, "metrics": 200}
    (catalog := tmp_path / "items.csv").write_text("id,title\nc1,running shoes")
    assert one.call("PUT", "/v1/catalog", catalog.read_bytes()).status == 200
    stream.set(f"catalog={catalog}")  # For `run`
    days = [day_of(*ICE, *SHOES, user=user, day=yesterday(n)) for user in "uvw" for n in (1, 2)]
    events = [each for day in days for each in day]
    # Large enough for another process to take it
    body = b"\n".join(encode(each | {"other": "x" * 50_000}) for each in [*events, event(at="?")])
    receipt = json.loads(other.call("POST", "/v1/events", body).body)
    assert (receipt["accepted"], receipt["rejected"][0]["position"]) == (30, 31)
    stream.settles_on(events, "current")
    record = json.loads(stream.last("current")[0])
    names = "user_id", "as_of", "interests", "categories", "items", "segments"
    expected = {name: record[name] for name in names} | {"group": "treatment"}
    assert expected["items"]
    for client in (one, other, small):
        eventually(lambda: client.json("/v1/users/u/recommendations") == expected)  # noqa: B023
    (item,) = expected["items"]
    ranking = [{name: item[name] for name in ("id", "score", "strength", "interest", "by")}]
    for client in (one, small):
        eventually(lambda: ranked(client, "u", ["c1"])["items"] == ranking)  # noqa: B023
    paths = ["/v1/users", "/v1/users/v/profiles", "/v1/audience?item=c1", "/v1/catalog"]
    paths += ["/v1/users/w/recommendations?format=openrtb"]
    eventually(lambda: one.json(paths[2])["count"] == 3)
    eventually(lambda: list(map(one.text, paths)) == list(map(other.text, paths)))
    assert [small.call("GET", path).status for path in ("/", *paths)] == [404] * 5 + [200]

    link = re.search(r"/view/[\w.-]+", one.text("/user?id=u"))[0]
    assert "running shoes" in other.text(link, role=None)
    login = one.call("POST", "/login", f"token={one.tokens['analyst']}", role=None)
    session = {"role": None, "Cookie": login.headers["set-cookie"].partition(";")[0]}
    assert other.call("GET", "/v1/users", **session).status == 200
    one.call("POST", "/logout", **session)
    eventually(lambda: other.call("GET", "/v1/users", **session).status == 401)

    one.call("DELETE", "/v1/users/u")
    for client in (other, small):
        eventually(lambda: not client.json("/v1/users/u/recommendations")["interests"])  # noqa: B023
    assert ranked(small, "u", ["c1"]) == ranked(small, "x", ["c1"]) | {"user_id": "u"}
    with closing(sqlite3.connect(tmp_path / "c/web.db")) as connection:
        tasted = "select user_id from tastes order by 1"
        eventually(lambda: connection.execute(tasted).fetchall() == [("v",), ("w",)])


def test_a_service_answers_only_once_it_has_caught_up_since_its_start(stream, tmp_path):
    def statuses(*assignments):
        paths = "/healthz", "/readyz", "/v1/users/u/recommendations", "/v1/users", "/v1/export.csv"
        settings = load_settings(None, [*stream.assignments, "web.port=0", *assignments])
        with service(settings, tmp_path / "web.db") as client:
            if not assignments:
                eventually(lambda: client.call("GET", "/readyz").status == 200)
            return [client.call("GET", path, role="analyst").status for path in paths]

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        away = f"kafka.bootstrap=127.0.0.1:{unused.getsockname()[1]}"
        assert statuses(away) == [200, 503, 503, 503, 503]
        assert statuses() == [200] * 5
        assert statuses(away) == [200, 503, 503, 503, 503]


def test_a_stalled_post_is_ended_and_holds_nothing_up(tmp_path, monkeypatch):
    monkeypatch.setattr(state, "_STALLED_SECONDS", 1)
    with serving(tmp_path, []) as client, socket.socket() as stalled:
        stalled.connect(("127.0.0.1", urlsplit(client.url).port))
        head = f"Host: a\r\nAuthorization: Bearer {client.tokens['ingest']}\r\nContent-Length: 99"
        stalled.sendall(f"POST /v1/events HTTP/1.1\r\n{head}\r\n\r\n{{".encode())
        assert client.json("/v1/users/u/recommendations")["items"] == []
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
