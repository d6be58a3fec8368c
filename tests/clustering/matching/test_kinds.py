"""What a text's words say of its kind."""

import numpy as np
import pytest

from clustering.matching.kinds import Words, shipped_kinds
from clustering.text.word_parts import with_parts


def said_by(*stems):
    return shipped_kinds().shared_words([Words(dict.fromkeys(stems, 1))])[0]


@pytest.mark.parametrize(
    ("compound", "parts"),
    [("キャンプケトル", ["キャンプ", "ケトル"]), ("ゴルフサングラス", ["ゴルフ", "サングラス"])],
)
def test_a_compound_that_no_kind_has_says_what_its_parts_do(compound, parts):
    assert said_by(*parts).any()
    assert said_by(compound) == pytest.approx(said_by(*parts))


def test_words_that_no_kind_has_weaken_no_other():
    assert said_by("kayak").any()
    assert np.array_equal(said_by("kayak", "zxqv", "wq17"), said_by("kayak"))
    assert not said_by("zxqv").any()


def test_a_part_has_the_weight_of_its_heaviest_use():
    weights = with_parts({"ゴルフ": 0.2, "ゴルフバッグ": 0.5, "バッグ": 0.7, "handbag": 0.1})
    assert weights == {"ゴルフ": 0.5, "ゴルフバッグ": 0.5, "バッグ": 0.7, "handbag": 0.1}
