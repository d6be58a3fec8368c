"""The lift's interval and verdicts, on simulated users who differ as real ones do."""

import sqlite3

import numpy as np
import pytest
from scipy.stats import binomtest

from clustering.lift import VERDICTS, Sums, compare

HOLDOUT = 0.2
RUNS = 1000


def sums(seen, clicked):
    return Sums(
        len(seen), seen.sum(), clicked.sum(), seen @ seen, clicked @ clicked, seen @ clicked
    )


def simulate(random, lift, users=3000):
    """Each group's impressions and clicks by user. Both have long tails."""
    seen = np.ceil(random.lognormal(2.5, 1.1, users)).astype(int)
    is_control = random.random(users) < HOLDOUT
    chances = random.gamma(0.6, 0.05, users) * seen**-0.15 * np.where(is_control, 1, 1 + lift)
    clicked = random.binomial(seen, np.minimum(chances, 1))
    return [(seen[group], clicked[group]) for group in (~is_control, is_control)]


def compared(groups, holdout=HOLDOUT):
    return compare(*(sums(*group) for group in groups), holdout)


@pytest.mark.parametrize("lift", [0, 0.25, -0.2])
def test_the_interval_holds_the_true_lift_in_about_95_runs_of_100(lift):
    random = np.random.default_rng(30)
    results = [compared(simulate(random, lift)) for _ in range(RUNS)]
    assert sum(each.verdict in ("unbalanced", "too_little_data") for each in results) < RUNS / 100
    held = sum(each.lift is not None and each.low <= lift <= each.high for each in results)
    assert 0.92 <= held / RUNS <= 0.98


def test_an_interval_over_impressions_would_fail_that_simulation():
    random, held = np.random.default_rng(30), 0
    for _ in range(200):
        totals = [(seen.sum(), clicked.sum()) for seen, clicked in simulate(random, 0)]
        result = compare(*(Sums(n, n, x, n, x, x) for n, x in totals), HOLDOUT)
        held += result.low <= 0 <= result.high
    assert held / 200 < 0.92


@pytest.mark.parametrize(
    ("lift", "verdict"), [(0.5, "better"), (0, "no_clear_difference"), (-0.4, "worse")]
)
def test_verdicts(lift, verdict):
    result = compared(simulate(np.random.default_rng(1), lift, users=30_000))
    assert result.verdict == verdict
    assert result.lift == pytest.approx(result.treatment_rate / result.control_rate - 1)
    assert verdict in VERDICTS


def test_few_users_no_clicks_or_one_users_flood_are_too_little_data():
    random = np.random.default_rng(2)
    treatment, (seen, clicked) = simulate(random, 0)
    flooded = (np.append(seen, 5000), np.append(clicked, 5000))
    nobody = (np.array([], int),) * 2
    for groups in (
        simulate(random, 0, users=60),
        [treatment, (seen, clicked * 0)],
        [treatment, (seen * 0, clicked)],
        [treatment, flooded],
        [nobody, nobody],
    ):
        result = compared(groups)
        assert (result.verdict, result.lift, result.low) == ("too_little_data", None, None)


def test_a_group_that_lost_a_quarter_of_its_users_is_unbalanced():
    treatment, control = simulate(np.random.default_rng(3), 0)
    kept = len(control[0]) * 3 // 4
    assert compared([treatment, [each[:kept] for each in control]]).verdict == "unbalanced"
    assert compare(sums(*treatment), Sums(), HOLDOUT).verdict == "unbalanced"
    assert compare(sums(*treatment), Sums(), 0).verdict == "no_holdout"


@pytest.mark.parametrize("control_users", [0, 30, 45, 50, 70, 100])
def test_the_chance_of_the_sizes_is_the_binomial_tests(control_users):
    result = compare(Sums(100 - control_users), Sums(control_users), 0.5)
    assert result.sizes_p_value == pytest.approx(binomtest(control_users, 100, 0.5).pvalue)


def test_sums_from_sql_serve_also_when_all_users_are_alike():
    query = "select count(*), total(n), total(x), total(n*n), total(x*x), total(n*x) from users"
    database = sqlite3.connect(":memory:")
    database.execute("create table users (n, x)")
    database.executemany("insert into users values (?, ?)", [(30, 3)] * 100)
    group = Sums(*database.execute(query).fetchone())
    database.close()
    result = compare(group, group, 0.5)
    assert result.verdict == "no_clear_difference"
    assert (result.low, result.high) == pytest.approx((0, 0), abs=1e-6)
