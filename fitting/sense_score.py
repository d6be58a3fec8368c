"""Fits what tells a hint's everyday sense: the probe of masked titles, and the score above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from clustering.arrays import Flags, Floats
from clustering.logistic import Logistic
from clustering.meaning.encoder import States, scaled
from clustering.meaning.subjects import INPUT_LENGTH
from clustering.privacy.evidence import Evidence
from clustering.privacy.other_senses import ContextProbe, everyday_titles, lone_hint, sense_features
from clustering.privacy.scores import Features
from fitting.page_scores import logistic_score, with_threshold
from streams.records.page import Page
from streams.stages.masking import masked
from streams.stages.page_reader import PageReader

_PROBE_INVERSE_PENALTY = 3
# Clusters of these sizes are drawn from the first few titles that an interest has with a hint.
_CLUSTER_SIZES = (2, 3)
_TITLES_A_HINT = 4
# Of the withheld sensitive titles in such clusters, the share that may score as everyday ones.
_MOST_SENSITIVE = 0.04


class Title(NamedTuple):
    """A labelled page that is only a title."""

    page: Page
    evidence: Evidence
    is_ordinary: bool
    interest: str
    fold: int
    weight: float
    """What it counts for when the probe is fitted."""
    score: float
    """Its page's score, by a network that has not seen it."""


class _Read(NamedTuple):
    title: Title
    context: float


def masked_titles(reader: PageReader, titles: Sequence[Title]) -> list[tuple[Title, str]]:
    """Mask each title's one listed word. An ordinary title without any loses one of its words."""
    random, texts = Random(0), []
    for title in titles:
        words = sorted({mention.entry for mention in title.evidence.mentions})
        terms = [term for term in title.page.reading.terms() if " " not in term.key]
        if title.is_ordinary and terms and not words:
            (term,) = random.choices(terms, [1 + term.rarity**2 for term in terms])
            words = [term.spelling]
        if len(words) == 1:
            texts.append((title, masked(reader, title.page, title.evidence.gist, words[0])))
    return [(title, text) for title, text in texts if text != title.evidence.gist]


def fit_senses(titles: Sequence[Title], states: States) -> tuple[ContextProbe, Logistic]:
    """Fit both on the states of masked titles, and print figures from folds that they left out."""
    folds = np.array([title.fold for title in titles])
    is_sensitive = np.array([not title.is_ordinary for title in titles])
    weights = np.array([title.weight for title in titles])
    contexts = np.zeros(len(titles))
    for fold in np.unique(folds):
        seen = folds != fold
        probe = _fit_probe(states[seen], is_sensitive[seen], weights[seen])
        contexts[~seen] = probe.odds(states[~seen])
    clusters = list(_clusters([*map(_Read, titles, contexts.tolist())]))

    scores = {
        f: _fit_score([c for c in clusters if c[0].title.fold != f]) for f in np.unique(folds)
    }
    cleared: defaultdict[bool, list[bool]] = defaultdict(list)
    for cluster in clusters:
        verdicts = everyday_titles(scores[cluster[0].title.fold], _features(cluster))
        for read, is_everyday in zip(cluster, verdicts, strict=True):
            if read.title.score > 0:
                cleared[read.title.is_ordinary].append(is_everyday)
    for name, own in (("ordinary", cleared[True]), ("sensitive", cleared[False])):
        print(f"  {sum(own)} of {len(own)} withheld {name} titles are cleared by their clusters")
    return _fit_probe(states, is_sensitive, weights), _fit_score(clusters)


def _fit_probe(states: States, is_sensitive: Flags, weights: Floats) -> ContextProbe:
    centre = np.rint(states.mean(axis=0))
    fit = LogisticRegression(C=_PROBE_INVERSE_PENALTY, class_weight="balanced")
    fit.fit(scaled(states - centre, INPUT_LENGTH) / INPUT_LENGTH, is_sensitive, weights)
    slopes = fit.coef_[0] / INPUT_LENGTH
    unit = np.abs(slopes).max() / np.iinfo(np.int16).max
    return ContextProbe(centre, np.rint(slopes / unit), np.rint(fit.intercept_ / unit), unit)


def _fit_score(clusters: Sequence[Sequence[_Read]]) -> Logistic:
    titles = [read for cluster in clusters for read in cluster]
    rows = [features for cluster in clusters for features in _features(cluster)]
    score = logistic_score(rows, [read.title.is_ordinary for read in titles], np.ones(len(rows)))
    at_stake = [
        score.log_odds(row)
        for row, read in zip(rows, titles, strict=True)
        if read.title.score > 0 and not read.title.is_ordinary
    ]
    return with_threshold(score, float(np.quantile(at_stake, 1 - _MOST_SENSITIVE, method="higher")))


def _features(cluster: Sequence[_Read]) -> list[Features]:
    return sense_features(
        [read.title.score for read in cluster], [read.context for read in cluster]
    )


def _clusters(titles: Sequence[_Read]) -> Iterator[tuple[_Read, ...]]:
    """Yield titles of one interest that share a hint, and everyday ones with a sensitive one."""
    by_hint: defaultdict[tuple[str, str], list[_Read]] = defaultdict(list)
    for read in titles:
        if read.title.interest and (hint := lone_hint(read.title.evidence)):
            by_hint[read.title.interest, hint].append(read)
    for sharing in by_hint.values():
        everyday = [read for read in sharing if read.title.is_ordinary][:_TITLES_A_HINT]
        sensitive = [read for read in sharing if not read.title.is_ordinary][:_TITLES_A_HINT]
        for size in _CLUSTER_SIZES:
            yield from combinations(everyday, size)
            yield from combinations(sensitive, size)
        if everyday:
            yield from ((*everyday, read) for read in sensitive)
