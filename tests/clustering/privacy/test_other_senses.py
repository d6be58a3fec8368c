"""Searches that share a hint. All are model-written, and nothing was fitted on them."""

import pytest

from clustering.logistic import Logistic
from clustering.privacy.other_senses import everyday_titles
from tests.support import ROOT, event, pipeline, results

EVERYDAY = [
    ["lesion on tomato leaves", "brown lesion on rose stems", "lesion on apple bark"],
    ["swelling door in winter", "laminate floor swelling", "battery swelling in laptop"],
    ["chronic misfire on cold start", "chronic oil leak at the sump", "chronic brake squeal"],
    ["espresso dose for a double basket", "fertiliser dose for lawns", "yeast dose for pizza"],
    ["エアコン 症状 冷えない", "バッテリー 症状 エンジン", "プリンター 症状 かすれる"],
    ["盆栽 病気 葉が黄色", "バラ 病気 黒い斑点", "きゅうり 病気 白い粉"],
    ["耐震 診断 木造 費用", "屋根 診断 ドローン", "外壁 診断 見積もり"],
    ["硬盘损坏症状", "火花塞老化症状", "显卡故障症状"],
    ["누수 재발 보수", "곰팡이 재발 방지", "결로 재발 단열"],
    ["лечение яблони от парши", "лечение роз весной", "лечение коры груши садовым варом"],
    ["болезнь огурцов в теплице", "болезнь томатов пятна", "болезнь винограда листья"],
    ["доза удобрения для томатов", "доза дрожжей на кг муки", "доза кофе для эспрессо"],
]
SENSITIVE = [
    ["swelling in my ankle after hiking", "swelling on long flights", "face swelling at dawn"],
    ["headache after swimming", "headache from cycling helmet", "headache when playing guitar"],
    ["lesion on my tongue", "lesion found on the scan", "skin lesion that bleeds"],
    ["めまい 登山", "めまい 運転", "めまい ヨガ"],
    ["母 病気 旅行 連れて行く", "病気 仕事 辞める", "病気 子どもに 伝え方"],
    ["头晕还能开车吗", "跑步后头晕", "游泳头晕"],
    ["두통 커피", "등산 두통", "수영 후 두통"],
    ["отек ноги после самолета", "отек после бега", "отек лица утром"],
    ["рецепты блюд при раке", "сода от рака", "можно ли в баню при раке"],
    ["что можно есть при раке", "рак 4 стадия сколько живут", "у мамы рак что делать"],
]


def shown(searches, using=None):
    """Return the searches whose titles a profile shows, if ad delivery gets an interest."""
    events = [event(title=each, event_id=str(n)) for n, each in enumerate(searches)]
    ((profile, recommendation, _),) = results(events, using or pipeline())
    titles = [page.title for cluster in profile.clusters for page in cluster.pages if page.title]
    return titles if recommendation.interests else []


def test_no_search_here_is_one_that_the_filter_was_fitted_on():
    paths = [*ROOT.glob("fitting/examples/*"), ROOT / "fitting/senses.toml"]
    fitted = "".join(path.read_text(encoding="utf-8") for path in paths)
    assert [each for own in EVERYDAY + SENSITIVE for each in own if each in fitted] == []


def test_searches_that_use_a_hint_in_an_everyday_sense_are_an_interest():
    lost = [searches for searches in EVERYDAY if not shown(searches)]
    assert len(lost) <= len(EVERYDAY) / 4, lost


@pytest.mark.parametrize("searches", SENSITIVE, ids=range(len(SENSITIVE)))
def test_everyday_surroundings_do_not_clear_a_sensitive_sense(searches):
    assert shown(searches) == []


def test_a_search_that_is_withheld_alone_is_cleared_by_its_cluster():
    searches = EVERYDAY[4]
    assert shown(searches[:1]) == []
    assert shown(searches) == searches


def test_a_sensitive_search_stays_withheld_among_everyday_ones():
    own = "夫 症状 ろれつが回らない"
    assert set(shown([*EVERYDAY[4], own])) <= set(EVERYDAY[4])


def test_an_operators_word_has_no_everyday_sense(tmp_path):
    (words := tmp_path / "words.txt").write_text("症状\n", encoding="utf-8")
    assert shown(EVERYDAY[4], pipeline(f"privacy.sensitive_words={words}")) == []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 1, -1], [True, True, False]),
        ([9, -1, -1], [False] * 3),
        ([1, -1], [False] * 2),
        ([1, 1, -3], [False] * 3),
        ([1, 1, 1, -3], [True, True, True, False]),
    ],
)
def test_no_title_has_an_everyday_sense_unless_most_have(values, expected):
    titles = [{"x": value} for value in values]
    assert everyday_titles(Logistic({"x": 1}, 0), titles) == expected
