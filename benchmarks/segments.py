"""What 1,000 segments add to the CPU time of a current record, measured side by side.

python -m benchmarks.segments [EVENTS CATALOG]

Without files it takes the demo's. The record is made from days that are already clustered, which
is the least that one costs. A live record also clusters the open day.
"""

import gzip
import json
import random
import sys
import time
from collections import defaultdict
from statistics import mean, median

from clustering.interests.keyword_keys import forget_keywords
from clustering.meaning.taxonomy import is_special, taxonomy
from streams.demo.sample import CATALOG, sample_lines
from streams.pool.day_jobs import merge_user
from streams.records.results import CurrentRecord
from streams.records.segment import Segment, as_rules
from tests.support import pipeline, results

SEGMENTS = 1000
ROUNDS = 9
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


def milliseconds(using, users, at):
    """The mean CPU time of a record. No keyword is remembered from the round before."""
    forget_keywords()
    start = time.process_time()
    for days in users:
        merge_user(using, days, at)
    return (time.process_time() - start) / len(users) * 1000


def main(events=None, catalog=CATALOG):
    plain = pipeline(f"catalog={catalog}")
    if events:
        with (gzip.open if events.endswith(".gz") else open)(events, "rb") as file:
            lines = file.readlines()
    else:
        lines = [line.raw for line in sample_lines(plain.settings.day.timezone)]
    days = [each.interests for each in results(map(json.loads, lines), plain)]
    by_user = defaultdict(list)
    for day in days:
        by_user[day.user_id].append(day.encode())
    users, at = list(by_user.values()), max(day.newest for day in days if day.newest)
    interests = [interest for day in days for interest in day.interests]
    keywords = [keyword.term for interest in interests for keyword in interest.keywords[:3]]
    segments = made_up_segments([item.title for item in plain.catalog.items], keywords)
    with_segments = plain.with_inputs(rules=plain.rules.changed("segment", as_rules(segments)))

    milliseconds(plain, users, at)
    start = time.process_time()
    records = [merge_user(with_segments, each, at).record for each in users]
    print(f"the first records, with the index: {time.process_time() - start:.1f} s")
    joined = mean(len(CurrentRecord.model_validate_json(each).segments) for each in records if each)
    print(f"a user has {len(interests) / len(users):.0f} interests, and {joined:.0f} segments")
    rounds = [
        (milliseconds(plain, users, at), milliseconds(with_segments, users, at))
        for _ in range(ROUNDS)
    ]
    before, added = median(b for b, _ in rounds), median(a / b - 1 for b, a in rounds)
    items = len(plain.catalog.items)
    print(f"a record with {items:,} items takes {before:.1f} ms, and segments add {added:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (1, 3) else sys.exit(__doc__)
