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
