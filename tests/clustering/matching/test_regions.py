"""A trip to one region is not offered for a trip to another."""

import numpy as np
import pytest

from clustering.matching.item_tags import ItemText
from clustering.matching.regions import are_apart, regions_in
from tests.clustering.matching.test_matcher import FLOOR, interests_of, matcher_of
from tests.support import default_pipeline


def stems_of(text):
    readings = default_pipeline().reader.analyser.word_keys(text)
    return {stem for reading in readings for stem in reading}


def regions_of(text):
    return np.array([regions_in(stems_of(text))])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("函館の夜景", "金沢の宿", True),
        ("函館の夜景", "Hotels in Sapporo", False),
        ("京都の寺", "東京都の寺", True),
        ("仙台の祭り", "東北の旅", False),
        ("仙台の祭り", "九州の旅", True),
        ("Kyoto, Japan", "Sapporo, Japan", True),
        ("Kyoto", "Rail passes for Japan", False),
        ("金沢と京都", "京都の宿", False),
        ("函館の夜景", "格安ホテル", False),
    ],
)
def test_texts_are_apart_if_both_name_places_and_share_no_region(first, second, expected):
    assert are_apart(regions_of(first), regions_of(second)).item() is expected
    assert are_apart(regions_of(second), regions_of(first)).item() is expected


def strengths_of(page, *titles):
    (interest,), matcher = interests_of(page), matcher_of(list(map(ItemText, titles)))
    return [matcher.weigh([interest], item)[0].strength for item in range(len(titles))]


def test_a_trip_matches_only_in_the_readers_region_or_in_none():
    page = "登別温泉の旅館に泊まる。登別の露天風呂と夕食が評判の宿。"
    near, anywhere, far = strengths_of(
        page, "北海道の温泉旅館を予約", "温泉旅館を予約", "九州の温泉旅館を予約"
    )
    assert far < FLOOR <= min(near, anywhere)


def test_goods_may_come_from_another_region():
    page = "京都の緑茶の淹れ方。煎茶の茶葉とお湯の温度。"
    assert strengths_of(page, "静岡の煎茶 茶葉 100g")[0] >= FLOOR
