"""A written database keeps its current records up to date, so that a look-up only reads."""

import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from storage.window.pages import DayKey
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.results import refreshing
from streams.results.database import ResultsDatabase
from streams.results.lookup import look_up
from tests.support import ICE, SHOES, day_of, default_pipeline, pipeline, results, yesterday

ICE_CREAM = Item(id="ice", title="アイスクリーム")


@pytest.fixture
def database(tmp_path):
    with closing(ResultsDatabase.open(tmp_path / "results.db")) as database:
        yield database


def store(database, events, *made_by):
    for result in results(events, *made_by):
        for record in result:
            database.put(record)


async def refresh(database, meanwhile=lambda: None, **options):
    async def run_job(job, *arguments, catalog, rules):
        meanwhile()
        return job(default_pipeline().with_inputs(catalog, rules), *arguments)

    await refreshing.refresh(database, run_job, None, **options)


def listed(database, part, field):
    return [each[field] for each in look_up(database, "u1", 10)[part]]


async def test_a_record_is_renewed_when_an_item_starts(database, monkeypatch):
    start = datetime.now(UTC) + timedelta(hours=1)
    database.put_catalog(Catalog([ICE_CREAM.model_copy(update={"start": start})]))
    store(database, day_of(*ICE, day=yesterday()))
    await refresh(database)
    assert database.current_record("u1").items == []
    assert database.current.due_users(start.timestamp() - 1, 9) == []
    monkeypatch.setattr(refreshing, "datetime", type("Clock", (), {"now": lambda _: start}))
    await refresh(database, until=start.timestamp())
    assert [item.id for item in database.current_record("u1").items] == ["ice"]


async def test_days_expire_as_they_were_stored_whatever_the_settings_now(database):
    store(database, day_of(*ICE, day=yesterday(20)), pipeline("recommendations.ttl_days=25"))
    await refresh(database)
    assert listed(database, "interests", "label") == ["アイスクリーム"]


async def test_a_deleted_day_leaves_the_record_and_an_older_one_changes_nothing(database):
    for texts, age in ((ICE, 1), (SHOES, 2), (SHOES, 20)):
        store(database, day_of(*texts, day=yesterday(age)))
    await refresh(database)
    database.delete([DayKey("u1", yesterday(20))])
    assert len(listed(database, "interests", "label")) == 2
    database.delete([DayKey("u1", yesterday(2))])
    assert listed(database, "interests", "label") == []
    await refresh(database)
    assert listed(database, "interests", "label") == ["アイスクリーム"]


async def test_a_floor_that_changes_during_the_job_is_the_one_that_holds(database):
    database.put_catalog(Catalog([ICE_CREAM]))
    store(database, day_of(*ICE, day=yesterday()))
    for first, last, expected in ((0, 1, []), (0.99, 0, ["ice"])):
        database.put_floor(first)
        await refresh(database, meanwhile=partial(database.put_floor, last))
        (day,) = database.recommendations("u1", yesterday(), yesterday())
        assert [item.id for item in day.items] == listed(database, "items", "id") == expected
    database.put_floor(last)
    assert database.current.due_users(time.time(), 9) == []


async def test_a_user_who_is_erased_during_the_job_does_not_come_back(database):
    store(database, day_of(*ICE, day=yesterday()))
    await refresh(database, meanwhile=lambda: database.forget("u1"))
    assert database.current_record("u1") is None
    assert database.current.due_users(time.time() + 1e9, 9) == []


async def test_a_day_of_release_0_1_keeps_its_items_under_any_catalog(database):
    with_ice = replace(default_pipeline(), catalog=Catalog([ICE_CREAM]))
    ((_, recommendation, _),) = results(day_of(*ICE, day=yesterday()), with_ice)
    database.put(recommendation.model_copy(update={"unmatched": None}))
    for catalog in (Catalog(None), Catalog([Item(id="violin", title="Violin")])):
        database.put_catalog(catalog)
        await refresh(database)
        assert listed(database, "items", "id") == ["ice"]
