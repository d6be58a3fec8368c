"""The cost of learning, and of ranking with weights: python -m benchmarks.learning [CASES…]"""

import resource
import sys
from dataclasses import replace
from datetime import date, timedelta
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.made_up import Words
from benchmarks.matching import item, profile, timed
from clustering.learning.lesson import learn
from clustering.learning.weights import WeightedItems
from clustering.matching.interest_table import InterestTable
from streams.catalog.catalog import Catalog
from streams.model.loading import load_model
from streams.settings import load_settings
from streams.stages.learning import ShownDay, cases_of
from streams.stages.merge import merge_days
from streams.stages.pipeline import Pipeline
from streams.stages.weights import item_features
from tests.clustering.learning.simulation import World

ITEMS = 100_000
DAYS = 10
A_DAY = 20
RANKED = 100


def measure_fit(size):
    """Check and fit on so many cases, and return the weights."""
    world = World(0, items=ITEMS, families=400, kinds=100, own=0.4, family=0.4, with_kind=0.5)
    cases = world.cases(size // DAYS // A_DAY, days=DAYS, a_day=A_DAY, rate=0.02)
    lesson, seconds = timed(learn, cases, world.items, 3, None)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{size:,} cases: {seconds:.0f} s, {peak:.1f} GiB at the peak, {lesson.verdict}")
    return lesson.weights


def measure_people(weights, folder):
    """Time the working out of a user's day, and a ranking with the weights and without."""
    words = Words()
    pipeline = Pipeline.load(load_settings(None, [f"data_dir={folder}"]))
    pipeline = replace(pipeline, catalog=Catalog(item(words, n) for n in range(RANKED)))
    model, matcher, items = (
        load_model(pipeline.settings.meaning),
        pipeline.matcher,
        np.arange(RANKED),
    )
    days = [
        profile(words, pipeline.reader.analyser, model).model_copy(
            update={"day": date(2026, 4, 1) + timedelta(number)}
        )
        for number in range(pipeline.settings.recommendations.ttl_days)
    ]
    shown = ShownDay(date(2026, 5, 1), 0, [(number, 1, 0) for number in range(A_DAY)], 0)
    seconds = median(timed(cases_of, pipeline, 0, shown, days)[1] for _ in range(20))
    print(f"A user's day after {len(days)} days of 8 interests: {seconds * 1000:.0f} ms")

    # The items take the tags of made-up ones, so that their weights are really found.
    made_up = {"tags": items + 10**6, "markets": items + 1}
    weighted = WeightedItems(weights, item_features(pipeline.catalog, matcher)._replace(**made_up))
    table = InterestTable.of(merge_days(days[:1]))
    times = [
        (
            timed(matcher.choices, table, items)[1],
            timed(lambda: matcher.choices(table, items, weighted.adjuster(table, items)))[1],
        )
        for _ in range(500)
    ]
    plain, both = (median(each) * 1000 for each in zip(*times, strict=True))
    print(f"Scoring {RANKED} items: {both:.2f} ms with weights, and {plain:.2f} ms without")


if __name__ == "__main__":
    with TemporaryDirectory() as data_dir, threadpool_limits(1):
        *_, last = map(measure_fit, sorted(map(int, sys.argv[1:])) or [1_000_000, 5_000_000])
        measure_people(last, data_dir)
