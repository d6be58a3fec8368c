"""Builders and drivers that tests share."""

import base64
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import cramjam

from clustering.text.clean import clean
from clustering.vectors.term_table import TermTable
from storage.window.days import DayStore
from storage.window.packing import unpack
from streams.pool.day_jobs import merge_user, results_of
from streams.records.event import Arrived, parse_event
from streams.settings import load_settings
from streams.stages.current import current_record
from streams.stages.day import first_unexpired, read_day, stored
from streams.stages.pipeline import Pipeline
from streams.stages.preprocess import preprocess
from tests.warm import client as warm

ROOT = Path(__file__).parents[1]
ASHIATO = [sys.executable, "-m", "streams"]

ICE = [
    "新感覚のアイスクリームが登場した。バニラと牛乳のアイスクリームは口どけが軽い。",
    "牧場の牛乳でアイスクリームを作る。バニラを加えると香りが立つ。",
    "駅前の店でアイスクリームを食べた。バニラと抹茶のフレーバーがある。",
]
SHOES = [
    "These running shoes have a soft midsole. Running shoes wear out after a marathon season.",
    "Trail running shoes need grip, and a firm midsole protects the heel. Buy running shoes late.",
]
VOLCANO = "Basalt lava from the volcano cooled into hexagonal columns."


def event(text="", *, user="u1", at="2026-04-01T12:00:00+09:00", **fields):
    return {"user_id": user, "timestamp": at, "url": "https://a.example/", "text": text} | fields


def day_of(*texts, user="u1", day="2026-04-01"):
    """One event a minute, with the ids e0, e1 and so on."""
    return [
        event(text, user=user, at=f"{day}T12:{n:02}:00+09:00", event_id=f"e{n}")
        for n, text in enumerate(texts)
    ]


def encode(value):
    return value if isinstance(value, bytes) else json.dumps(value).encode()


def write_events(path, events):
    path.write_bytes(b"".join(encode(each) + b"\n" for each in events))
    return path


def pipeline(*assignments, config=None):
    return Pipeline.load(load_settings(config, assignments))


@cache
def default_pipeline():
    """Shared, because an analyser takes a moment to build."""
    return pipeline()


def table(texts):
    return TermTable.of([default_pipeline().reader.analyser.read(clean(text)) for text in texts])


def visit(fields, using=None):
    return visits([fields], using)[0]


def visits(events, using=None):
    """The model reads many pages together far more quickly than one at a time."""
    using, now = using or default_pipeline(), time.time()
    parsed = (parse_event(encode(each), using.settings.day.timezone, now) for each in events)
    return preprocess(using.reader, [Arrived(each, now) for each in parsed])


def body(content, **fields):
    return event(body_base64=base64.b64encode(content).decode(), **fields)


def results(events, using=None):
    """The stages chained in this process, which is quicker than a pool for a few pages."""
    using, store = using or default_pipeline(), DayStore()
    for each in visits(events, using):
        store.put_page(stored(each))
    return [results_of(using, read_day(store, key)) for key in store.day_keys()]


def current_of(events, using=None, at=None):
    """One user's current record, from days that have not expired."""
    using, days = using or default_pipeline(), results(events, using)
    at = at or datetime.now(using.settings.day.timezone)
    return current_record(using, [day.interests for day in days], at)[0]


def profile(events, using=None):
    (result,) = results(events, using)
    return result.profile


def ashiato(*arguments, status=0, **options):
    """Run a command in a process of its own. With any option but `input`, that starts cold."""
    words = list(map(str, arguments))
    if warm.is_used and set(options) <= {"input"}:
        done = warm.run(words, timeout=900, **options)
    else:
        done = subprocess.run([*ASHIATO, *words], capture_output=True, timeout=900, **options)
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def hooked(name, **more):
    """An environment in which every Python process first runs a file of tests/hooks."""
    return os.environ | {"PYTHONPATH": f"{ROOT / 'tests/hooks' / name}{os.pathsep}{ROOT}", **more}


def json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def eventually(look, seconds=90):
    """The first true value of `look()`. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.25)
    return found


def files_holding(folder, text):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.lower().encode() in _with_frames(path).lower()]


def bytes_of(path):
    """A file's bytes. Those of a database are read by another process.

    Closing a file drops every POSIX lock that this process has on it, SQLite's too. A command would
    then take itself for the file's only user, and delete the log under a service in our threads.
    """
    if path.suffix not in {".db", ".db-shm"}:
        return path.read_bytes()
    done = subprocess.run(["cat", path], capture_output=True, env=os.environ | {"LC_ALL": "C"})
    if b"No such file" in done.stderr:
        raise FileNotFoundError(path)
    done.check_returncode()
    return done.stdout


def _with_frames(path):
    """A file's bytes, and what can be had of each zstd frame in them, even of a deleted one."""
    try:
        content = bytes_of(path)
    except FileNotFoundError:  # A running service has replaced it since the folder was listed.
        return b""
    found = [content]
    for frame in re.finditer(rb"\x28\xb5\x2f\xfd", content):
        with suppress(cramjam.DecompressionError):
            cramjam.zstd.decompress_into(content[frame.start() :][: 2**20], out := cramjam.Buffer())
        out.seek(0)
        found.append(out.read())
    if path.suffix == ".db" and b"packed_days" in content:  # A long frame is split among blocks.
        with closing(sqlite3.connect(path)) as database:
            found += [unpack(row) for (row,) in database.execute("select pages from packed_days")]
    return b"\n".join(found)


def log_lines(path, message):
    lines = path.read_text().splitlines(keepends=True)
    entries = [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]
    return [entry for entry in entries if entry["message"] == message]


def yesterday(days_ago=1):
    return str(datetime.now(ZoneInfo("Asia/Tokyo")).date() - timedelta(days=days_ago))


def tastes_of(events, using):
    """Each user's encoded taste as of now, as the stages make it from their unexpired days."""
    now, days = datetime.now(using.settings.day.timezone), defaultdict(list)
    for result in results(events, using):
        if result.interests.day >= first_unexpired(using.settings, now):
            days[result.interests.user_id].append(result.interests.encode())
    return sorted(filter(None, (merge_user(using, each, now).taste for each in days.values())))
