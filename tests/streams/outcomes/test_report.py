"""The report's figures, against a plain count of the same outcomes."""

import random
from collections import defaultdict
from datetime import date, datetime

import numpy as np
import pytest

from clustering.rates import GroupSums, correlation, intervals, trend
from streams.records.attribution import DayMatches, ItemMatch
from streams.records.segment import Segment
from streams.results.outcomes.report import Question, ReportError, make_report
from streams.settings import load_settings
from streams.stages.holdout import group_of
from tests.outcomes import TOKYO, counts, file_of, outcome, rows, store
from tests.panel import CAMPING, CATS

ITEMS = ["c1", "c2", "c3", "c4"]
SEGMENT = Segment(name="Campers", category=[CAMPING]).model_dump_json()


def report(database, *assignments, **question):
    settings = load_settings(None, ["web.min_users=1", *assignments])
    return make_report(database, settings, Question(**question)).model_dump(mode="json")


def match(database, user, day, items, segments=()):
    """Give a user's day these matches, in place of those that the model would find."""
    record = DayMatches({id: [own] for id, own in items.items()}, [(0, list(segments))])
    with database.results.transaction():
        database.outcomes.store.put_matches(user, day, day, "", record.encode())
    database.outcomes.tally([user])


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    """A file of more users than one chunk has, and each outcome with the keys of its rows."""
    rng, facts, matches, shown, clicked = random.Random(0), [], [], set(), set()
    for user in (f"u{n}" for n in range(600)):
        for day in sorted(rng.sample(["2026-04-01", "2026-04-02", "2026-04-03"], 2)):
            segments, items = rng.sample(["a", "b", "deleted"], rng.randrange(3)), {}
            for item in rng.sample(ITEMS, 2):
                band, by = rng.randrange(5), rng.choice([["words"], ["words", "meaning"]])
                label, category = rng.choice([("tent", CAMPING), ("cat", CATS)])
                items[item] = ItemMatch(0, band / 5 + 0.1, by, label, category)
                keys = {"strength": f"{band / 5}-{(band + 1) / 5}", "grounds": "+".join(by)}
                keys |= {"category": category, "interest": label}
                if group_of(user, 0.2) == "control":
                    keys = dict.fromkeys(keys, "held_out") | {"interest": ""}
                keys = {by: [key] for by, key in (keys | {"day": day, "item": item}).items()}
                keys["segment"] = [id for id in segments if id != "deleted"]
                kinds = rng.choices(["impression", "click", "conversion"], [6, 2, 1], k=2)
                if (user, item) in shown:  # A response would belong to the other day's showing.
                    kinds[0] = "impression"
                if (user, item) in clicked:  # So would a conversion after a new impression.
                    kinds[1] = "click"
                shown.add((user, item))
                clicked |= {(user, item)} if "click" in kinds else set()
                for n, kind in enumerate(kinds):
                    at = f"{day}T12:00:0{n}"
                    facts.append((outcome(kind, user=user, item=item, at=at, value=2.5), keys))
            matches.append((user, day, items, segments))
    with file_of(
        tmp_path_factory.mktemp("panel") / "a.db", (each for each, _ in facts)
    ) as database:
        database.change_rules("segment", {"a": SEGMENT, "b": SEGMENT, "empty": SEGMENT})
        for each in matches:
            match(database, *each)
        yield database, facts


def plain_counts(outcomes):
    kinds = [each["kind"] for each in outcomes]
    users = len({each["user_id"] for each in outcomes})
    return (*map(kinds.count, ("impression", "click", "conversion")), users)


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"item": "c2"},
        {"segment": "b"},
        {"segment": "empty"},
        {"item": "unknown"},
        {"first": date(2026, 4, 2)},
        {"item": "c1", "segment": "a", "first": date(2026, 4, 2), "last": date(2026, 4, 2)},
    ],
)
def test_every_row_has_what_a_plain_count_gives(panel, question):
    database, facts = panel
    first, last = str(question.get("first", "")), str(question.get("last", "9"))
    chosen = [
        (each, keys)
        for each, keys in facts
        if first <= keys["day"][0] <= last
        and all(question[by] in keys[by] for by in question.keys() & {"item", "segment"})
    ]
    made = report(database, "experiment.holdout=0.2", **question)
    assert counts(made) == plain_counts([each for each, _ in chosen])
    assert made["value"] == 2.5 * made["conversions"]
    control = {each["user_id"] for each, keys in chosen if keys["strength"] == ["held_out"]}
    assert made["lift"]["control_users"] == len(control)
    for by in facts[0][1].keys() - (set() if "item" in question else {"interest"}):
        expected = defaultdict(list)
        for each, keys in chosen:
            for key in keys[by]:
                expected[key].append(each)
        assert {row["key"]: counts(row) for row in made[f"by_{by}"]} == {
            key: plain_counts(own) for key, own in expected.items()
        }


