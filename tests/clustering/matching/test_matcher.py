"""The matcher by itself. tests/streams/stages/test_recommend.py has it with a catalog's file."""

import pickle
import random
from itertools import islice

import numpy as np
import pytest

from clustering.interests.interest import Interest
from clustering.interests.labels import describe
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_tags import ItemText
from clustering.matching.matcher import Matcher
from clustering.matching.scores import shipped_scores
from clustering.matching.strength import EITHER_WAY
from streams.model.loading import load_model
from tests.support import ICE, SHOES, VOLCANO, day_of, default_pipeline, results, table

FLOOR = default_pipeline().settings.matching.min_strength
# No match in the large catalog is near this floor. The search may miss one that barely passes.
CROWDED_FLOOR = 0.2


def matcher_of(items, *, with_model=True, floor=FLOOR):
    pipeline, items = default_pipeline(), [item._replace(min_strength=floor) for item in items]
    model = load_model(pipeline.settings.meaning)
    vectors = model.item_vectors([item.gist for item in items]) if with_model else None
    return Matcher(items, pipeline.reader.analyser, vectors)


def interests_of(*texts):
    return results(day_of(*texts))[0].interests.interests


def by_words(page, *items):
    """The strength and the matched keywords of each match, without the model."""
    ((label, keywords, _),) = describe(table([page]), [[0]])
    assert keywords
    interest = Interest(label=label, weight=1, keywords=keywords)
    matcher = matcher_of(items, with_model=False)
    return [
        (m.strength, matcher.matched_keywords(interest, m.item)) for m in matcher.match(interest)
    ]


@pytest.mark.parametrize(
    ("page", "item", "matched"),
    [
        ("アイスクリームを食べる", ItemText("夏の品", keywords=["ｱｲｽｸﾘｰﾑ"]), ["アイスクリーム"]),
        ("the running shoe", ItemText("Running shoes on sale"), ["running shoe"]),
        ("機械学習を学ぶ", ItemText("講座", keywords=["機械学習"]), ["機械学習"]),
        (
            "我們在研究機器學習。機器學習很難。",
            ItemText("课程", keywords=["机器学习"]),
            ["機器學習"],
        ),
        ("a car, and another car", ItemText("Deals", keywords=["car"]), ["car"]),
        ("箱根温泉へ行く", ItemText("宿", keywords=["温泉"]), ["箱根温泉"]),
    ],
)
def test_words_match_in_any_spelling(page, item, matched):
    assert [keywords for _, keywords in by_words(page, item)] == [matched]


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("東京都に住む", ItemText("京都の旅", keywords=["京都"])),
        ("the ballet shoes", ItemText("Sale", keywords=["running shoes"])),
        ("the online kayak, the online kayak", ItemText("Poker", keywords=["online"])),
        ("撮影と撮影とセット", ItemText("ウクレレの入門セット")),
        ("the price", ItemText("Sofas at half price")),
        ("the volcano", ItemText("Hot sauce", "Like a volcano in a bottle.")),
        ("温泉と日帰り", ItemText("宿", keywords=["温泉"], negative_keywords=["日帰り"])),
    ],
)
def test_letters_half_a_keyword_a_passing_word_and_a_veto_do_not_match(page, item):
    assert by_words(page, item) == []


def test_more_shared_keywords_match_more_strongly():
    items = ItemText("宿", keywords=["旅館"]), ItemText("箱根の宿", keywords=["旅館"])
    (two, both), (one, _) = by_words("旅館と箱根", *items)
    assert len(both) == 2
    assert 0 < one < two <= 1


def test_no_evidence_for_a_match_counts_against_it():
    for network in (shipped_scores().strength, shipped_scores().strength_by_words):
        assert min(network.output.weights.values()) > 0
        for unit in network.units.values():
            assert all(weight > 0 or name in EITHER_WAY for name, weight in unit.weights.items())


def test_what_a_reader_avoids_vetoes_an_item_unless_it_does_without_that_too():
    (interest,) = interests_of("Gluten-free bread recipes. Baking gluten-free bread at home.")
    items = [
        ItemText("Wheat gluten for bread baking"),
        ItemText("Bread baking mix without gluten"),
        ItemText("Flour for bread", keywords=["gluten-free"]),
    ]
    matcher = matcher_of(items)
    assert {match.item for match in matcher.match(interest)} == {1, 2}
    assert matcher.weigh([interest], 0) == [None]


@pytest.fixture(scope="module")
def crowded():
    """A matcher of more items than its first round takes, and interests that many of them suit."""
    rng = random.Random(0)
    goods = ["running shoes", "ice cream", "desk lamp", "garden hose", "phone case", "socks"]
    colours = ["red", "blue", "green", "black", "white", "pink", "grey", "brown", "navy", "gold"]
    items = [ItemText(f"{rng.choice(colours)} {rng.choice(goods)}") for _ in range(3000)]
    texts = list({item.gist for item in items})
    pipeline = default_pipeline()
    vectors = load_model(pipeline.settings.meaning).item_vectors(texts)
    matcher = Matcher(
        [item._replace(min_strength=CROWDED_FLOOR) for item in items],
        pipeline.reader.analyser,
        vectors[[texts.index(item.gist) for item in items]],
    )
    return matcher, len(items), interests_of(*SHOES, *ICE, VOLCANO)


def test_the_search_of_a_large_catalog_finds_what_weighing_every_item_does(crowded):
    matcher, size, interests = crowded
    counts = []
    for interest in interests:
        every = matcher.choices(InterestTable.of([interest]), np.arange(size))
        wanted = {each.item: each.strength for each in every if each.strength >= CROWDED_FLOOR}
        assert {match.item: match.strength for match in matcher.match(interest)} == wanted
        firsts = [match.strength for match in islice(matcher.match(interest), 5)]
        # They come from the first round, which is chosen by a rough guess.
        assert firsts == pytest.approx(sorted(wanted.values(), reverse=True)[:5], abs=0.1)
        counts.append(len(wanted))
    assert max(counts) > 256
    assert min(counts) == 0


def test_no_score_depends_on_what_else_is_asked(crowded):
    matcher, _, interests = crowded
    matcher, table = pickle.loads(pickle.dumps(matcher)), InterestTable.of(interests)
    together = matcher.choices(table, np.arange(40))
    assert together == [matcher.choices(table, np.array([each.item]))[0] for each in together]
    for each in together:
        assert matcher.weigh([interests[each.interest]], each.item)[0].strength == each.strength


def test_a_table_of_some_interests_is_the_table_without_the_others(crowded):
    interests = crowded[2]
    some = InterestTable.of(interests).only(np.array([True, False, True]))
    for ours, theirs in zip(some, InterestTable.of(interests[::2]), strict=True):
        assert ours.tobytes() == theirs.tobytes()


def test_an_interest_matches_the_same_as_a_row_of_a_table(crowded):
    matcher, _, interests = crowded
    table = InterestTable.of(interests)
    for position, interest in enumerate(interests):
        assert list(matcher.match(table.single(position))) == list(matcher.match(interest))
