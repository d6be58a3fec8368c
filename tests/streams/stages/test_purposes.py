"""Intent and chores. The texts here are not among the examples that they are fitted on."""

from datetime import datetime
from urllib.parse import quote

import pytest

from fitting.labelled_examples import labelled_examples
from streams.records.results import DayInterests, PublicInterest
from tests.support import ICE, current_of, day_of, event, pipeline, results

SHOPPING = [
    "電気毛布 おすすめ 洗える",
    "登山 ザック 比較 軽量",
    "山善 サーキュレーター 18畳 静音 首振り リモコン付き ホワイト",
    "宮古島 ホテル 格安 予約",
    "best espresso grinder under 300",
    "Hamilton Beach 6-Quart Programmable Slow Cooker, Silver",
    "cheap snow boots for kids",
    "电动牙刷 哪个好 推荐",
    "캠핑 의자 추천 가격",
    "купить велосипед недорого",
]
READING = [
    "雲の種類と見分け方",
    "寝台特急の歴史",
    "フランス語 上達 コツ",
    "バレーボール 世界選手権 日程",
    "洗濯機 脱水できない 原因",
    "how hurricanes form",
    "why do cats knead blankets",
    "Scenic train trips in Switzerland",
    "zero waste kitchen ideas",
    "怎么学好日语",
    "제주도 오름 이야기",
    "как выращивать огурцы",
]
CHORES = [
    "鹿児島 天気 週間",
    "柏から北千住 乗り換え",
    "南海本線 時刻表 日曜",
    "吹田市 ごみ 収集日",
    "西濃運輸 荷物 追跡",
    "蓋然 意味",
    "Phoenix weather tomorrow",
    "number 19 bus timetable",
    "track Evri parcel",
    "define obsequious",
    "南京明天天气",
    "광주 내일 날씨",
    "погода в Самаре на завтра",
]
SHOP = "https://shop.example/products/{}"


def search(words):
    return event(url=f"https://www.google.com/search?q={quote(words)}")


def intent_of(page, using=None):
    """The intent of a day's only interest, or else why ad delivery gets nothing."""
    (day,) = results([page], using)
    (cluster,) = day.profile.clusters
    withheld = "sensitive" if cluster.sensitive else "chore"
    return next((each.intent for each in day.recommendation.interests), withheld)


def test_no_text_of_these_tests_is_an_example():
    assert {*SHOPPING, *READING, *CHORES}.isdisjoint(each.text for each in labelled_examples())


@pytest.mark.parametrize(
    ("searches", "intent"), [(SHOPPING, "shopping"), (READING, "reading"), (CHORES, "chore")]
)
def test_the_words_of_a_search_tell_its_purpose(searches, intent):
    intents = [intent_of(search(words)) for words in searches]
    assert intents.count(intent) >= 0.8 * len(searches)
    assert intent == "chore" or "chore" not in intents


@pytest.mark.parametrize("model", ["", "none"])
def test_the_kind_of_page_tells_shopping(model):
    using, title = pipeline(f"meaning.model={model}"), "野鳥図鑑 改訂版"
    assert intent_of(event(title=title, url=SHOP.format(1)), using) == "shopping"
    assert intent_of(event(title=title), using) == "reading"


def test_a_shops_page_is_no_chore():
    assert intent_of(event(title=CHORES[2])) == "chore"
    assert intent_of(event(title=CHORES[2], url=SHOP.format(1))) != "chore"


def test_a_chore_stays_in_the_profile_and_changes_nothing_for_ad_delivery():
    chore = search(CHORES[0]) | {"timestamp": "2026-04-01T20:00:00+09:00"}
    (without,), (day,) = results(day_of(*ICE)), results([*day_of(*ICE), chore])
    assert len(day.profile.clusters) == len(without.profile.clusters) + 1
    assert day.profile.clusters[-1].keywords
    assert (day.interests.revision, day.interests.newest) == (len(ICE), without.interests.newest)
    assert [each.weight for each in day.recommendation.interests] == [1]


@pytest.mark.parametrize(
    ("searches", "chore"),
    [
        (["金沢 観光 兼六園", "金沢 観光 茶屋街", "金沢 兼六園 茶屋街"], "金沢 天気 週間"),
        (["吹田市 パン屋 人気", "吹田市 パン屋 カフェ"], "吹田市 ごみ 収集日"),
        (["Sedona hiking trails", "Sedona red rock hiking"], "Sedona weather tomorrow"),
    ],
)
def test_a_chore_that_joins_other_pages_changes_nothing_for_ad_delivery(searches, chore):
    events = [
        search(words) | {"event_id": str(n), "timestamp": f"2026-04-01T20:0{n}:00+09:00"}
        for n, words in enumerate([*searches, chore])
    ]
    (without,), (day,) = results(events[:-1]), results(events)
    (cluster,) = day.profile.clusters
    assert [page.event_id for page in cluster.pages] == [each["event_id"] for each in events]
    assert day.interests == without.interests


@pytest.mark.parametrize(("shop_days", "intent"), [({2, 3}, "shopping"), ({1}, "reading")])
def test_a_merged_interest_has_the_intent_of_its_pages(shop_days, intent):
    events = [
        each | ({"url": SHOP.format(each["event_id"])} if day in shop_days else {})
        for day in (1, 2, 3)
        for each in day_of(*ICE, day=f"2026-04-0{day}")
    ]
    at = datetime.fromisoformat("2026-04-03T23:00:00+09:00")
    (interest,) = current_of(events, pipeline("meaning.model=none"), at).interests
    assert (interest.days, interest.intent) == (3, intent)


def test_what_was_stored_without_an_intent_is_reading():
    stored = {"label": "tents", "weight": 1, "keywords": []}
    day = {"user_id": "u", "day": "2026-04-01", "revision": 1, "pages": 1, "newest": None}
    (interest,) = DayInterests.model_validate(day | {"interests": [stored]}).interests
    assert interest.intent == PublicInterest.model_validate(stored).intent == "reading"
