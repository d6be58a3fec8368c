import pytest

from tests.support import ICE, SHOES, VOLCANO, day_of, pipeline, results


@pytest.fixture
def recommend(tmp_path):
    def recommend(catalog, *texts):
        (path := tmp_path / "items.csv").write_text(catalog)
        return results(day_of(*texts), pipeline(f"catalog={path}"))[0].recommendation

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
