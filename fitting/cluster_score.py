"""Fits the score of clusters, on days that are made up of labelled interests."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from random import Random
from typing import NamedTuple

import numpy as np

from clustering.logistic import Logistic
from clustering.privacy.scores import Features
from clustering.privacy.sensitive import PageVerdict
from fitting.page_scores import logistic_score, with_threshold
from streams.records.page import Page
from streams.stages.clustering import cluster_pages
from streams.stages.day import DayClusterer
from streams.stages.judging import judged_pages, row_verdicts

_DAYS = 500
_INTERESTS_A_DAY = 6
_MOST_PAGES = 5
_SHARE_SENSITIVE = 0.3
# Of the ordinary clusters that have a page which passes by itself, the share that is withheld.
_MOST_ORDINARY = 0.015


class Interest(NamedTuple):
    is_sensitive: bool
    pages: list[tuple[Page, PageVerdict]]


class _Visit(NamedTuple):
    page: Page
    verdict: PageVerdict
    is_sensitive: bool


def fit_cluster_score(clusterer: DayClusterer, sources: Sequence[Sequence[Interest]]) -> Logistic:
    """Fit it on days from one half of each source's interests, and print figures for the other."""
    halves = [
        [row for source in sources for row in _clusters(clusterer, source[half::2])]
        for half in (0, 1)
    ]
    score = _fit(halves[0])
    for name, answer in (("sensitive", True), ("ordinary", False)):
        rows = [features for features, is_sensitive in halves[1] if is_sensitive == answer]
        share = np.mean([row is not None and score.log_odds(row) > 0 for row in rows])
        print(f"  {share:.3f} of the {name} clusters that have a passing page are withheld")
    return _fit(halves[0] + halves[1])


def _fit(clusters: Sequence[tuple[Features | None, bool]]) -> Logistic:
    rows = [features for features, _ in clusters if features]
    answers = [is_sensitive for features, is_sensitive in clusters if features]
    score = logistic_score(rows, answers, np.ones(len(rows)))
    ordinary = [score.log_odds(row) if row else -np.inf for row, answer in clusters if not answer]
    return with_threshold(score, float(np.quantile(ordinary, 1 - _MOST_ORDINARY, method="higher")))


def _clusters(
    clusterer: DayClusterer, interests: Sequence[Interest]
) -> Iterator[tuple[Features | None, bool]]:
    """Yield the features of each cluster that has a passing page, and whether it is sensitive."""
    random = Random(0)
    for number in range(_DAYS // 2):
        visits = _day(interests, random, is_shuffled=number % 2 == 0)
        clustering = cluster_pages(clusterer, [visit.page for visit in visits])
        of_rows = row_verdicts(clustering, [visit.verdict for visit in visits])
        judged = judged_pages(clustering, of_rows)
        truths = dict(zip(clustering.distinct.row_of, visits, strict=True))
        for cluster in clustering.clusters:
            if passing := [truths[row].is_sensitive for row in cluster if not of_rows[row].reason]:
                yield judged.features(cluster), sum(passing) * 2 >= len(passing)


def _day(interests: Sequence[Interest], random: Random, *, is_shuffled: bool) -> list[_Visit]:
    """An interest's pages are read minutes apart, unless the whole day is shuffled."""
    minute, minutes, read = 0, [], []
    for _ in range(_INTERESTS_A_DAY):
        is_sensitive = random.random() < _SHARE_SENSITIVE
        pages = random.choice([e for e in interests if e.is_sensitive == is_sensitive]).pages
        minute += random.choice([0, 60, 120])
        for page, verdict in random.sample(pages, min(len(pages), random.randint(1, _MOST_PAGES))):
            minutes.append(minute := minute + random.randint(1, 6))
            read.append(_Visit(page, verdict, is_sensitive))
    if is_shuffled:
        random.shuffle(read)
    return [
        visit._replace(page=_visited(visit.page, minute))
        for visit, minute in zip(read, minutes, strict=True)
    ]


def _visited(page: Page, minute: int) -> Page:
    time = page.timestamp + timedelta(minutes=minute)
    return page.model_copy(update={"timestamp": time, "url": f"https://site{minute}.example/"})
