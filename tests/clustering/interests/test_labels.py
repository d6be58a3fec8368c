from itertools import count

import pytest

from clustering.interests.labels import describe
from tests.support import table


def described(*clusters):
    numbers = count()
    pages = [[next(numbers) for _ in cluster] for cluster in clusters]
    return describe(table([text for cluster in clusters for text in cluster]), pages)


@pytest.mark.parametrize(
    ("pages", "label"),
    [
        (["機械学習の本。機械学習を学ぶ。", "機械学習で分類する。機械が動く。"], "機械学習"),
        (
            ["Running shoes for wet roads.", "Wash your running shoes. Dry running shoes."],
            "running shoes",
        ),
        (["芥川龍之介は作家だ。芥川は書いた。", "芥川の小説。芥川が笑う。"], "芥川龍之介"),
        (
            ["He was arrested for arson.", "She was arrested, and arrested again, for arson."],
            "arson",
        ),
        (
            ["We met Ada Lovelace. Lovelace wrote.", "By Ada Lovelace: what Lovelace saw."],
            "Ada Lovelace",
        ),
        (["The 17-inch MacBook, or the 15-inch MacBook"], "MacBook"),
        (["У вулкана шумно. У вулкана жарко. Вулкан спит."], "Вулкан"),
    ],
)
def test_the_label_is_what_a_reader_would_say(pages, label):
    assert described(pages)[0].label == label


def test_keywords_do_not_repeat_each_others_parts():
    (cluster,) = described(["機械学習と統計。機械学習の本。", "機械学習と統計。"])
    assert [keyword.term for keyword in cluster.keywords][:2] == ["機械学習", "統計"]
    assert cluster.keywords[0].weight == 1
    assert not {"機械", "学習"} & {keyword.term for keyword in cluster.keywords}


def test_labels_differ_within_a_day():
    clusters = described(["volcano, volcano, lava"], ["volcano, volcano, lava"], ["Volcano"])
    assert [cluster.label for cluster in clusters] == ["volcano", "lava", "Volcano (2)"]


@pytest.mark.parametrize(
    ("pages", "label"),
    [
        (
            ["Add 8 oz of flour, 2 oz of oil and 1 oz of flour.", "Sift 12 oz flour. Use 3 oz."],
            "flour",
        ),
        (["The options file sets options for rsync.", "A file of options, and rsync."], "rsync"),
        (["生後3か月の授乳。生後5か月と比較。", "生後1年の授乳を比較、生後2年とも比較。"], "授乳"),
        (["印度人很多。印度在亚洲。大象，大象。", "印度教起源于印度。大象。"], "印度"),
    ],
)
def test_a_label_is_no_unit_or_general_word_but_what_all_pages_name(pages, label):
    assert described(pages)[0].label == label


def test_a_long_name_is_not_cut_before_its_end():
    (description,) = described(["handmade stoneware coffee mug"] * 2)
    assert description.label.endswith("mug")
