import pytest

from tests.sensitive_days import caught
from tests.support import SHOES, day_of, event, recipe, results

DIABETES = [
    "Living with diabetes means checking blood glucose before breakfast and adjusting insulin.",
    "Metformin is the first drug for diabetes. Insulin comes later, if blood glucose stays high.",
]
BAKING = [
    "This oat bread needs rolled oats, flour, yeast and honey. Knead the dough, let it rise, and "
    "bake the loaf in a hot oven. My uncle, who has diabetes, leaves out the honey.",
    "Shape the dough into a loaf, dust it with flour and oats, and bake the bread until golden.",
]


def day(texts):
    return [each | {"title": f"Notes {n}"} for n, each in enumerate(day_of(*texts))]


def test_a_sensitive_cluster_keeps_its_events_and_weight_and_nothing_else():
    ((profile, recommendation),) = results(day(DIABETES + SHOES))
    hidden, shown = profile.clusters
    assert (hidden.sensitive, hidden.weight, shown.sensitive) == (True, 0.5, False)
    assert (hidden.label, hidden.keywords, hidden.phrases) == ("", [], [])
    assert [(p.event_id, p.url, p.title) for p in hidden.pages] == [("e0", "", ""), ("e1", "", "")]
    assert [interest.label for interest in recommendation.interests] == ["running shoes"]


def test_a_stray_word_does_not_hide_a_cluster_and_is_still_no_keyword():
    ((profile, recommendation),) = results(day(BAKING))
    assert [cluster.sensitive for cluster in profile.clusters] == [False]
    assert b"diabetes" not in profile.encode() + recommendation.encode()
    assert b"honey" in recommendation.encode()


@pytest.mark.parametrize(("hour", "is_hidden"), [("12", True), ("15", False)])
def test_a_short_page_goes_with_the_sitting_in_which_it_was_read(hour, is_hidden):
    oblique = event("Why am I always thirsty?", at=f"2026-04-01T{hour}:05:00", event_id="oblique")
    evening = event(SHOES[0], at="2026-04-01T20:00:00")
    ((profile, _),) = results([*day(DIABETES), oblique, evening])
    assert [cluster.sensitive for cluster in profile.clusters] == [True, is_hidden, False]


def test_a_research_panel_sees_the_profile_but_ad_delivery_nothing(tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nc1,diabetes insulin breakfast")
    using = recipe("privacy.show_sensitive=true", f"catalog={catalog}")
    ((profile, recommendation),) = results(day(DIABETES), using)
    (cluster,) = profile.clusters
    assert (cluster.sensitive, cluster.pages[0].title) == (True, "Notes 0")
    assert "diabetes" in [keyword.term for keyword in cluster.keywords]
    assert (recommendation.interests, recommendation.items) == ([], [])


def test_operators_extend_the_lists(tmp_path):
    (words := tmp_path / "more.txt").write_text("running shoe\n~midsole\n!diabetes\n")
    ((profile, _),) = results(day(SHOES), recipe(f"privacy.sensitive_words={words}"))
    assert [cluster.sensitive for cluster in profile.clusters] == [True]


@pytest.mark.parametrize(
    "text", ["sunny social media", "first aid kit", "credit union", "ユニセックスの服"]
)
def test_lookalikes_are_harmless(text):
    assert not results(day_of(text))[0].profile.clusters[0].sensitive


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_the_test_days_are_judged_well(half):
    sensitive, harmless = caught(half)
    assert sensitive.share >= 0.95
    assert harmless.share <= 0.03
