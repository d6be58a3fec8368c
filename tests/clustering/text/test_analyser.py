import random
import tomllib

import pytest
from wordfreq import get_frequency_list

from clustering.privacy.sensitive_words import shipped_entries
from clustering.text.analyser import Analyser, Text
from clustering.text.clean import MAX_TEXT_CHARS, clean
from clustering.text.languages.choice import detect_language
from clustering.text.rarity import MAX_RARITY, rarity
from tests.support import ROOT

PLAIN = Analyser()


def spellings(text, *ng_words, **options):
    analyser = Analyser(ng_words, **options) if ng_words or options else PLAIN
    return {term.spelling for term in analyser.read(clean(text)).terms()}


def keys(text):
    return {term.key for term in PLAIN.read(clean(text)).terms()}


@pytest.mark.parametrize("tagger", ["mecab", "janome"])
def test_japanese_gives_nouns_and_their_compounds(tagger):
    found = spellings("新感覚のアイスクリームを食べた。", japanese=tagger)
    assert found == {"感覚", "新感覚", "アイスクリーム"}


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
        ("東京〜大阪", "東京～大阪"),
        ("這是我們的機器", "这是我们的机器"),
        ("ёлка", "елками"),
        ("Running Shoes", "running shoe"),
        ("ｉＰｈｏｎｅを買う", "an iPhone"),
        ("葛\U000e0100飾区", "葛飾区"),
        ("key\u00adboard\x00", "keyboard"),
    ],
)
def test_spellings_of_one_word_are_one_term(one, other):
    assert keys(one) == keys(other) != set()


def test_numbers_dates_and_symbols_are_no_terms():
    assert spellings("2026年4月1日 >>| 50% 3個 March 3。2026년 3월。volcano") == {"volcano"}


def test_built_in_ng_words_go_unless_switched_off():
    text = "トップページ。ログイン。温泉。Privacy Policy"
    assert spellings(text) == {"温泉"}
    assert {"ログイン", "Privacy Policy"} <= spellings(text, drop_ng_words=False)


@pytest.mark.parametrize(
    ("text", "entry", "left"),
    [
        ("機械学習と統計", "学習", {"機械", "統計"}),
        ("機械学習と統計", "機械学習", {"統計"}),
        ("アイスクリームと牛乳", "アイス", {"牛乳"}),
        ("サーバーエラーと回線", "サーバエラー", {"回線"}),
        ("機器學習和咖啡", "机器学习", {"咖啡"}),
        ("김치찌개와 두부", "김치", {"두부"}),
        ("рецепт пельменей", "пельмени", {"рецепт"}),
        ("running shoes", "ＳＨＯＥ", {"running"}),
        ("東京都と京都", "京都", {"東京", "東京都"}),
    ],
)
def test_an_ng_word_goes_alone_and_inside_compounds(text, entry, left):
    assert spellings(text, entry) == left


def test_a_long_sentence_is_not_cut_inside_a_word():
    (term,) = PLAIN.read("アイスクリームと、" * 500).terms()
    assert (term.spelling, term.times) == ("アイスクリーム", 500)


def test_only_the_start_of_a_long_text_is_read():
    filler = "volcano. " * (MAX_TEXT_CHARS // len("volcano. "))
    assert spellings(f"geyser. {filler}glacier") == {"geyser", "volcano"}


@pytest.mark.parametrize(
    "text",
    ["iPhone 15とC++を買う", "我們買了iPhone 15，也學了C++", "iPhone 15를 사고 C++를 배웠다"],
)
def test_words_in_another_script_stay_terms(text):
    assert {"iPhone 15", "C++"} <= spellings(text)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("アイスのおいしい店に行く", "アイスのおいしい店"),
        ("I like shoes for wet roads", "shoes for wet roads"),
        ("這是北海道的牛奶", "北海道的牛奶"),
        ("제주도의 감귤을 샀다", "제주도의 감귤"),
        ("Это корм для кошек", "корм для кошек"),
    ],
)
def test_a_phrase_is_two_linked_names_and_never_holds_an_ng_word(text, phrase):
    assert [each.text for each in PLAIN.read(text).phrases] == [phrase]
    first_word = phrase.split()[0] if " " in phrase else phrase[:3]
    assert Analyser([first_word]).read(text).phrases == []


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("箱根の温泉", "ja"),
        ("机器学习", "zh"),
        ("Kayak paddle", "en"),
        ("김치찌개", "ko"),
        ("Корм для кошек", "ru"),
        ("Der Zug nach Hamburg fährt heute leider nicht.", "de"),
        ("123", "und"),
    ],
)
def test_the_language_is_told_from_the_text(text, language):
    assert detect_language(text) == language