def test_a_question_that_cannot_be_meant_is_refused(panel):
    with pytest.raises(ReportError, match="no segment 'deleted'"):
        report(panel[0], segment="deleted")
    with pytest.raises(ReportError, match="backwards"):
        report(panel[0], first=date(2026, 4, 2), last=date(2026, 4, 1))


def test_repeats_and_order_change_nothing(tmp_path):
    noon = datetime(2026, 4, 2, 12, tzinfo=TOKYO).timestamp()
    given = [
        outcome(),
        outcome(at=noon * 1000),  # The same time, in another form.
        outcome(at="2026-04-02T03:00:00Z", kind="Impression"),
        outcome(user="u2", outcome_id="a"),
        outcome(user="u2", outcome_id="a", at="2026-04-03T00:00:00"),  # A retry, dated anew.
        outcome(user="u2", outcome_id="b"),
        outcome("click", user="u2", outcome_id="a"),
        outcome(user="u3", item="c2", outcome_id="a"),
    ]
    reports = []
    for seed in range(4):
        with file_of(tmp_path / f"{seed}.db") as database:
            for each in random.Random(seed).sample(given * 2, len(given) * 2):
                store(database, [each])
            reports.append(report(database))
    assert reports == [reports[0]] * 4
    assert rows(reports[0], "day") == {"2026-04-02": (4, 1)}


def test_a_response_counts_on_its_own_day_with_the_match_of_its_impression(tmp_path):
    given = [outcome(at="2026-04-01T23:59:59"), outcome("click", at="2026-04-02T00:00:05")]
    with file_of(tmp_path / "a.db", [*given, outcome(at="2026-04-02T09:00:00")]) as database:
        for day, strength in (("2026-04-01", 0.1), ("2026-04-02", 1.0)):
            match(database, "u1", day, {"c1": ItemMatch(0, strength, ["words"], "tent", "")})
        made = report(database)
    assert rows(made, "day") == {"2026-04-01": (1, 0), "2026-04-02": (1, 1)}
    assert rows(made, "strength") == {"0.0-0.2": (1, 1), "0.8-1.0": (1, 0)}


@pytest.mark.parametrize(("clicks", "band"), [(1, "0.0-0.2"), (0, "0.8-1.0")])
def test_a_conversion_belongs_to_the_last_click_or_else_the_last_impression(tmp_path, clicks, band):
    given = [
        outcome(at="2026-04-01T12:00:00"),
        *[outcome("click", at="2026-04-01T12:00:05")] * clicks,
    ]
    given += [outcome(at="2026-04-02T09:00:00"), outcome("conversion", at="2026-04-02T10:00:00")]
    with file_of(tmp_path / "a.db", given) as database:
        for day, strength in (("2026-04-01", 0.1), ("2026-04-02", 1.0)):
            match(database, "u1", day, {"c1": ItemMatch(0, strength, ["words"], "tent", "")})
        assert [row["key"] for row in report(database)["by_strength"] if row["conversions"]] == [
            band
        ]


@pytest.mark.parametrize(
    ("rare", "expected"),
    [
        ({}, {"c1": 5, "c2": 4}),
        ({"c3": "a"}, {"c1": 5, None: 5}),  # The total less the rows would give c3 away.
        ({"c3": "ab", "c4": "ab"}, {"c1": 5, None: 8}),
        ({"c3": "ab", "c4": "bc"}, {"c1": 5, "c2": 4, None: 4}),
    ],
)
def test_rows_of_few_users_are_pooled_until_the_pool_has_enough(tmp_path, rare, expected):
    shown = {"c1": "abcde", "c2": "abcd"} | rare
    given = [outcome(user=user, item=item) for item in shown for user in shown[item]]
    with file_of(tmp_path / "a.db", given) as database:
        made = report(database, "web.min_users=3")
        assert {row["key"]: row["impressions"] for row in made["by_item"]} == expected
        for item in rare:
            assert item not in str(made)
            withheld = report(database, "web.min_users=3", item=item)
            assert (withheld["is_withheld"], *counts(withheld)) == (True, None, None, None, None)


