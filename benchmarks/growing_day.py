"""What a live page costs with the pool's memory of days, and without it.

python -m benchmarks.growing_day [FILE.jsonl]

A user has two earlier days of 30 pages, and reads 40 more today. Each page has today clustered and
the current record made, in this process. The pages are made up, or else spread over the file.
"""

import sys
import time
from datetime import datetime
from pathlib import Path

from benchmarks.made_up import worded_events
from storage.window.pages import DayKey
from streams.demo.sample import CATALOG
from streams.pool.day_jobs import cluster_day, merge_user
from streams.stages import recent
from streams.stages.day import Day
from tests.support import pipeline, visits

AT = datetime.fromisoformat("2026-04-03T23:00:00+09:00")


def main(path=None):
    events = Path(path).read_bytes().splitlines() if path else list(worded_events("en", 100))
    using = pipeline(f"catalog={CATALOG}")
    pages = [each.page.encode() for each in visits(events[:: len(events) // 100][:100], using)]

    def interests(day, own):
        return cluster_day(using, Day(DayKey("u", f"2026-04-0{day}"), own, 0)).interests

    def browse(before_each):
        """Return the ms a page of clustering and of merging, and the records."""
        clustering, merging, records = 0, 0, []
        for end in range(61, 101):
            before_each()
            start = time.process_time()
            today = interests(3, pages[60:end])
            clustered = time.process_time()
            records.append(merge_user(using, [*earlier, today], AT).record)
            clustering += clustered - start
            merging += time.process_time() - clustered
        return clustering * 1000 / 40, merging * 1000 / 40, records

    earlier = [interests(1, pages[:30]), interests(2, pages[30:60])]
    *_, expected = browse(lambda: None)  # After this, neither side waits for the model.
    recent.DAYS.clear()
    for name, before_each in (("with memory", lambda: None), ("without", recent.DAYS.clear)):
        clustering, merging, records = browse(before_each)
        assert records == expected
        print(f"{name:12} {clustering:5.1f} ms to cluster, {merging:5.1f} ms to merge and match")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) <= 2 else sys.exit(__doc__)
