"""The texts here are not among the examples that the classifier is fitted on."""

from statistics import mean

import numpy as np
import pytest

from clustering.interests.interest import Interest
from clustering.interests.merging import Occurrence, merge
from clustering.meaning.categories import Categories
from clustering.meaning.sure_categories import sure_categories
from clustering.meaning.taxonomy import Category, find, lineage
from clustering.meaning.word_pieces import pieces_of, words_of
from fitting.labelled_examples import labelled_examples
from streams.model.loading import load_model
from streams.settings import MeaningSettings
from tests.support import day_of, event, profile

TITLES = {
    "Household Supplies": [
        "トイレットペーパー 2枚重ね 25m 18ロール 香りつき",
        "部屋干し用 濃縮 液体洗剤 つめかえ 900g",
        "Angel Soft bathroom tissue, 24 rolls",
    ],
    "Home & Garden": [
        "デスクチェア 腰痛対策 通気性 360度回転 昇降機能 静音キャスター",
        "Mid-back task chair with adjustable arms",
        "ベランダでミニトマトを育てるコツ",
        "Как вывести пятно с дивана",
        "无线吸尘器 家用 大吸力",
    ],
    "Technology & Computing": [
        "耳をふさがないイヤホン 軽量 Bluetooth 通話対応",
        "How to merge two dictionaries in Python",
        "접는 스마트폰 신제품 다음달 나온다",
        "Как переустановить Windows на ноутбуке",
    ],
    "Automotive": [
        "新型フォレスターに試乗 ハイブリッドの燃費は",
        "Why is my brake pedal soft?",
        "新款轿车下月上市，搭载2.0T发动机",
    ],
    "Sports": [
        "阪神が逆転勝ち 4番が決勝の2ラン",
        "Late header sends Everton into the cup quarter-finals",
        "여자배구 개막전 풀세트 접전",
        "Биатлонистка выиграла спринт на этапе Кубка мира",
    ],
    "Food & Drink": [
        "豚バラと大根のこっくり煮",
        "Lemon drizzle loaf that stays moist",
        "된장찌개 맛있게 끓이기",
    ],
    "Style & Fashion": ["乾燥肌向け 高保湿 化粧水 200ml", "Five ways to wear a trench coat"],
    "Travel": [
        "金沢 1泊2日 女子旅 おすすめの宿",
        "Ten days in Portugal by train",
        "冬天去哈尔滨旅游攻略",
    ],
    "Pets": ["老犬が散歩に行きたがらない", "Is it normal for a kitten to sleep all day?"],
    "Personal Finance": ["つみたて投資枠で買う投資信託の選び方", "Roth or traditional IRA?"],
    "Video Gaming": ["ゼルダ 祠の場所と攻略チャート", "Baldur's Gate 3 best cleric build"],
}
NAMELESS = [
    "ぬるぽ ガッ",
    "zxqv blorf",
    "その件について",
    "it depends",
    "阿巴阿巴",
    "Кракозябра",
    "Fenwick Ondaatje",
    "もにょもにょ",
    "뭐라고 했더라",
    "maybe later",
    "第三の選択",
    "XK-4471",
]


@pytest.fixture(scope="module")
def model():
    return load_model(MeaningSettings())


def inputs(model, texts):
    return np.array([*model.latents(texts).values()]), list(map(words_of, texts))


@pytest.fixture(scope="module")
def firsts():
    """Each title's right branch, and the first category that a page with that title gets."""
    return [
        (find(branch), next(iter(profile([event(title=title)]).clusters[0].categories), None))
        for branch, titles in TITLES.items()
        for title in titles
    ]


def test_no_text_of_these_tests_is_an_example():
    tested = {*NAMELESS, *(title for titles in TITLES.values() for title in titles)}
    assert tested.isdisjoint(each.text for each in labelled_examples())


def test_goods_and_articles_get_their_branch(firsts):
    are_right = [branch in lineage(first.id) for branch, first in firsts if first]
    assert sum(are_right) >= 0.85 * len(firsts)
    assert mean(are_right) >= 0.9


def test_only_what_is_about_cars_is_automotive(firsts):
    cars = find("Automotive")
    assert {branch for branch, first in firsts if first and cars in lineage(first.id)} == {cars}


