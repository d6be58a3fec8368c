import pytest

from clustering.text.clean import MAX_TEXT_CHARS
from clustering.text.terms import Analyser


def spellings(text, *ng_words, **options):
    return {term.spelling for term in Analyser(ng_words, **options).terms(text)}


def keys(text):
    return {term.key for term in Analyser().terms(text)}


def test_japanese_gives_nouns_and_their_compounds():
    assert spellings("新感覚のアイスクリームを食べた。") == {"感覚", "新感覚", "アイスクリーム"}


def test_english_gives_words_and_compounds_as_spelled():
    assert spellings("The running shoes are in New York.") == {
        *("running", "shoes", "running shoes", "York", "New York")
    }


def test_compounds_can_be_switched_off():
    assert spellings("機械学習を学ぶ", compounds=False) == {"機械", "学習"}


def test_compounds_can_replace_their_parts():
    assert spellings("機械学習を学ぶ", compound_parts=False) == {"機械学習"}


@pytest.mark.parametrize("text", ["温泉 旅館", "温泉、旅館", "温泉\n旅館", "温泉と旅館"])
def test_a_compound_ends_at_any_break(text):
    assert spellings(text) == {"温泉", "旅館"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ｱｲｽｸﾘｰﾑ", "アイスクリーム"),
        ("サーバー", "サーバ"),
        ("Running Shoes", "running shoe"),
        ("ｉＰｈｏｎｅを買う", "an iPhone"),
        ("葛\U000e0100飾区", "葛飾区"),
        ("key\u00adboard\x00", "keyboard"),
    ],
)
def test_spellings_of_one_word_are_one_term(one, other):
    assert keys(one) == keys(other) != set()


def test_numbers_symbols_and_addresses_are_no_terms():
    assert spellings("2026年4月1日 >>| 50% 3個 taro@mail.example https://a.example/secret") == set()


def test_built_in_ng_words_go_unless_switched_off():
    text = "トップページ。ログイン。温泉。Privacy Policy"
    assert spellings(text) == {"温泉"}
    assert {"ログイン", "Privacy Policy"} <= spellings(text, drop_ng_words=False)


@pytest.mark.parametrize(
    ("text", "entry", "left"),
    [
        ("機械学習と統計", "学習", {"機械", "統計"}),
        ("機械学習と統計", "機械学習", {"統計"}),
        ("running shoes", "ＳＨＯＥ", {"running"}),
        ("東京都と京都", "京都", {"東京", "東京都"}),
    ],
)
def test_an_ng_word_goes_alone_and_inside_compounds(text, entry, left):
    assert spellings(text, entry) == left


def test_a_long_sentence_is_not_cut_inside_a_word():
    (term,) = Analyser().terms("アイスクリームと、" * 500)
    assert (term.spelling, term.times) == ("アイスクリーム", 500)


def test_only_the_start_of_a_long_text_is_read():
    assert spellings("volcano. " * (MAX_TEXT_CHARS // 9 + 1) + "glacier") <= {"volcano", "vo"}
