"""What a fit finds in made-up outcomes, whose truth is known."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from clustering.learning import fit as fitting
from clustering.learning.cases import CASE, in_order_of_time
from clustering.learning.check import gain, split
from clustering.learning.fit import fit
from clustering.learning.lesson import learn
from clustering.learning.pooling import pooled
from clustering.learning.weights import CELL, MAX_CELLS, Weights
from streams.records.rules import MAX_RULE_BYTES
from tests.clustering.learning.simulation import DAY, World

MIN_USERS = 3


def fitted(world, cases):
    return fit(cases, world.items, MIN_USERS)


def likeness(first, second):
    return np.corrcoef(first, second)[0, 1]


def one_persons(user, items, shown, chosen, days=4):
    cases = np.zeros((days, len(items)), CASE)
    cases["user"], cases["item"], cases["log_odds"] = user, items, np.nan
    cases["shown"], cases["chosen"], cases["time"] = shown, chosen, np.arange(days)[:, None] * DAY
    return cases.ravel()


def test_items_weights_are_found_at_their_true_size():
    world = World(0, own=0.5, family=0.5)
    shifts = world.shifts(fitted(world, world.cases(600)))
    assert likeness(shifts, world.of_items) > 0.9
    assert np.polyfit(shifts, world.of_items, 1)[0] == pytest.approx(1, abs=0.2)


def test_a_new_item_starts_from_those_like_it():
    world = World(1, family=0.7, own=0.2)
    weights = fitted(world, world.cases(600, among=48))
    assert likeness(world.shifts(weights)[48:], world.of_items[48:]) > 0.8


def test_items_do_differently_with_kinds_of_interest_and_so_does_a_new_one():
    world = World(2, with_kind=0.8)
    weights = fitted(world, world.cases(600, among=48))
    found = world.shifts(weights, 0) - world.shifts(weights, 1)
    truth = (world.with_kinds[:, 0] - world.with_kinds[:, 1])[world.families]
    assert min(likeness(found[:48], truth[:48]), likeness(found[48:], truth[48:])) > 0.8


def test_random_outcomes_seldom_give_weights_though_people_differ():
    worlds = [World(seed, items=20) for seed in range(30)]
    assert sum(fitted(world, world.cases(60)) is not None for world in worlds) <= 4


@pytest.mark.parametrize(
    ("items", "shown", "chosen"),
    [([0], 10**5, 10**5), ([0], 10**5, 0), (range(60), 1000, (np.arange(60) % 6 == 0) * 1000)],
    ids=["clicks", "impressions", "a whole family"],
)
def test_one_persons_flood_moves_next_to_nothing(items, shown, chosen):
    world = World(3, own=0.5)
    cases = world.cases(500)
    flooded = np.concatenate([cases, one_persons(500, items, shown, chosen)])
    before, after = (world.shifts(fitted(world, each)) for each in (cases, flooded))
    assert np.abs(after - before).max() < 0.1


def test_a_flood_alone_gives_no_weights():
    world = World(4)
    flood = one_persons(100, range(60), 1000, (np.arange(60) < 3) * 1000)
    assert fitted(world, np.concatenate([world.cases(100), flood])) is None


def test_what_few_people_did_with_an_item_cannot_be_read_from_the_weights():
    world = World(5, own=0.6, with_kind=0.8)
    cases, answers = world.cases(300, among=59), []
    for chosen in (0, 1):
        few = [one_persons(300 + n, [59], 1, chosen, days=1) for n in range(MIN_USERS - 1)]
        for each in few:
            each["kinds"], each["shares"] = cases["kinds"][0], cases["shares"][0]
        weights = fitted(world, np.concatenate([cases, *few]))
        assert world.items.tags[59] not in weights.arrays()[1]["subject"]
        answers.append(world.shifts(weights)[59])
    assert answers[0] == pytest.approx(answers[1], abs=0.05)


def test_without_vectors_or_interests_items_still_get_weights():
    world = World(6, own=0.7)
    world.items = world.items._replace(
        vectors=world.items.vectors * 0, markets=world.items.markets * 0
    )
    cases = world.cases(300)
    cases["log_odds"], cases["shares"] = np.nan, 0
    assert likeness(world.shifts(fitted(world, cases)), world.of_items) > 0.8


@pytest.mark.parametrize("rate", [1e-9, 1 - 1e-9])
def test_a_log_without_clicks_or_of_clicks_alone_gives_nothing(rate):
    world = World(7)
    assert fitted(world, world.cases(50, rate=rate)) is None


def test_the_weights_that_matter_most_are_kept_and_fit_into_one_rule(monkeypatch):
    world = World(8, own=0.7)
    cases = world.cases(300)
    all_cells = fitted(world, cases).arrays()[1]
    monkeypatch.setattr(fitting, "MAX_CELLS", 10)
    weights = fitted(world, cases)
    kept = weights.arrays()[1]
    assert len(kept) == 10
    assert np.abs(kept["weight"]).min() > np.median(np.abs(all_cells["weight"]))
    largest = {"cells": bytes(CELL.itemsize * MAX_CELLS), "kinds": [-(2**63)] * 1000}
    assert len(weights.model_copy(update=largest).model_dump_json()) < MAX_RULE_BYTES
    assert Weights.model_validate_json(weights.model_dump_json()) == weights


def test_the_check_is_on_later_days_and_its_figure_is_the_auc():
    world = World(9, own=0.7)
    cases = world.cases(200)
    earlier, later = split(cases)
    assert (earlier["time"].max() < later["time"].min(), len(later)) == (True, len(cases) / 4)
    found = gain(later, world.items, None, fitted(world, earlier))
    assert found.before == pytest.approx(
        roc_auc_score(later["chosen"], later["log_odds"]), abs=0.01
    )
    assert 0 < found.low < found.after - found.before < found.high


def test_only_what_gains_on_later_outcomes_is_published():
    def verdict(cases, in_use=None):
        lesson = learn(in_order_of_time(cases), world.items, MIN_USERS, in_use)
        assert (lesson.weights is not None) == (lesson.verdict == "gains")
        return lesson.verdict

    world = World(10, own=0.7)
    good, plenty = world.cases(200), world.cases(1500)
    plenty["time"] = 0
    assert verdict(good) == "gains"
    assert verdict(good, fitted(world, plenty)) == "worse_than_in_use"
    assert verdict(good[:0]) == verdict(world.cases(8)) == "too_little_data"
    world.of_items *= -1
    assert verdict(np.concatenate([split(good)[0], split(world.cases(200))[1]])) == "no_gain"
    world.of_items *= 0
    assert verdict(world.cases(200)) == "nothing_found"


def test_rare_items_share_the_vector_of_a_pool_that_enough_people_were_shown():
    random = np.random.default_rng(0)
    vectors, people = random.normal(size=(2500, 8)), np.zeros((2500, 40))
    people[np.arange(2500), random.integers(40, size=2500)] = 1
    means = pooled(vectors, csr_array(people), MIN_USERS)
    is_pooled = means.any(axis=1)
    pools = np.unique(means[is_pooled], axis=0, return_inverse=True)[1]
    for pool in range(pools.max() + 1):
        assert people[is_pooled][pools == pool].any(axis=0).sum() >= MIN_USERS
    assert (is_pooled.mean() > 0.99, likeness(means.ravel(), vectors.ravel()) > 0.8) == (True, True)
