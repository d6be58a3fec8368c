import pytest

from tests.support import ICE, SHOES, VOLCANO, day_of, event, pipeline, results


@pytest.fixture
def recommend(tmp_path):
    def recommend(catalog, *texts, floor=None):
        (path := tmp_path / "items.csv").write_text(catalog)
        given = [] if floor is None else [f"matching.min_strength={floor}"]
        return results(day_of(*texts), pipeline(f"catalog={path}", *given))[0].recommendation

    return recommend


def test_items_follow_the_interests_and_stand_once(recommend):
    catalog = """id,title,keywords
        shoe,Shop,running shoes
        both,Shop,アイスクリーム;running shoes
        none,Shop,umbrella"""
    found = recommend(catalog, *ICE, *SHOES)
    assert [(item.id, item.interest, item.matched) for item in found.items] == [
        ("both", "アイスクリーム", ["アイスクリーム"]),
        ("shoe", "running shoes", ["running shoes"]),
    ]
    assert found.expires_at.isoformat() == "2026-04-09T00:00:00+09:00"
    assert b"a.example" not in found.encode()


def test_without_a_catalog_there_are_interests_and_no_items():
    found = results(day_of(*SHOES, VOLCANO))[0].recommendation
    assert (found.items, found.catalog_version) == ([], None)
    assert [interest.weight for interest in found.interests] == [0.6667, 0.16665]


def test_only_items_that_are_live_before_expiry_are_offered_and_bids_break_ties(recommend):
    catalog = """id,title,start,end,active,bid
        over,running shoes,,2026-04-01
        last-day,running shoes,,2026-04-02,,1
        soon,running shoes,2026-04-08,9999-12-31,,2
        too-late,running shoes,2026-04-09
        paused,running shoes,,,FALSE"""
    assert [item.id for item in recommend(catalog, *SHOES).items] == ["soon", "last-day"]


def test_one_interest_cannot_fill_the_list(recommend):
    catalog = "id,title\nshoe,running shoes\n" + "".join(
        f"i{n},アイスクリーム\n" for n in range(30)
    )
    assert [item.interest for item in recommend(catalog, *ICE, *SHOES).items] == [
        *["アイスクリーム"] * 5,
        "running shoes",
    ]


HOT_SPRINGS = [
    "箱根の温泉旅館に泊まった。露天風呂から富士山が見える。",
    "箱根の温泉は旅館ごとに泉質が違う。露天風呂のある客室に一泊した。",
]


def reasons(found):
    return {item.id: (item.by, bool(item.matched)) for item in found.items}


def test_meaning_finds_items_without_a_shared_word_and_in_other_languages(recommend):
    catalog = """id,title,match,negative_keywords
        ja,全国のホテルと宿を予約
        en,Hot spring resorts and spa hotels in Japan
        zh,日本温泉酒店预订
        ko,일본 온천 호텔 예약
        exact,全国のホテルと宿を予約,WORDS
        vetoed,全国のホテルと宿を予約,,箱根
        other,Motorcycle insurance"""
    found = reasons(recommend(catalog, *HOT_SPRINGS, floor=0.1))
    assert found.keys() == {"ja", "en", "zh", "ko"}
    assert found["ja"] == found["en"] == (["meaning"], False)


@pytest.mark.parametrize(
    ("page", "staple"),
    [
        ("タイヤの選び方と値段。ミシュランとブリヂストンのタイヤを比べた。", "car"),
        ("How to change the engine oil and the oil filter of your car.", "car"),
        ("Which dog food suits a puppy, and how much dog food to give.", "pet"),
        ("ロードバイクのチェーンとホイールの手入れ。ロードバイクの整備。", "bicycle"),
    ],
)
def test_what_all_such_people_need_matches_and_its_neighbours_do_not(recommend, page, staple):
    catalog = """id,title
        car,自動車保険の見積もり
        bicycle,自転車保険に加入
        pet,ペット保険の資料請求
        life,生命保険の見直し"""
    assert [item.id for item in recommend(catalog, page).items] == [staple]


def test_a_staple_matches_although_its_title_names_a_price(recommend):
    page = "Winter tires compared: which tires grip best on snow, and what a set costs."
    assert recommend("id,title\ncar,Car insurance from $30 a month", page).items


@pytest.mark.parametrize(
    ("title", "is_passing"),
    [("How golf began: the first golf courses", True), ("Best golf drivers: prices", False)],
)
def test_a_page_that_was_only_read_matches_less_beside_a_larger_interest(
    tmp_path, title, is_passing
):
    (path := tmp_path / "items.csv").write_text(
        "id,title,categories\nfit,Golf tees\nasked,Acme,Golf"
    )
    own = pipeline(f"catalog={path}", "matching.min_strength=0.01")

    def strengths(*others):
        found = results([event(title, title=title), *day_of(*others)], own)[0].recommendation
        return {item.id: item.strength for item in found.items if "golf" in item.interest.lower()}

    alone, beside = strengths(), strengths(*ICE)
    assert alone.keys() == {"fit", "asked"}
    assert strengths(VOLCANO) == alone
    assert all(beside[id] < alone[id] for id in alone) if is_passing else beside == alone


