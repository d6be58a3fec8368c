"""The web service on a large panel: python -m benchmarks.dashboard [USERS [FOLDER]] | follow

It gives the time to be ready, each page's time and the peak memory, for 100,000 users by default
or a multiple of that, and 28 days. Filling the tables takes minutes, and in a FOLDER they are kept
for the next run. `follow` gives the speed at which a service stores the topics' results.
"""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.made_up_panel import DAYS, LOT, OWN_SUBJECTS, Days, fill
from streams.installation.settings import ensure_topics
from streams.kafka.broker import connect
from streams.kafka.configs import DAY_TOPICS
from streams.kafka.local.broker import local_broker
from streams.records.kinds import kind_of
from streams.results.database import ResultsDatabase, write_here
from streams.results.follower import Follower
from streams.results.panel.panel import Memory
from streams.settings import load_settings
from streams.web.access import Access
from tests.support import eventually
from tests.web import Client

FOLLOWED_DAYS = 5000


@contextmanager
def web_process(folder):
    """The service in a process of its own, with a `client` once it listens."""
    assignments, log = [f"data_dir={folder}", "web.port=0"], folder / "web.log"
    command = [sys.executable, "-m", "streams", "web", *(f"--set={each}" for each in assignments)]
    with (
        log.open("w") as output,
        psutil.Popen(command, stderr=output, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            address = eventually(lambda: re.search(r"http://[\d.:]+", log.read_text()), 120)[0]
            process.client = Client(address, Access(load_settings(None, assignments)).tokens)
            yield process
        finally:
            process.terminate()


def cpu_of(process):
    return sum(process.cpu_times()[:2])


def timed(process, path):
    """A page, with its seconds on the clock and of the service's CPU."""
    started, used = time.monotonic(), cpu_of(process)
    text = process.client.text(path)
    return text, time.monotonic() - started, cpu_of(process) - used


def until_idle(process):
    """Wait until the service has counted the usual ranges."""
    used = -1
    while cpu_of(process) - used > 0.1:
        used = cpu_of(process)
        time.sleep(2)


def pages_of(client, last_day):
    """The pages that count the panel, each on its largest theme, category or item; and others."""
    links = client.text("/") + client.text("/categories")
    theme, lacking, keyword, item, category = (
        re.search(rf"{name}=([\w-]+)", links)[1]
        for name in ("interest", "unmatched", "keyword", r"item\?.*?id", "category")
    )
    three = f"category={category}&keyword={keyword}&not_item=c5-0&min_days=2&"
    ranged = ["/?", *(f"/interests/{name}?" for name in ("top", "rising", "unmatched"))]
    ranged += [f"/search?q={keyword[:3]}&", "/categories?", f"/categories?id={category}&"]
    ranged += ["/items?", f"/item?id={item}&", "/audience?", f"/audience?interest={theme}&"]
    ranged += [f"/audience?unmatched={lacking}&", f"/audience?category={category}&"]
    ranged += [f"/audience?{three}", f"/v1/audience?{three}"]
    ranged += [f"/v1/audience?keyword={keyword}&intent=shopping&min_pages=5&"]
    segment = next(e["id"] for e in client.json("/v1/segments") if e["category"] == [category])
    ranged += [f"/audience?edit={segment}&keyword={keyword}&", f"/segment?id={segment}&"]
    day = f"user=u50&day={last_day}"
    others = ["/users", "/users?q=9999", "/catalog", "/user?id=u50", f"/day/pages?{day}&rank=1"]
    others += ["/segments", "/consent"]
    others += [re.search(r"/view/[\w.-]+", client.text("/user?id=u50"))[0]]
    return [*ranged, f"/day?{day}&"], others


def measure(folder, users):
    fill(folder / "web.db", users)
    with closing(ResultsDatabase.reopen(folder / "web.db")) as database:
        days, started = database.panel.days(), time.process_time()
        if not database.columns.themes():
            themes = Memory(is_kept_up=False).themes.renewed(database).of_key
            used, count = time.process_time() - started, len(set(themes.values()))
            print(f"{used:6.1f} s of CPU to form {count:,} themes of {len(themes):,} keys")
    started = time.monotonic()
    with web_process(folder) as process:
        eventually(lambda: process.client.call("GET", "/readyz").status == 200, 120)
        print(f"{time.monotonic() - started:6.1f} s, {cpu_of(process):.1f} of CPU, to be ready")
        process.client.text("/")
        print(f"{time.monotonic() - started:6.1f} s, {cpu_of(process):.1f} of CPU, to a first page")
        until_idle(process)
        print(f"{cpu_of(process):6.1f} s of CPU until it is idle")
        ranged, others = pages_of(process.client, days[-1])
        # The service counts the first two ranges ahead.
        ranges = ["last_days=7", f"from={days[0]}&to={days[-1]}"]
        new_ranges = sorted(product(range(6), repeat=2), key=sum)[1:]
        print(f"First view, seconds (of CPU):\n{7:7} days{DAYS:10} days   a new range")
        for number, path in enumerate(ranged):
            # Each page gets a long range that nobody has asked for yet.
            first, cut = new_ranges[number]
            new = f"from={days[first]}&to={days[-1 - cut]}"
            print_row([timed(process, path + each) for each in [*ranges, new]], path)
        for path in others:
            print_row([timed(process, path)], path)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        print(f"{int(peak) / 2**20:6.2f} GiB at the most")


def print_row(timings, path):
    cells = "".join(f"{seconds:6.2f} ({used:5.2f}) " for _, seconds, used in timings)
    print(f"{cells:45} {path[:54]}", flush=True)


async def follow(folder, bootstrap):
    """Publish days, and time their way from the topics into SQLite, and on into the columns."""
    settings, days = load_settings(None, [f"kafka.bootstrap={bootstrap}"]), Days()
    async with connect(settings.kafka) as broker:
        await ensure_topics(broker, settings)
        sent = [
            await broker.queue(kind_of(record).topic, record.encode(), record.key)
            for user in range(FOLLOWED_DAYS)
            for record in days.records(f"u{user}", 0, days.subjects(days.popular(OWN_SUBJECTS)))
        ]
        await asyncio.gather(*sent)
        with closing(ResultsDatabase.open(folder / "web.db")) as database:
            with rate("from the topics into SQLite"):
                await Follower(broker, database, write_here, DAY_TOPICS).once()
            with rate("from there into the columns"):
                for part in database.columns.outdated():
                    database.columns.write(part)


@contextmanager
def rate(what):
    started, used = time.monotonic(), time.process_time()
    yield
    by_clock = FOLLOWED_DAYS / (time.monotonic() - started)
    by_cpu = FOLLOWED_DAYS / (time.process_time() - used)
    print(f"{by_clock:7,.0f} users' days a second, {by_cpu:,.0f} a second of CPU, {what}")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        if sys.argv[1:] == ["follow"]:
            with local_broker(Path(temporary, "kafka")) as local:
                asyncio.run(follow(Path(temporary), local.bootstrap))
        else:
            users, folder = [*sys.argv[1:], None, None][:2]
            measure(Path(folder or temporary), int(users or LOT))
