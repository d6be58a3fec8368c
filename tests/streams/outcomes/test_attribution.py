"""What an outcome's match is taken to have been, with the real model."""

import asyncio
from datetime import date, datetime

import pytest

from storage.window.pages import DayKey
from streams.records.segment import Segment
from streams.results.outcomes.report import Question, make_report
from streams.results.outcomes.updating import settle_basis, update_matches
from streams.stages.attribution import day_matches
from streams.stages.current import current_record
from streams.stages.rank import rank
from tests.outcomes import TOKYO, file_of, outcome, rows, store
from tests.support import ICE, SHOES, day_of, pipeline, results

DAY = date(2026, 4, 2)
ITEMS = "id,title\nshoes,Trail running shoes\nice,バニラのアイスクリーム\nloan,Car loans\n"


@pytest.fixture(scope="module")
def using(tmp_path_factory):
    (catalog := tmp_path_factory.mktemp("catalog") / "items.csv").write_text(ITEMS)
    return pipeline(f"catalog={catalog}", "web.min_users=1")


@pytest.fixture(scope="module")
def days(using):
    """Shoes on the day before, and on the day itself ice cream at 12:00, 12:01 and 12:02."""
    return results([*day_of(*SHOES), *day_of(*ICE, day=str(DAY))], using)


def reported(database, using, **question):
    async def run_job(job, *arguments, catalog, rules):
        return job(using.with_inputs(catalog, rules), *arguments)

    asyncio.run(update_matches(database, settle_basis(database, using), run_job))
    return make_report(database, using.settings, Question(**question)).model_dump(mode="json")


@pytest.fixture
def database(tmp_path, using, days):
    with file_of(tmp_path / "a.db") as database:
        database.put_catalog(using.catalog)
        for day in days:
            database.put_day(day)
        yield database


def test_a_strength_is_that_of_a_ranking_as_the_day_began(using, days):
    midnight, ids = datetime(2026, 4, 2, tzinfo=TOKYO), ["shoes", "ice", "loan"]
    taste = current_record(using, [days[0].interests], midnight).taste
    ranking = rank(using.catalog, using.matcher, taste, ids, midnight)["items"]
    matches = day_matches(using, [day.interests for day in days], days[1].profile, DAY, ids)
    at = midnight.timestamp()
    assert {id: matches.match_at(id, at).strength for id in ids} == {
        each["id"]: each["strength"] for each in ranking
    }
    assert ranking[0]["interest"] == matches.match_at("shoes", at).interest


def test_the_page_that_a_click_led_to_does_not_explain_it(database, using):
    before = [outcome(kind, item="ice", at=f"{DAY}T11:59:58") for kind in ("impression", "click")]
    store(database, [*before, outcome("conversion", item="ice", at=f"{DAY}T15:00:00")])
    assert list(rows(reported(database, using), "strength")) == ["0.0-0.2"]

    store(database, [outcome(item="ice", at=f"{DAY}T16:00:00")])
    store(database, [outcome(item="ice", at="2026-04-03T08:00:00")])
    by_strength = rows(reported(database, using), "strength")
    assert (by_strength.pop("0.0-0.2"), by_strength.pop("same_day")) == ((1, 1), (1, 0))
    assert list(by_strength.values()) == [(1, 0)]


def test_a_segment_counts_from_the_page_that_led_into_it_until_that_expires(database, using):
    fans = Segment(name="Fans", keyword=["アイスクリーム"], min_pages=2).model_dump_json()
    times = [f"{DAY}T12:00:30", f"{DAY}T12:01:30", "2026-04-09T23:00:00", "2026-04-10T01:00:00"]
    store(database, [outcome(item=str(n), at=at) for n, at in enumerate(times)])
    assert not reported(database, using)["by_segment"]
    database.change_rules("segment", {"fans": fans})
    assert set(rows(reported(database, using, segment="fans"), "item")) == {"1", "2"}


def test_a_job_whose_inputs_changed_meanwhile_leaves_its_user_due(database, using):
    def new_segments():
        database.change_rules("segment", {"all": Segment(name="All").model_dump_json()})
        settle_basis(database, using)

    for change in (new_segments, lambda: database.delete([DayKey("u1", "2026-04-01")])):

        async def run_job(job, *arguments, catalog, rules, change=change):
            change()
            return job(using, *arguments)

        store(database, [outcome(item="shoes")])
        asyncio.run(update_matches(database, settle_basis(database, using), run_job))
        assert database.outcomes.store.unmatched() == ["u1"]


def test_matches_follow_the_days_and_the_catalog(database, using, days, tmp_path):
    def labels():
        return set(rows(reported(database, using, item="shoes"), "interest"))

    store(database, [outcome(item="shoes", at=f"{DAY}T09:00:00")])
    assert labels() == {label := days[0].interests.interests[0].label}
    database.delete([DayKey("u1", "2026-04-01")])
    database.vacuum()
    assert label.encode() not in (tmp_path / "a.db").read_bytes().replace(
        b"Trail running shoes", b""
    )
    assert labels() == {""}
    database.put_day(days[0])
    assert labels() == {label}

    (catalog := tmp_path / "items.csv").write_text("id,title,end\nshoes,Running shoes,2026-04-03\n")
    database.put_catalog(pipeline(f"catalog={catalog}").catalog)
    assert labels() == {label}
    catalog.write_text("id,title\nshoes,Car loans\n")
    database.put_catalog(pipeline(f"catalog={catalog}").catalog)
    assert labels() == {""}
