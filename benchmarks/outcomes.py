"""What outcomes cost: python -m benchmarks.outcomes [intake] [report]

`intake` sets an outcome's CPU time beside a page's, and `report` times reports on ten million.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import time
from contextlib import closing, suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.made_up import Words, english_events, write
from benchmarks.throughput import cost_of
from streams.admin.outcomes import publish_outcomes, temporary_results
from streams.files.outcomes import read_outcomes
from streams.installation.settings import ensure_topics
from streams.kafka.broker import connect
from streams.kafka.local.broker import local_broker
from streams.kafka.table import Table
from streams.records.attribution import DayMatches, ItemMatch
from streams.records.log import user_hash
from streams.records.outcome import Outcome
from streams.records.segment import Segment
from streams.results.database import ResultsDatabase, write_here
from streams.results.outcomes.cells import CATEGORY_KEYS, HELD_OUT
from streams.results.outcomes.file_filter import filter_of_file
from streams.results.outcomes.following import OutcomeFollower
from streams.results.outcomes.updating import settle_basis, update_tallies
from streams.settings import Settings, load_settings
from streams.stages.attribution import day_matches
from streams.stages.holdout import draw_of
from streams.stages.pipeline import Pipeline
from streams.worker.outcome_check import keep_checking_outcomes
from tests.support import ASHIATO
from tests.web import service

PAGES = 1000
OUTCOMES = 100_000
DAYS = 28
# A user has about this many outcomes a day, and so a thousand in all.
OUTCOMES_A_DAY = 36
ITEMS = 1000
LABELS = 2000
SEGMENTS = 20
# The large file has so many users of its own, and copies of them under other ids.
DISTINCT_USERS = 500
FIRST_DAY = date(2026, 4, 1)
ZONE = Settings().day.timezone


def day_of_outcomes(rng, user_id, day):
    """Impressions of items that are all but drawn at random, so that few share a cell."""
    start = datetime.combine(day, datetime.min.time(), ZONE).timestamp()
    outcomes, now = [], time.time()
    while len(outcomes) < OUTCOMES_A_DAY:
        at, item_id = start + rng.randrange(86_000), f"c{rng.randrange(ITEMS)}"
        kinds = ["impression", "click", "conversion"][: rng.choices([1, 2, 3], [980, 18, 2])[0]]
        outcomes += [Outcome(user_id, at + n, item_id, k, arrival=now) for n, k in enumerate(kinds)]
    return outcomes


def write_log(path, user_days):
    rng = random.Random(0)
    outcomes = [each for user_day in user_days for each in day_of_outcomes(rng, *user_day)]
    with path.open("w", newline="") as file:
        rows = ((datetime.fromtimestamp(o.time, ZONE), *o[:4]) for o in sorted(outcomes, key=_time))
        csv.writer(file).writerows([("Time", "User ID", "Epoch", "Ad ID", "Event Type"), *rows])
    return len(outcomes)


def _time(outcome):
    return outcome.time


def intake(folder):
    """Each command's start-up is measured on one record, and taken off."""

    def cpu(*words):
        return cost_of(*ASHIATO, *words).cpu

    events = list(english_events(PAGES))
    page = cpu("run", "--json", write(folder / "all.jsonl", events))
    page = (page - cpu("run", "--json", write(folder / "one.jsonl", events[:1]))) / (PAGES - 1)
    print(f"{'a page, in run':36} {page * 1e6:7.0f} µs")

    def show(name, seconds):
        print(f"{name:36} {seconds * 1e6:7.0f} µs, 1/{page / seconds:.0f} of a page")

    days = [FIRST_DAY + timedelta(n) for n in range(DAYS)]
    users = [f"p{n}" for n in range(OUTCOMES // DAYS // OUTCOMES_A_DAY)]
    count = write_log(log := folder / "log.csv", [(user, day) for user in users for day in days])
    write_log(short := folder / "short.csv", [("p0", FIRST_DAY)])
    start = cpu("outcomes", "send", short, "--db", folder / "short.db")
    show(
        "from CSV into a file",
        (cpu("outcomes", "send", log, "--db", folder / "a.db") - start) / count,
    )
    with local_broker(folder / "kafka") as broker:
        settings = load_settings(None, [f"kafka.bootstrap={broker.bootstrap}"])
        steps = asyncio.run(through_kafka(settings, log))
    for name, seconds in steps.items():
        show(f"  {name}", seconds / count)
    show("from CSV through Kafka, in all", sum(steps.values()) / count)
    matching(folder, cpu, show)


async def through_kafka(settings, log):
    """Return the CPU time of each step that an outcome takes. The broker's does not count."""
    seconds = {}

    async def step(name, work):
        start = time.process_time()
        await work
        seconds[name] = time.process_time() - start

    async def check(broker):
        task = asyncio.create_task(keep_checking_outcomes(broker, settings))
        total = sum((await broker.end_offsets(await broker.partitions("outcomes"))).values())
        notes = Table(broker, "progress")
        while sum(json.loads(each.value)["offset"] for each in notes.records.values()) < total:
            await asyncio.sleep(0.5)
            await notes.refresh()
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async with connect(settings.kafka) as broker:
        await ensure_topics(broker, settings)
        await step("sending", publish_outcomes(broker, read_outcomes([str(log)], ZONE, print)))
        await step("a worker's check", check(broker))
        with temporary_results() as database:
            await step(
                "storing", OutcomeFollower(broker, settings, database, write_here).catch_up()
            )
            await step("tallying", update_tallies(database))
    return seconds


def matching(folder, cpu, show):
    """Matching is done once for each user and day, here with the interests of a whole week."""
    words, db = Words(), folder / "days.db"
    catalog = folder / "items.csv"
    catalog.write_text(
        "id,title\n" + "".join(f"c{n},{' '.join(words.draw(4))}\n" for n in range(ITEMS))
    )
    week, users = [FIRST_DAY + timedelta(n) for n in range(8)], ["p0", "p1", "p2"]
    slots = [(user, day) for user in users for day in week]
    events = [
        each | {"user_id": user, "timestamp": f"{day}T12:{n // len(slots):02}:00"}
        for n, each in enumerate(english_events(PAGES))
        for user, day in [slots[n % len(slots)]]
    ]
    cpu("run", write(folder / "week.jsonl", events), "--db", db, f"--set=catalog={catalog}")

    with closing(ResultsDatabase.open(db)) as database:
        pipeline = Pipeline.of(Settings(), catalog=database.catalog())
        ids, seconds = [f"c{n}" for n in range(OUTCOMES_A_DAY)], []
        for user in users * 5:
            start = time.process_time()
            (profile,) = database.profiles(user, str(week[-1]), str(week[-1]))
            day_matches(pipeline, database.day_interests(user, ""), profile, week[-1], ids)
            seconds.append(time.process_time() - start)
    print(f"{'matching, for a user and day':36} {median(seconds) * 1e6:7.0f} µs")
    show(f"  for each of {OUTCOMES_A_DAY} outcomes", median(seconds) / OUTCOMES_A_DAY)


def fill(path, settings, outcomes):
    """Write a file with this many outcomes, which have made-up matches. Return their number."""
    rng, categories = random.Random(0), CATEGORY_KEYS[HELD_OUT + 1 :]
    segments = [f"s{n}" for n in range(SEGMENTS)]
    with closing(ResultsDatabase.open(path)) as database:
        rule = Segment(name="Campers", category=["677"]).model_dump_json()
        database.change_rules("segment", dict.fromkeys(segments, rule))
        version, kept = settle_basis(database, Pipeline.of(settings)).version, database.outcomes
        for user_id in (f"p{n}" for n in range(DISTINCT_USERS)):
            labels = [int(LABELS * rng.random() ** 2) for _ in range(20)]
            with database.results.transaction():
                for day in (FIRST_DAY + timedelta(n) for n in range(DAYS)):
                    own = day_of_outcomes(rng, user_id, day)
                    kept.add(own, filter_of_file(settings, database), is_followed=False)
                    items = {}
                    for each in own:
                        label, by = rng.choice(labels), rng.sample(["words", "meaning"], 1)
                        category = categories[label % len(categories)]
                        items[each.item_id] = [ItemMatch(0, rng.random(), by, str(label), category)]
                    matches = DayMatches(
                        items, [(0, sorted(rng.sample(segments[: 2 + labels[0] % 19], 2)))]
                    )
                    kept.store.put_matches(user_id, str(day), str(day), version, matches.encode())
                kept.store.mark_matched(user_id)
                kept.tally([user_id])
        connection = database.database.conn
        connection.create_function("draw_of", 1, draw_of)
        connection.create_function("hash_of", 1, user_hash)
        copied = "from {} where user_id >= 'p' order by user_id"
        for copy in range(1, round(outcomes / (DISTINCT_USERS * DAYS * OUTCOMES_A_DAY))):
            id = f"'copy{copy:03}' || user_id"
            with database.results.transaction():
                for table, columns in {
                    "outcomes": "time, item_id, kind, outcome_id, value, is_followed, arrival",
                    "outcome_users": f"hash_of({id}), null, oldest_written, true, true",
                    "outcome_tallies": f"draw_of({id}), cells, responses, memberships",
                }.items():
                    connection.execute(
                        f"insert into {table} select {id}, {columns} {copied.format(table)}"
                    )
        return connection.execute("select count(*) from outcomes").fetchone()[0]


def report(folder):
    path, holdout = folder / "large.db", "experiment.holdout=0.1"
    settings = load_settings(None, ["web.port=0", holdout])
    count = fill(path, settings, OPTIONS.outcomes)
    print(f"{count:,} outcomes in {path.stat().st_size / 2**20:,.0f} MiB")
    with service(settings, path) as client:
        for query in ("", "from=2026-04-22", "segment=s0", "item=c17", "format=csv"):
            cpus, walls = [], []
            for _ in range(3):
                cpu, wall = time.process_time(), time.monotonic()
                client.text(f"/v1/report?{query}")
                cpus.append(time.process_time() - cpu)
                walls.append(time.monotonic() - wall)
            print(f"GET /v1/report?{query:20} {median(walls):5.2f} s, {median(cpus):5.2f} s of CPU")
        whole = client.json("/v1/report")
        assert whole["impressions"] + whole["clicks"] + whole["conversions"] == count
    cost = cost_of(*ASHIATO, "report", "--db", path, "--json", f"--set={holdout}")
    print(f"{'ashiato report':35} {cost.wall:5.2f} s, {cost.cpu:5.2f} s of CPU, {cost.mib:.0f} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["intake", "report"])
    parser.add_argument("--outcomes", type=int, default=10_000_000, help="For `report`.")
    OPTIONS = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["ASHIATO_DATA_DIR"] = str(Path(scratch, "data"))
        for name in OPTIONS.names:
            globals()[name](Path(scratch))
