"""Every feature through each interface, on an input and on ten times as much.

python -m benchmarks.wide [NAME ...]

It gives CPU time: that of the command with its children, and of the worker and the web service.
"""

import socket
import sqlite3
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_up import Words, worded_events, write
from benchmarks.stream import HOUR, family
from benchmarks.throughput import cost_of
from clustering.batches import batched
from streams.cli import cli
from streams.kafka.local.broker import local_broker
from tests.stream import Stream
from tests.support import ASHIATO, encode, eventually

SMALL = 200
_CHROME_SECONDS = 11644473600


def cpu_of(*arguments):
    return cost_of(*ASHIATO, *map(str, arguments)).cpu


def pages(folder, count, language="en", pages_a_day=50):
    """Of two days ago, so that their days are over, and still count."""
    shift = (time.time() - 1775001600) // 86400 * 86400 - 2 * 86400
    events = worded_events(language, count, pages_a_day)
    return write(folder / "events", (e | {"timestamp": e["timestamp"] + shift} for e in events))


def catalog(folder, count):
    words = Words(count)
    items = ({"id": f"c{n}", "title": " ".join(words.draw(5))} for n in range(count))
    return write(folder / "items.jsonl", items)


# Each of these yields the name of a case, the number of its units, and its CPU time.


def languages(folder, count):
    for language in ("en", "ja", "zh", "ko", "ru"):
        yield f"run, {language}", count, cpu_of("run", "--json", pages(folder, count, language))


def shapes(folder, count):
    for name, size, a_day in (("one-page users", count, 1), ("one day", count * 5 // 2, 10**6)):
        yield f"run, {name}", size, cpu_of("run", "--json", pages(folder, size, "en", a_day))


def overfull(folder, count):
    size = 25 * count
    yield (
        "run, a day past its limit",
        size,
        cpu_of("run", "--json", pages(folder, size, "en", size)),
    )


def files(folder, count):
    yield "extract", count, cpu_of("extract", "--json", path := pages(folder, count))
    yield "run --emit current", count, cpu_of("run", "--json", "--emit=current", path)
    db, items = f"--db={folder / 'results.db'}", catalog(folder, count)
    yield "run --db", count, cpu_of("run", "--json", db, path)
    yield "audience", count, cpu_of("audience", db, "--not-keyword=tent")
    yield "catalog try", count, cpu_of("catalog", "try", db, "Tents")
    yield "catalog check", count, cpu_of("catalog", "check", items)
    yield "catalog publish --db", count, cpu_of("catalog", "publish", db, items)
    yield "forget --db", count, cpu_of("forget", "u0", db)


def history(folder, count):
    with closing(sqlite3.connect(folder / "History")) as database, database:
        database.execute("create table urls (id integer primary key, url, title, hidden)")
        database.execute("create table visits (id, url, visit_time, transition)")
        for n, page in enumerate(worded_events("en", count)):
            at = (page["timestamp"] + n // 50 * 86400 + _CHROME_SECONDS) * 10**6
            database.execute(
                "insert into urls values (?, ?, ?, 0)", [n, page["url"], page["title"]]
            )
            database.execute("insert into visits values (?, ?, ?, 0x30000000)", [n, n, at])
    yield "run, a history", count, cpu_of("run", "--json", folder / "History")


def documents(folder, count):
    texts = (
        page["html"].replace("<p>", "").split("</p>")[1:-1] for page in worded_events("en", count)
    )
    rows = ({"id": str(n), "text": " ".join(text)} for n, text in enumerate(texts))
    path, db = write(folder / "documents.jsonl", rows), f"--db={folder / 'library.db'}"
    yield "cluster", count, cpu_of("cluster", "--json", path)
    yield "library add", count, cpu_of("library", "add", db, path)
    yield "library search", count, cpu_of("library", "search", db, "people")


def streaming(folder, count):
    (members := folder / "members.csv").write_text("login,user_id\nann,p1\n")
    with local_broker(folder / "kafka") as broker, Stream(broker.bootstrap, "w.", folder) as stream:
        stream.set(f"data_dir={folder}", f"day.settle_seconds={HOUR}", "live.enabled=false")
        worker = stream.ready(stream.start_worker())
        web, icap = stream.start_web(), stream.start("icap", f"members={members}", "icap.port=0")
        address = eventually(lambda: stream.logged(icap, "Listening"))[0]["address"]
        path = pages(folder, count)

        def spent(*processes):
            return sum(sum(p.cpu_times()[:2]) for each in processes for p in family(each))

        def command(*arguments, then=lambda: None):
            before = spent(worker, web)
            own = cpu_of(*arguments, *stream.options())
            then()
            return own + spent(worker, web) - before

        def all_matched():
            return all(b'"catalog_version":"' in each for each in stream.last("recommendations"))

        close = partial(stream.command, "close")
        yield "send, until published", count, command("send", path, then=close)
        stream.apply("text.compounds=false")
        yield "replay", count, command("replay")
        items, matched = catalog(folder, count), partial(eventually, all_matched)
        yield "a change of catalog", count, command("catalog", "publish", items, then=matched)
        yield "forget", count, command("forget", "u0")
        yield "backup", count, command("backup", folder / "backup.gz")
        before = spent(web)
        web.client.text("/v1/audience?not_keyword=tent")
        yield "GET /v1/audience", count, spent(web) - before
        stream.stop(worker)
        before = spent(web)
        for batch in batched(worded_events("en", count), lambda _: 1, 20):
            assert web.client.call("POST", "/v1/events", encode(batch)).status == 202
        yield "POST /v1/events", count, spent(web) - before
        before, sent = spent(icap), len(stream.messages("browse"))
        _through_icap(int(address.split(":")[-1].split("/")[0]), worded_events("en", count))
        eventually(lambda: len(stream.messages("browse")) == sent + count)
        yield "ICAP", count, spent(icap) - before


def _through_icap(port, events):
    with socket.create_connection(("127.0.0.1", port)) as squid:
        for page in events:
            request = f"GET {page['url']} HTTP/1.1\r\nAccept: text/html\r\n\r\n"
            response, body = (
                "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n",
                page["html"].encode(),
            )
            parts = f"req-hdr=0, res-hdr={len(request)}, res-body={len(request + response)}"
            head = "RESPMOD icap://a/ ICAP/1.0\r\nAllow: 204\r\nX-Client-Username: ann\r\n"
            head += f"Encapsulated: {parts}\r\n\r\n{request}{response}{len(body):x}\r\n"
            squid.sendall(head.encode() + body + b"\r\n0\r\n\r\n")
            assert squid.recv(1000).startswith(b"ICAP/1.0 204")


def starts():
    seconds = {name: cpu_of(name, "--help") for name in cli.commands}
    print(
        f"{'each command, --help':26} {min(seconds.values()):.2f} to {max(seconds.values()):.2f} s"
    )


def compare(cases):
    measured = []
    for count in (SMALL, 10 * SMALL):
        with TemporaryDirectory() as folder:
            measured.append(list(cases(Path(folder), count)))
    for (name, few, short), (_, many, long) in zip(*measured, strict=True):
        further = (long - short) / (many - few) * 1000
        print(f"{name:26} {few:5} in {short:5.2f} s, {many:5} in {long:5.2f} s", end=": ")
        print(f"{further:5.2f} ms for each further one")


if __name__ == "__main__":
    for each in (
        sys.argv[1:] or "languages shapes overfull files history documents streaming starts".split()
    ):
        starts() if each == "starts" else compare(globals()[each])
