"""Every feature through each interface, on an input and on ten times as much.

python -m benchmarks.wide [NAME ...]

It gives CPU time: that of the command with its children, and of the worker and the web service.
"""

import json
import random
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
from tests.traffic import TOPICS

NAMES = """languages shapes overfull files rankings indexing panel history documents streaming
    starts""".split()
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


def segments(folder, count):
    """Their words are harmless ones, since a segment on a sensitive subject is refused."""
    rng, words = random.Random(0), [word for topic in TOPICS[:4] for word in topic]
    rules = [{"intent": "reading"}] + [
        {"keyword": rng.sample(words, 3)} if n % 2 else {"about": [" ".join(rng.sample(words, 2))]}
        for n in range(count - 1)
    ]
    named = [{"id": f"s{n}", "name": f"Segment {n}"} | rule for n, rule in enumerate(rules)]
    (path := folder / "segments.json").write_text(json.dumps(named))
    return path


def outcomes(folder, count, users):
    """Those of the last twenty hours. The higher an item's number, the more it is clicked."""
    rng, start = random.Random(0), time.time() - 20 * HOUR

    def rows():
        for n in range(count):
            item = rng.randrange(SMALL)
            is_click = rng.random() < 0.2 * item / SMALL
            yield {
                "user_id": f"u{rng.randrange(users)}",
                "item_id": f"c{item}",
                "kind": "click" if is_click else "impression",
                "timestamp": start + 20 * HOUR * n / count,
            }

    return write(folder / "outcomes.jsonl", rows())


def consent(folder, count):
    purposes = (["ads", "research"] if n % 10 else ["research"] for n in range(count))
    rows = ({"user_id": f"u{n}", "version": "1", "purposes": p} for n, p in enumerate(purposes))
    return write(folder / "consent.jsonl", rows)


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


def rankings(folder, count):
    """Each further page brings an offer of 100 items. The catalog is the same at both sizes."""
    rng, items = random.Random(0), catalog(folder, SMALL)
    offers = (
        {"user_id": f"u{n // 50}", "items": [f"c{k}" for k in rng.sample(range(SMALL), 100)]}
        for n in range(count)
    )
    options = f"--offers={write(folder / 'offers.jsonl', offers)}", f"--set=catalog={items}"
    yield "rank, pages and offers", count, cpu_of("rank", "--json", pages(folder, count), *options)


def indexing(folder, count):
    """The first run on a catalog has the model read it, and the second finds its vectors kept."""
    size, path = 5 * count, pages(folder, 1)
    options = f"--set=catalog={catalog(folder, size)}", f"--set=data_dir={folder}"
    for name in ("new", "known"):
        yield f"indexing {name} items", size, cpu_of("run", "--json", path, *options)


def panel(folder, count):
    """Segments, outcomes and members, on a file that has a user for every ten pages."""
    db, users = f"--db={folder / 'results.db'}", count // 10
    items = f"--set=catalog={catalog(folder, SMALL)}", f"--set=data_dir={folder}"
    cpu_of("run", "--json", db, pages(folder, count, pages_a_day=10), *items)
    yield "segments publish, users", users, cpu_of("segments", "publish", db, segments(folder, 100))
    yield "audience --segment, users", users, cpu_of("audience", db, "--segment=s0")
    yield "dump, users", users, cpu_of("dump", db, folder / "dump")
    size = 50 * count
    yield "outcomes send", size, cpu_of("outcomes", "send", db, outcomes(folder, size, users))
    yield "report, outcomes", size, cpu_of("report", "--json", db)
    yield "learn, outcomes", size, cpu_of("learn", "--json", db)
    yield "consent import, members", size, cpu_of("consent", "import", db, consent(folder, size))
    yield "consent count, members", size, cpu_of("consent", "count", db)
    yield "consent export, members", size, cpu_of("consent", "export", db)
    yield "export, outcomes", size, cpu_of("export", "u1", db)
    yield "forget, outcomes", size, cpu_of("forget", "u1", db)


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
    for each in sys.argv[1:] or NAMES:
        starts() if each == "starts" else compare(globals()[each])
