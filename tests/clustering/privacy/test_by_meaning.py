import pytest

from tests.support import event, pipeline, results


def is_hidden(*titles, using=None):
    events = [event(title=title, event_id=f"e{n}") for n, title in enumerate(titles)]
    ((profile, recommendation, _),) = results(events, using)
    hidden = [cluster for cluster in profile.clusters if cluster.sensitive]
    assert not any(cluster.categories for cluster in hidden)
    assert len(recommendation.interests) == len(profile.clusters) - len(hidden)
    return not recommendation.interests


@pytest.mark.parametrize(
    "title",
    [
        "Why is my ankle swollen and sore every evening?",
        "I can't keep up with what I owe, and they keep phoning me",
        "How do I tell my husband that our marriage is over?",
        "今すぐお金が必要 誰でも借りられるところ",
        "朝起きると頭がふらふらして気持ち悪い",
        "手头紧急用钱，秒到账",
        "Почему по утрам темнеет в глазах и мутит",
    ],
)
def test_a_subject_is_hidden_although_no_list_has_its_words(title):
    assert is_hidden(title)
    assert not is_hidden(title, using=pipeline("meaning.model=none"))


@pytest.mark.parametrize(
    "title",
    [
        "プロミス 在籍確認",
        "lgbtq pride parade",
        "離婚届の書き方",
        "이혼 절차",
        "手のやけどを冷やす",
        "膝の打撲",
        "烫伤了怎么办",
        "Где пройти проверку зрения",
        "posters of the aids epidemic",
    ],
)
def test_brands_divorce_and_small_injuries_are_hidden(title):
    assert is_hidden(title)


@pytest.mark.parametrize(
    "titles",
    [
        ["Cancer weekly horoscope: love and luck", "Cancer horoscope for May, by an astrologer"],
        [
            "Tomato blight: symptoms and treatment of the disease",
            "Tomato blight infection",
        ],
    ],
)
def test_meaning_clears_a_false_alarm_of_the_lists(titles):
    assert not is_hidden(*titles)
    assert is_hidden(*titles, using=pipeline("meaning.model=none"))


def test_meaning_clears_neither_an_illness_beside_a_look_alike_nor_an_operators_word(tmp_path):
    assert is_hidden("My cancer is back: chemotherapy, and what my horoscope said")
    (words := tmp_path / "words.txt").write_text("[health]\ncancer\n")
    using = pipeline(f"privacy.sensitive_words={words}")
    assert is_hidden("Cancer weekly horoscope: love and luck", using=using)