def test_neither_a_segment_nor_a_group_leaves_a_few_users_over(tmp_path):
    users = [f"u{n}" for n in range(6)]
    holdout = next(
        share / 100
        for share in range(1, 50)
        if sum(group_of(user, share / 100) == "control" for user in users) == 1
    )
    given = [*(outcome(user=user) for user in users), outcome(user="u5", at="2026-04-01T12:00")]
    with file_of(tmp_path / "a.db", given) as database:
        database.change_rules("segment", dict.fromkeys(["half", "all-but-one-day"], SEGMENT))
        for n, user in enumerate(users):
            match(database, user, "2026-04-02", {}, ["all-but-one-day"] + ["half"] * (n < 3))
        made = report(database, "web.min_users=3", f"experiment.holdout={holdout}")
    assert list(rows(made, "segment")) == ["half"]
    assert (made["lift"]["treatment_rate"], made["lift"]["control_rate"]) == (None, None)


def test_it_names_the_interest_with_which_an_item_does_poorly(tmp_path):
    rng, given = random.Random(0), []
    users = {f"{label}{n}": label for label in ("tent", "tarp", "cat") for n in range(40)}
    for user, label in users.items():
        for item, minute in ((item, minute) for item in ("c1", "c2") for minute in range(15)):
            fields = {"user": user, "item": item, "at": f"2026-04-02T12:{minute:02}:00"}
            is_clicked = rng.random() < (0.01 if (item, label) == ("c1", "cat") else 0.15)
            given += [outcome(**fields)] + [outcome("click", **fields)] * is_clicked
    with file_of(tmp_path / "a.db", given) as database:
        for user, label in users.items():
            own = ItemMatch(0, 0.5 if label == "cat" else 0.9, ["meaning"], label, "")
            match(database, user, "2026-04-02", {"c1": own, "c2": own})
        made = report(database)
        assert not report(database, "web.min_users=41")["poor_matches"]
    assert [(row["key"], row["interest"]) for row in made["poor_matches"]] == [("c1", "cat")]
    assert made["strength_trend"] == "rises"


def simulated(rng, users, steps, slope=0):
    """Users differ in how many ads they see, and in how much they click. The mean rate is 5%."""
    trials = rng.poisson(rng.gamma(2, 5, (users, steps))).astype(float)
    rates = rng.beta(1, 19, (users, 1)) * (1 + slope * np.arange(steps))
    return trials, rng.binomial(trials.astype(int), np.minimum(rates, 1)).astype(float)


def test_an_interval_holds_the_true_rate_though_users_differ():
    rng, held = np.random.default_rng(0), 0
    for _ in range(500):
        n, x = (each.sum(axis=1) for each in simulated(rng, 200, 5))
        sums = GroupSums(*np.array([[n.sum()], [x.sum()], [n @ n], [x @ x], [n @ x]]))
        low, high = intervals(sums, correlation(sums))
        held += low.item() <= 0.05 <= high.item()
    assert 0.92 <= held / 500 <= 0.98


def test_a_trend_is_seldom_seen_where_there_is_none():
    rng = np.random.default_rng(0)
    flat = [trend(*simulated(rng, 200, 5)) for _ in range(500)]
    assert 0.92 <= flat.count("no_clear_trend") / 500 <= 0.98
    assert trend(*simulated(rng, 200, 5, slope=-0.15)) == "falls"
    assert trend(*simulated(rng, 4, 5, slope=1)) == "too_little_data"


@pytest.mark.parametrize(("users", "impressions", "rate"), [(9, 600, 0.03), (100, 30, 0.004)])
def test_few_users_or_few_clicks_give_no_more_false_trends(users, impressions, rate):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(1000):
        shares = rng.dirichlet([3, 1, 0.5, 0.3, 0.3], users)  # Most matches are weak.
        trials = rng.poisson(impressions * rng.lognormal(0, 0.7, (users, 1)) * shares)
        verdicts.append(trend(trials, rng.binomial(trials, rate * rng.gamma(2, 0.5, (users, 1)))))
    assert verdicts.count("too_little_data") < 10
    assert verdicts.count("rises") + verdicts.count("falls") <= 50
