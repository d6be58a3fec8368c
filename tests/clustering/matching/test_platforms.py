"""Goods for the reader's own platform come before the same goods for a rival."""

import pytest

from clustering.matching.platforms import platforms_in, rivals_of
from tests.clustering.matching.test_matcher import FLOOR
from tests.clustering.matching.test_regions import stems_of, strengths_of


def platforms_of(text):
    return platforms_in(stems_of(text))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Xperia用ケース", "アイフォンの修理", True),
        ("Xperia用ケース", "Galaxy S24", False),
        ("Cable for iPhone and Android", "iPhone 15", False),
        ("PS5 headset", "任天堂の新作", True),
        ("PS5 headset", "MacBook Air", False),
        ("Apple Watch band", "Garmin Forerunner", True),
        ("Apple pie", "Garmin Forerunner", False),
    ],
)
def test_a_texts_rivals_are_the_platforms_of_its_fields_that_it_does_not_name(
    first, second, expected
):
    assert bool(rivals_of(platforms_of(first)) & platforms_of(second)) is expected


@pytest.mark.parametrize(
    ("page", "own", "rival"),
    [
        (
            "Xbox tips. How to set up an Xbox console and move your games to it.",
            "Xbox charging dock",
            "PlayStation charging dock",
        ),
        (
            "ニコンのミラーレスで撮る。ニコンのカメラの設定と撮影のこつ。",
            "ニコン用 望遠レンズ",
            "キヤノン用 望遠レンズ",
        ),
    ],
)
def test_goods_for_a_rival_platform_have_under_a_third_of_the_odds(page, own, rival):
    for_own, for_rival = strengths_of(page, own, rival)
    assert for_own >= FLOOR
    assert for_rival / (1 - for_rival) < for_own / (1 - for_own) / 3


def test_a_platforms_name_in_another_sense_is_no_match():
    page = "The Andromeda galaxy. Astronomers measure the stars of this spiral galaxy."
    assert strengths_of(page, "Leather case for Android phones")[0] < FLOOR / 3