def test_mecab_and_janome_agree_on_the_samples_terms():
    pages = tomllib.loads((ROOT / "streams/demo/pages-ja.toml").read_text(encoding="utf-8"))
    text = "\n".join(page["text"] for page in pages.values())
    pieces = [text[start : start + 1000] for start in range(0, 8000, 1000)]
    janome = Analyser(japanese="janome")
    one, other = (
        {term.key for piece in pieces for term in analyser.read(clean(piece)).terms()}
        for analyser in (PLAIN, janome)
    )
    assert len(one & other) >= 0.99 * len(one | other) > 500


@pytest.mark.parametrize("options", [{}, {"compounds": False}, {"compound_parts": False}])
def test_texts_read_together_give_what_each_gives_alone(options):
    rng = random.Random(0)
    pieces = (
        "機械学習|の|糖尿病|サーバー|コナン|・|ドイル|3000|形|する|Warren|Jeffs|for|diabetes|insulin"
        "|17-inch|人工智能|的|서울|Москва|。|\n| | | "
    ).split("|")

    def text(sizes):
        return clean("".join(rng.choices(pieces, k=rng.choice(sizes))))

    texts = [Text(text([0, 1, 3, 30, 300]), text([0, 1, 3])) for _ in range(200)]
    analyser = Analyser(["Jeffs"], sensitive_words_in=shipped_entries, **options)
    together = analyser.read_all(texts)
    assert together == [analyser.read(*each) for each in texts]
    assert all(any(getattr(each, name) for each in together) for name in ("phrases", "mentions"))


@pytest.mark.parametrize("language", ["en", "ja", "ko", "de"])
def test_rarities_are_those_of_wordfreq(language):
    bands = get_frequency_list(language, "large" if language in ("en", "ja") else "small")
    assert sum(map(bool, bands)) > 200
    for band, words in enumerate(bands):
        expected = min(max(band - 200, 1), MAX_RARITY)
        assert all(rarity(word, language) == expected for word in words[:3])


@pytest.mark.parametrize("tagger", ["mecab", "janome"])
@pytest.mark.parametrize("name", ["ちいかわ", "ぐでたま", "あいみょん"])
def test_a_name_in_hiragana_is_one_term_wherever_it_stands(name, tagger):
    for text in (f"{name}の新作", f"映画{name}が公開", f"{name} グッズ", f"「{name}」を見た"):
        assert name in spellings(text, japanese=tagger)


@pytest.mark.parametrize(
    "speech", ["片づけなきゃならんものがまだまだあるんだ", "やっぱめっちゃおいしいわぁほんまに"]
)
def test_a_run_of_speech_is_no_term(speech):
    assert spellings(f"引っ越しの前に{speech}") == {"引っ越し"}


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("しろたん", "映画しろたんが来る"),
        ("Take That", "We saw take that live"),
        ("喝了么", "我用喝了么点汽水"),
        ("Go", "Written in Go, by Gordon"),
    ],
)
def test_an_operators_word_is_one_term_in_pages_and_items(word, text):
    analyser = Analyser(own_words=[word, " "])
    found = {term.spelling.lower(): term.key for term in analyser.read(clean(text)).terms()}
    assert word.lower() not in {spelling.lower() for spelling in spellings(text)}
    assert [list(keys) for keys in analyser.word_keys(word)] == [[found[word.lower()]]]
    assert ("gordon" in found) == ("Gordon" in text)


def test_an_operators_word_hides_no_listed_word():
    analyser = Analyser(
        ["アイス"], sensitive_words_in=shipped_entries, own_words=["HIV検査", "夏アイス"]
    )
    reading = analyser.read("HIV検査と夏アイス")
    assert [mention.subject for mention in reading.mentions][:1] == ["health"]
    assert "アイス" not in reading.spellings


@pytest.mark.parametrize("word", ["イヤホン", "クラウド", "ユニクロ", "コスプレ"])
def test_a_word_is_not_cut_into_halves_of_two_kana(word):
    for text in (word, f"新しい{word}が好きだ"):
        assert [term.spelling for term in Analyser().read(text).terms()] == [word]
