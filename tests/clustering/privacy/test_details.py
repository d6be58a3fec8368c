import random
import re

import pytest

from clustering.privacy.details import _PATTERNS, without_details
from clustering.privacy.greetings import may_greet, reader_names
from clustering.privacy.urls import split_url, stored_url
from clustering.text.clean import clean

DETAILS = [
    "quillon.vex+shop@mail.example",
    "ｑｕｉｌｌｏｎ＠ｍａｉｌ．ｅｘａｍｐｌｅ",
    "quillon [at] mail [dot] example",
    "090-0000-5678",
    "４１１１　１１１１　１１１１　１１１１",
    "GB82 WEST 1234 5698 7654 32",
    "口座番号 1234567",
    "Account no. QX-482913",
    "**** **** **** 4242",
    "password: marmoset",
    "sk_live_abcdefghijklmnop",
    "9f86d081884c7d659a2feaa0c55ad015",
    "123e4567-e89b-12d3-a456-426614174000",
    "〒150-0002 東京都渋谷区架空町2-21-1 架空ハイツ301",
    "埼玉県さいたま市架空区架空三丁目4番5号",
    "742 Quillon Terrace, Apt 4, Springfield, IL 62704",
    "221B Quillon Street, London NW1 6XE",
    "北京市朝阳区虚构路88号3号楼",
    "서울특별시 강남구 가상로 152",
    "г. Москва, ул. Вымышленная, д. 7, кв. 12",
    "https://a.example/x",
    "Bearer abcdefghijklmnop",
    "P.O. Box 12",
    "Проспект Мира, 5",
    "港区架空架空架空架空架空架空架空架空 1234番5号",
]


@pytest.mark.parametrize("detail", DETAILS)
def test_a_detail_goes_whole_and_its_neighbours_stay(detail):
    assert without_details(clean(f"kayak; {detail} ; 温泉")) == "kayak; … ; 温泉"


@pytest.mark.parametrize(
    "text",
    [
        "iPhone 15 Pro Max 256GB, 2026-04-01 12:30",
        "東京都渋谷区のカフェで3-2の勝利を見た",
        "10 Best Running Shoes of 2025 2026",
        "internationalization of HTMLTreeBuilderFactory and RTX4090",
        "A savings account 2026 guide: 1,250,000 yen",
        "Marie Curie won the prize. 夏目漱石さんの小説。",
    ],
)
def test_ordinary_text_stays(text):
    assert without_details(text, reader_names(text)) == text


@pytest.mark.parametrize(
    ("greeting", "elsewhere"),
    [
        ("山田太郎さん、こんにちは", "山田 太郎"),
        ("ようこそ、山田 太郎 様", "山田"),
        ("こんにちは、山田太郎さん", "山田さん"),
        ("山田太郎 様 のポイント", "山田太郎"),
        ("山田太郎様：のマイページ", "山田太郎"),
        ("山田太郎さん、におすすめ", "山田太郎"),
        ("山田太郎さんとしてのアカウント", "山田太郎"),
        ("Signed in as quillon_vex", "quillon_vex"),
        ("Hello, Quillon Vex!", "VEX"),
        ("Welcome back Quillon", "Quillon"),
        ("您好，张三！", "张三"),
        ("홍길동님, 안녕하세요", "홍길동"),
        ("Здравствуйте, Иван Иванов!", "Иванов"),
    ],
)
def test_the_name_in_a_greeting_goes_from_the_whole_page(greeting, elsewhere):
    names = reader_names(f"Menu\n{greeting}\nHelp")
    assert may_greet(greeting.replace(" ", "\n    "))
    assert without_details(f"kayak ({elsewhere})", names) == "kayak (…)"


@pytest.mark.parametrize(
    "text", ["Hello, World!", "皆さん、こんにちは", "Welcome to Paris.", "Hi, I'm new"]
)
def test_a_greeting_to_nobody_names_nobody(text):
    assert reader_names(text) == set()


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("https://me:p@ss@a.example:8443/x?token=1#top", "https://a.example:8443/x"),
        ("https://a.example/d/1BxiMVs0XRA5nFMdKvBdBZ_jgmUUq/edit", "https://a.example/d/…/edit"),
        ("https://a.example/u/quillon%40mail.example/x", "https://a.example/u/…/x"),
        ("https://a.example/reset/ab12cd", "https://a.example/reset/…"),
        ("https://a.example/call/090-0000-5678", "https://a.example/call/…"),
        ("https://a.example/x;jsessionid=A1", "https://a.example/x"),
        ("https://a.example/2026/04/best-shoes-of-2026.html", None),
        ("https://ja.example/wiki/%E7%AE%B1%E6%A0%B9%E6%B8%A9%E6%B3%89", None),
        ("https://a.example/so-many-ways-to-play-11574168580", None),
        ("http://[", None),
    ],
)
def test_a_url_loses_its_secrets(url, stored):
    assert stored_url(split_url(url)) == (stored or url)


def test_a_quick_test_finds_all_that_its_pattern_does():
    rng, texts = random.Random(0), []
    for detail in [clean(each) for each in DETAILS] * 300:
        letters = list(detail)
        for _ in range(rng.randrange(4)):
            place = rng.randrange(len(letters))
            old = letters[place]
            letters[place] = rng.choice(
                ["", old * 3, old.swapcase(), rng.choice(detail), " ", "\n"]
            )
        texts.append("".join(letters))
    for may_have, pattern in _PATTERNS:
        found = list(filter(re.compile(pattern).search, texts))
        assert found
        assert [text for text in found if not may_have(text)] == []