def test_what_is_like_no_example_seldom_has_a_category_and_never_a_deep_one(model):
    given = [each[0] for each in model.categories.of(*inputs(model, NAMELESS)) if each]
    assert len(given) <= len(NAMELESS) / 4
    assert [each for each in given if len(lineage(each.id)) > 1 or each.weight > 0.5] == []


def test_one_word_does_not_outweigh_the_rest():
    titles = ["豚肉のはちみつ焼き", "豚肉 はちみつ 生姜 下味", "豚肉 はちみつ 味噌 炒め"]
    (cluster,) = profile(day_of(*titles)).clusters
    assert cluster.categories[0].name == "Cooking"


@pytest.mark.parametrize(
    ("chances", "given"),
    [
        ({"Sports": 0.9, "Golf": 0.8}, {"Golf": 0.8}),
        ({"Sports": 0.9, "Golf": 0.2, "Tennis": 0.2}, {"Sports": 0.9}),
        ({"Sports": 0.2, "Golf": 0.2, "Travel": 0.2}, {}),
        ({"Sports": 0.5, "Travel": 0.45}, {"Sports": 0.5}),
        ({"Sports": 0.9, "Golf": 0.6, "Travel": 0.7}, {"Travel": 0.7, "Golf": 0.6}),
    ],
)
def test_a_category_is_as_deep_as_is_sure_and_weighs_its_chance(chances, given):
    chosen = sure_categories({find(name): chance for name, chance in chances.items()}, 1 / 3)
    assert [(each.name, each.weight) for each in chosen] == [*given.items()]


@pytest.mark.parametrize(
    ("days", "given"),
    [
        (["Golf", "Golf", "Golf", "Sedan"], {"Golf": 0.6}),
        (["Golf", "Tennis", "Skiing", "Sports"], {"Sports": 0.8}),
        (["Golf", "Sedan", "Cats", "Cooking"], {}),
        # These lie below Family and Relationships, which ad delivery may not see.
        (["Dating", "Eldercare", "Single Life", "Parenting"], {}),
    ],
)
def test_a_merged_interest_has_only_what_is_sure_over_its_days(days, given):
    interests = [Interest(label="x", categories=[Category.of(find(name), 0.8)]) for name in days]
    merged = merge([Occurrence("2026-04-01", each, 1, 1) for each in interests], 0, 1, ())
    assert {each.name: each.weight for each in merged.categories} == given


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("成猫用 ドライフード チキン味", "cat food"),
        ("grain-free kibble for large dogs", "dog food"),
        ("茶軸 キーボード 有線 US配列", "computer keyboards"),
        ("88鍵 キーボード 初心者 譜面台付き", "pianos"),
    ],
)
def test_finer_classes_tell_neighbours_apart(model, text, name):
    (row,) = model.categories.probabilities(*inputs(model, [text]))
    assert model.categories.class_names[row.argmax()] == name


@pytest.mark.parametrize("with_words", [True, False])
def test_probabilities_do_not_depend_on_the_batch(model, with_words):
    latents, words = inputs(model, [title for titles in TITLES.values() for title in titles])

    def chances(rows):
        probabilities = model.categories.probabilities(
            latents[rows], words[rows] if with_words else None
        )
        assert probabilities.sum(axis=1) == pytest.approx(1)
        return model.categories.chances(probabilities)

    alone = [chances(slice(row, row + 1)) for row in range(len(latents))]
    assert (chances(slice(None)) == np.vstack(alone)).all()


def test_no_class_lies_in_a_sensitive_branch():
    categories = Categories.load()
    reached = categories.chances(np.ones((1, len(categories.class_names))))[0]
    for name in ("Medical Health", "Politics", "Sensitive Topics", "Christianity"):
        assert reached[categories.ids.index(find(name))] == 0


def test_the_shipped_classes_are_those_of_the_examples():
    """`python -m fitting.categories` fits them anew."""
    names = [each.name for each in sorted({e.label for e in labelled_examples() if e.label})]
    assert Categories.load().class_names == names


def test_forms_of_a_word_share_their_pieces():
    assert pieces_of("Tents") == pieces_of("ｔｅｎｔ")
    assert pieces_of("палатка") == pieces_of("палатками")
    assert set(pieces_of("炊飯")) < set(pieces_of("炊飯器"))
