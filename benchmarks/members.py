"""Measures what many members' records cost: python -m benchmarks.members [MEMBERS]

It imports a CSV into a file of results, in which a tenth of the members lack a purpose.
"""

import resource
import sys
import time
import timeit
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from streams.files.consent import read_consent
from streams.results.database import ResultsDatabase
from streams.stages.consent_import import Import

LOOK_UPS = 10_000


def main(members="1000000"):
    count = int(members)
    with TemporaryDirectory() as folder:
        table, path = Path(folder, "consent.csv"), Path(folder, "results.db")
        with table.open("w") as file:
            file.write("user_id,version,purposes,timestamp\n")
            for number in range(count):
                purposes = "ads research" if number % 10 else "research"
                file.write(f"p{number},2026-04,{purposes},2026-04-01 09:30\n")
        with closing(ResultsDatabase.open(path)) as database:
            job, start = Import(database.members, print), time.process_time()
            for changes in job.batches(read_consent([str(table)], ZoneInfo("UTC"), print)):
                database.members.add(changes)
            print(f"import: {time.process_time() - start:.0f} s of CPU time")
            ids = iter(f"p{number * 7919 % count}" for number in range(LOOK_UPS))
            timer = timeit.Timer(
                lambda: database.members.of(next(ids)).purposes(), timer=time.process_time
            )
            print(f"one member's record: {timer.timeit(LOOK_UPS) / LOOK_UPS * 1e6:.0f} µs")
            timer = timeit.Timer(database.members.counts, timer=time.process_time)
            print(f"counts: {timer.timeit(1):.2f} s")
        print(f"file: {path.stat().st_size / 2**20:.0f} MiB")
        print(f"memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) <= 2 else sys.exit(__doc__)
