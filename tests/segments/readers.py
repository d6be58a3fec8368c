"""Readers and segments that the tests of segments share."""

import json
import random
from collections import defaultdict
from functools import cache

from streams.demo.sample import sample_lines
from streams.records.segment import Segment, as_rules
from tests.support import default_pipeline, results

DESCRIPTIONS = [
    "camping gear",
    "アイスクリーム",
    "running shoes",
    "coffee",
    "猫",
    "cameras",
    "旅行",
]


def with_segments(using, **conditions_by_id):
    segments = {id: Segment(**{"name": "Readers"} | own) for id, own in conditions_by_id.items()}
    return using.with_inputs(rules=using.rules.changed("segment", as_rules(segments)))


@cache
def demo_results():
    """The demo's nine users, on the three days up to yesterday."""
    lines = sample_lines(default_pipeline().settings.day.timezone)
    return results([json.loads(line.raw) for line in lines])


def demo_days():
    by_user = defaultdict(list)
    for result in demo_results():
        by_user[result.interests.user_id].append(result.interests)
    return by_user


def random_conditions(count, seed=0):
    """By id, conditions of every kind, with values that the demo's users have."""
    chance = random.Random(seed)
    interests = [each for result in demo_results() for each in result.interests.interests]
    categories = sorted({category.id for each in interests for category in each.categories})
    keywords = sorted({keyword.term for each in interests for keyword in each.keywords[:2]})
    values = {"category": [*categories, "Sports", "Travel"], "keyword": keywords}
    values |= {f"not_{name}": own for name, own in values.items()} | {"about": DESCRIPTIONS}

    def conditions():
        names = chance.sample(sorted(values), chance.choice([0, 1, 1, 1, 2, 2, 3]))
        return {name: chance.sample(values[name], chance.randint(1, 5)) for name in names} | {
            "intent": chance.choice([None, None, None, "shopping", "reading"]),
            "min_days": chance.choice([1, 1, 2, 3]),
            "min_pages": chance.choice([1, 1, 3, 6]),
        }

    return {f"s{number}": conditions() for number in range(count)}
