"""What 1,000 segments add to the CPU time of a current record, measured side by side.

python -m benchmarks.segments [EVENTS CATALOG]

Without files it takes the demo's. A record of days that are already clustered is the cheapest
there is. After a page, a worker also clusters the open day again.
"""

import gzip
import json
import random
import sys
import time
from collections import defaultdict
from datetime import datetime
from statistics import mean

from clustering.interests.keyword_keys import forget_keywords
from clustering.meaning.taxonomy import is_special, taxonomy
from storage.window.days import DayStore
from streams.demo.sample import CATALOG, sample_lines
from streams.pool.day_jobs import merge_user, results_of
from streams.records.results import CurrentRecord
from streams.records.segment import Segment, as_rules
from streams.stages import recent
from streams.stages.day import read_day, stored
from tests.support import pipeline, visits

SEGMENTS = 1000
ROUNDS = 4
# So many in a hundred segments have each set of conditions.
MIX = {
    ("category",): 30,
    ("keyword",): 25,
    ("about",): 15,
    ("category", "keyword"): 10,
    ("category", "about"): 10,
    ("category", "not_category"): 5,
    ("keyword", "not_keyword"): 4,
    ("not_category",): 1,
}


def made_up_segments(titles, keywords, count=SEGMENTS, seed=0):
    """Descriptions are categories' names and items' titles. Half of the keywords are users'."""
    chance = random.Random(seed)
    nodes = [node for node in taxonomy().values() if not is_special(node.id)]
    names = [name for node in nodes for name in (node.name, node.japanese)]
    sources = {
        "category": [[node.id for node in nodes]],
        "keyword": [keywords, names],
        "about": [[title[:60] for title in titles], names],
    }

    def values(condition):
        among, most = sources[condition.removeprefix("not_")], 1 if condition == "about" else 3
        return [chance.choice(chance.choice(among)) for _ in range(chance.randint(1, most))]

    return {
        f"s{number}": Segment(
            name="Made up",
            **{condition: values(condition) for condition in conditions},
            intent=chance.choice([None, None, "shopping"]),
            min_days=chance.choice([1, 1, 2, 3]),
            min_pages=chance.choice([1, 1, 3]),
        )
        for number, conditions in enumerate(chance.choices([*MIX], MIX.values(), k=count))
    }


def seconds(using, days, at, earlier_using, earlier_days):
    """The CPU time of one record, when only the user's record before it has been made."""
    forget_keywords()
    recent.DAYS.clear()
    merge_user(earlier_using, earlier_days, at)
    start = time.process_time()
    merge_user(using, days, at)
    return time.process_time() - start


def compare(name, plain, with_segments, users, at, known, are_new):
    """Each user counts with their least time, which other work has disturbed least."""
    before = after = 0
    for days in users:
        both = (plain, plain), (with_segments, plain if are_new else with_segments)
        rounds = [
            [seconds(using, days, at, earlier, days[known]) for using, earlier in both]
            for _ in range(ROUNDS)
        ]
        before += min(without for without, _ in rounds)
        after += min(with_them for _, with_them in rounds)
    cost = f"{before / len(users) * 1000:.1f} ms"
    print(f"{name} takes {cost}, and the segments add {after / before - 1:.0%}")


def main(events=None, catalog=CATALOG):
    plain, store = pipeline(f"catalog={catalog}"), DayStore()
    if events:
        with (gzip.open if events.endswith(".gz") else open)(events, "rb") as file:
            lines = file.readlines()
    else:
        lines = [line.raw for line in sample_lines(plain.settings.day.timezone)]
    for visit in visits(map(json.loads, lines), plain):
        store.put_page(stored(visit))
    clustered, last_days, interests = defaultdict(list), {}, []
    for key in store.day_keys():
        last_days[key.user_id] = read_day(store, key)
        day = results_of(plain, last_days[key.user_id]).interests
        clustered[key.user_id].append(day.encode())
        interests += day.interests
    at = datetime.combine(day.day, datetime.max.time(), plain.settings.day.timezone)
    keywords = [keyword.term for interest in interests for keyword in interest.keywords[:3]]
    segments = made_up_segments([item.title for item in plain.catalog.items], keywords)
    with_segments = plain.with_inputs(rules=plain.rules.changed("segment", as_rules(segments)))

    start = time.process_time()
    records = [merge_user(with_segments, days, at).record for days in clustered.values()]
    print(f"the first records, with the index: {time.process_time() - start:.1f} s")
    joined = mean(len(CurrentRecord.model_validate_json(each).segments) for each in records if each)
    print(f"a user has {len(interests) / len(records):.0f} interests, and {joined:.0f} segments")
    live = [[*days[:-1], last_days[user_id]] for user_id, days in clustered.items()]
    for name, users, known in [
        ("a record with a new day's pages", live, slice(-1)),
        ("a record of unchanged days", clustered.values(), slice(None)),
    ]:
        compare(name, plain, with_segments, users, at, known, are_new=False)
        compare("  the first since they changed", plain, with_segments, users, at, known, True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (1, 3) else sys.exit(__doc__)
