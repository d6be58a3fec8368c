"""What learning gains on real choices: python -m benchmarks.choices FOLDER [--cache FOLDER]

FOLDER holds the sets `choices/*`, whose form fitting/relevance/README.txt gives. Each half of the
people is ranked with weights that were fitted on the other half, as `rank --outcomes` would. That
is done with the real choices, and then many times with a random one of each person's offered items.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import print_row
from clustering.interests.merging import MergedInterest
from clustering.learning.cases import cases_of_day
from clustering.learning.check import scores_of
from clustering.learning.features import ItemFeatures
from clustering.learning.fit import fit
from clustering.matching.interest_table import InterestTable
from fitting.relevance.sources import Sources
from streams.pool.learning_jobs import min_users
from streams.settings import Settings, load_settings
from streams.stages.pipeline import Pipeline

SETS = ("choices/news", "choices/electronic", "choices/office")
# A fall of the AUC by more than this is counted.
HARMFUL_FALL = 0.005


def offers_of(sources, name):
    """Return an array of cases for each person, and the features of the set's items."""
    items, interests = sources.items(name), defaultdict(list)
    matcher, positions = sources.matcher([*items.values()]), {id: n for n, id in enumerate(items)}
    for read in sources.interests(name):
        if isinstance(read.interest, MergedInterest):
            interests[int(read.person)].append(read.interest)
    offers = []
    for person, row in enumerate(sources.rows(name)):
        table = InterestTable.of(interests[person]) if interests[person] else None
        counts = [(positions[id], 1, id == row["chosen"]) for id in dict.fromkeys(row["offered"])]
        offers.append(cases_of_day(matcher, table, person, 0, sorted(counts)))
    return offers, ItemFeatures.of(list(items), matcher)


def area(offers, items, weights_by_half):
    """Return how often a person's chosen item scores above another that they were offered."""
    wins = []
    for half, weights in enumerate(weights_by_half):
        own = offers[half::2]
        ends = np.cumsum(list(map(len, own)))[:-1]
        by_person = np.split(scores_of(np.concatenate(own), items, weights), ends)
        wins += map(share_of_wins, by_person, own)
    return float(np.mean(wins))


def share_of_wins(scores, offer):
    is_chosen = offer["chosen"] > 0
    return (np.sign(scores[is_chosen] - scores[~is_chosen]).mean() + 1) / 2


def learned(offers, items):
    """Return for each half of the people the weights that the other half gives."""
    fewest = min_users(Settings())
    return [fit(np.concatenate(offers[1 - half :: 2]), items, fewest) for half in (0, 1)]


def with_random_choice(offer, random):
    shuffled = offer.copy()
    shuffled["chosen"] = random.permutation(offer["chosen"])
    return shuffled


def measure(sources, name, draws):
    offers, items = offers_of(sources, name)
    plain, random = area(offers, items, [None, None]), np.random.default_rng(0)
    of_draws = [
        learned([with_random_choice(each, random) for each in offers], items) for _ in range(draws)
    ]
    falls = np.array([plain - area(offers, items, each) for each in of_draws if any(each)])
    print_row(
        name,
        plain,
        area(offers, items, learned(offers, items)),
        f"{len(falls)} of {draws}",
        f"{(falls > HARMFUL_FALL).sum()} of {draws}",
        float(falls.max(initial=0)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="Keep interests and vectors here between runs.")
    parser.add_argument("--draws", type=int, default=40, help="So many times with random choices.")
    given = parser.parse_args()
    columns = ["Choices", "Without weights", "With real outcomes", "Random draws that give weights"]
    columns += [f"Those that lose over {HARMFUL_FALL}", "The greatest loss"]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    with TemporaryDirectory() as temporary, threadpool_limits(1):
        (cache := given.cache or Path(temporary)).mkdir(parents=True, exist_ok=True)
        pipeline = Pipeline.load(load_settings(None, [f"data_dir={cache}"]))
        for name in SETS:
            measure(Sources(given.folder, pipeline, cache), name, given.draws)


if __name__ == "__main__":
    main()
