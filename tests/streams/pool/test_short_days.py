"""Judging short days together changes what they cost, and nothing else."""

import os

from storage.window.pages import DayKey
from streams.pool import short_days
from streams.pool.day_jobs import results_of
from streams.pool.pool import Pool
from streams.pool.short_days import judged_ahead
from streams.stages import recent
from streams.stages.day import Day
from tests.support import ICE, SHOES, VOLCANO, day_of, default_pipeline, visits

TEXTS = (*ICE, *SHOES, VOLCANO, "Coping with my diabetes: insulin doses and blood sugar.")


def short_ones():
    pages = [visit.page.encode() for visit in visits(day_of(*TEXTS))]
    return [Day(DayKey(f"u{n}", "2026-04-01"), [page], 0) for n, page in enumerate(pages)]


def test_days_that_were_judged_together_have_the_results_that_they_have_alone():
    days, pipeline = short_ones(), default_pipeline()
    recent.DAYS.clear()
    alone = [results_of(pipeline, day) for day in days]
    assert {result.profile.clusters[0].sensitive for result in alone} == {False, True}
    with Pool(pipeline) as pool:
        assert [pool.submit(results_of, day).result() for day in judged_ahead(pool, days)] == alone


def die(*_):
    os._exit(1)


def test_all_days_come_in_order_although_their_common_job_dies(monkeypatch):
    monkeypatch.setattr(short_days, "judge_together", die)
    monkeypatch.setattr(short_days, "_BATCH_PAGES", 2)
    days = short_ones()
    with Pool(default_pipeline()) as pool:
        assert list(judged_ahead(pool, days)) == days
