import pytest

from clustering.privacy.brand_safety import is_brand_safe
from tests.support import day_of, results

# Each page is harmless enough to pass the scores, and has the word among its main ones.
PAGES = {
    "murder": "Murder mystery dinner party game: a murder mystery kit with costumes for guests",
    "tsunami": "Tsunami surfboard wax review: Tsunami wax grips well in warm water",
    "殺人": "推理小説の新刊『時計塔の殺人』。殺人のトリックと名探偵の推理が楽しい文庫本です。",
    "災害": "災害用ポータブル電源の選び方。災害にもキャンプにも使える容量と価格を比較します。",
    "살인": "추리 소설 신간 살인 퍼즐. 살인 퍼즐은 명탐정이 나오는 재미있는 소설입니다.",
    "убийств": "Детектив Убийство в библиотеке: роман Убийство в библиотеке вышел в мягкой обложке",
}


@pytest.mark.parametrize("word", PAGES)
def test_a_word_of_tragedy_on_a_page_that_passes_stays_in_the_profile_alone(word):
    ((profile, recommendation, _),) = results(day_of(PAGES[word]))
    assert any(word in keyword.term.lower() for keyword in profile.clusters[0].keywords)
    assert recommendation.interests[0].keywords
    assert word not in recommendation.encode().decode().lower()


@pytest.mark.parametrize("stems", ["derailleur", "parson russel", "遺族 年金", "テロップ"])
def test_a_word_that_only_looks_like_one_is_safe(stems):
    assert is_brand_safe(stems)