def test_an_items_category_targets_all_below_it(recommend):
    catalog = """id,title,categories,match
        travel,Acme,Travel
        exact,Acme,Travel,words
        pets,Acme,Pets"""
    assert reasons(recommend(catalog, *HOT_SPRINGS)) == {"travel": (["category"], False)}


@pytest.mark.parametrize(
    ("keyword", "page", "is_offered"),
    [
        ("キャンプ", "ソロキャンプの始め方。ソロキャンプは静かだ。", True),
        ("京都", "東京都の水道料金。東京都では口座振替が使える。", False),
        ("比較", "掃除機の比較。吸引力を比較し、重さも比較した。", False),
    ],
)
def test_a_narrower_word_matches_but_not_letters_or_a_generic_word(
    recommend, keyword, page, is_offered
):
    assert bool(recommend(f"id,title,keywords\nc1,{keyword},{keyword}", page).items) == is_offered


@pytest.mark.parametrize(
    ("page", "is_offered"),
    [
        ("A skier was killed in an avalanche at the ski resort, and two others died later.", False),
        ("スキー場で雪崩があり、スキー客2人が死亡した。", False),
        ("A skier loves the fresh snow at the ski resort, and two new lifts opened.", True),
    ],
)
def test_news_of_deaths_brings_no_items_and_no_categories(recommend, page, is_offered):
    found = recommend("id,title,keywords\nc1,Ski holidays,ski resort;スキー場", page)
    assert bool(found.items) == is_offered
    assert any(interest.categories for interest in found.interests) == is_offered


def test_an_item_scores_the_same_in_any_small_catalog(recommend):
    alone = "id,title\nc1,箱根の温泉旅館を予約\n"
    crowded = alone + "".join(f"x{n},Garden hose {n}\n" for n in range(50))
    assert recommend(alone, *HOT_SPRINGS).items == recommend(crowded, *HOT_SPRINGS).items != []


def test_an_item_is_weaker_in_a_large_catalog(recommend):
    alone = "id,title\nc1,箱根の温泉旅館を予約\n"
    crowded = alone + "".join(f"x{n},Garden hose\n" for n in range(2999))
    (first,), (second,) = (
        recommend(each, *HOT_SPRINGS, floor=0.2).items for each in (alone, crowded)
    )
    odds = [item.strength / (1 - item.strength) for item in (first, second)]
    assert odds[1] / odds[0] == pytest.approx(0.5, abs=0.01)


def test_an_items_own_floor_and_negative_categories_hold(recommend):
    catalog = """id,title,min_strength,negative_categories
        plain,箱根の温泉旅館を予約
        strict,箱根の温泉旅館を予約,1
        lenient,Garden hose,0
        no-travel,箱根の温泉旅館を予約,,Travel
        no-pets,箱根の温泉旅館を予約,,Pets"""
    assert reasons(recommend(catalog, *HOT_SPRINGS)).keys() == {"plain", "lenient", "no-pets"}


def test_a_sensitive_page_in_a_harmless_cluster_shapes_no_item(recommend):
    sick = "Running shoes with diabetes: insulin, blood glucose and diabetic neuropathy."
    found = recommend("id,title\nc1,血糖値の測定器", *SHOES, SHOES[0] + " Lace them.", sick)
    assert found.interests
    assert not found.items


@pytest.mark.parametrize(
    ("ad", "page"),
    [
        ("アウトドア用品の専門店", "ソロキャンプの焚き火台とタープの張り方。"),
        ("Cheap flights to Europe", "Three days in Paris: the Louvre and a Seine cruise."),
    ],
)
def test_an_ad_that_names_a_field_suits_pages_on_its_details(recommend, ad, page):
    catalog = f"id,title\nc1,{ad}"
    assert reasons(recommend(catalog, page, floor=0.25)) == {"c1": (["meaning"], False)}
    assert recommend(catalog, *ICE, floor=0.1).items == []


def test_an_interest_is_unmatched_only_if_no_live_item_suits_it(tmp_path, monkeypatch):
    (path := tmp_path / "items.csv").write_text(
        "id,title,keywords,active\nboth,Sale,アイスクリーム;running shoes,\nlava,Basalt lava,,no"
    )
    events, using = day_of(*ICE, *SHOES, VOLCANO), pipeline(f"catalog={path}")
    for limit in (20, 1):  # The item goes to the first interest; then there is no place either.
        monkeypatch.setattr("streams.stages.recommend.MAX_ITEMS", limit)
        found = results(events, using)[0].recommendation
        assert [item.id for item in found.items] == ["both"]
        assert found.unmatched == [found.interests[2].label]
