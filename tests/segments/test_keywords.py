"""What a keyword finds."""

import pytest

from clustering.interests.interest import Interest, Keyword
from clustering.interests.keyword_keys import keyword_keys, wanted_keys
from tests.support import default_pipeline


def finds(keyword, *terms, language="ja"):
    word_keys = default_pipeline().reader.word_keys
    stems = {term: " ".join(word_keys(term)[-(language == "zh")]) for term in terms}
    keywords = [Keyword(term=term, weight=1, stems=stems[term]) for term in terms]
    keys = keyword_keys(Interest(keywords=keywords, language=language))
    return any(wanted <= keys for wanted in wanted_keys(keyword, word_keys(keyword)))


@pytest.mark.parametrize(
    ("keyword", "term"),
    [
        ("カメラ", "ミラーレスカメラ"),
        ("かめら", "ミラーレスカメラ"),
        ("ｶﾒﾗ", "ビデオカメラ"),
        ("ミラーレス", "ミラーレスカメラ"),
        ("イヤホン", "ワイヤレスイヤホン"),
        ("モニター", "ゲーミングモニター"),
        ("ヨガ", "ホットヨガ"),
        ("酒", "日本酒"),
        ("空港", "成田空港"),
        ("phone", "smartphones"),
        ("Cameras", "mirrorless camera"),
        ("카메라", "디지털카메라"),
        ("палатка", "туристические палатки"),
    ],
)
def test_a_keyword_finds_a_word_and_a_part_of_a_compound(keyword, term):
    assert finds(keyword, term)


def test_a_chinese_compound_is_cut_by_the_chinese_list():
    assert finds("相机", "数码相机", language="zh")


@pytest.mark.parametrize(
    ("keyword", "term"),
    [
        ("art", "party"),
        ("art", "restart"),
        ("pet", "carpet"),
        ("tent", "content"),
        ("ring", "starring"),
        ("king", "parking"),
        ("カメ", "カメラ"),
        ("パン", "ジャパン"),
        ("パン", "シャンパン"),
        ("ペット", "カーペット"),
        ("リング", "サイクリング"),
        ("ライス", "スライス"),
        ("京都", "東京都"),
        ("ミラーレスカメラ", "カメラ"),
    ],
)
def test_letters_that_are_in_a_word_by_chance_do_not_find_it(keyword, term):
    assert not finds(keyword, term)


def test_all_words_of_a_keyword_must_be_in_the_interest():
    assert finds("trail shoes", "running shoes", "trails")
    assert not finds("trail shoes", "running shoes")


def test_a_keyword_that_ad_delivery_may_not_see_finds_nobody():
    unattested = Interest(all_keywords=[Keyword(term="kayak", weight=1, stems="kayak")])
    assert keyword_keys(unattested) == set()
