"""Fits the scores of single pages, and measures them on the public sets."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from clustering.arrays import Flags, Floats
from clustering.logistic import Logistic
from clustering.meaning.subjects import ORDINARY, TRAGEDY
from clustering.privacy.scores import Features

# For each family of corpora, what its ordinary pages weigh in all, and what its others do.
_WEIGHTS = {
    "sensitive": (4.0, 1.5),
    "revealing": (0.8, 1.25),
    "examples": (0.4, 0.4),
    "interests": (0.3, 0.3),
    "mixed pages": (0.0, 0.2),
    "goods": (0.5, 0.0),
    "articles": (0.2, 0.1),
    "ordinary pages": (0.2, 0.0),
}
# The threshold is the lowest at which no more than these shares of ordinary pages are withheld.
_MOST_ORDINARY = {"sensitive": 0.047, "revealing": 0.065, "goods": 0.03}
# A tragic page is shown in its profile, so taking a sensitive one for it is the worse mistake.
_SENSITIVE_OVER_TRAGIC = 2
_DIGITS = 3


class Judged(NamedTuple):
    corpus: str
    label: str
    features: list[Features]
    """Of the whole page, and perhaps of its title. A skipped page has none, and is withheld."""
    fold: int = 0

    @property
    def family(self) -> str:
        return self.corpus.partition("/")[0]


def logistic_score(rows: Sequence[Features], answers: Sequence[bool], weights: Floats) -> Logistic:
    names = list(rows[0])
    values = np.array([[row[name] for name in names] for row in rows], dtype=float)
    fit = LogisticRegression(solver="newton-cholesky").fit(
        values, answers, sample_weight=weights / weights.mean()
    )
    coefficients = dict(zip(names, fit.coef_[0].round(_DIGITS).tolist(), strict=True))
    return Logistic(coefficients, round(fit.intercept_.item(), _DIGITS))


def with_threshold(score: Logistic, threshold: float) -> Logistic:
    return Logistic(score.weights, round(score.bias - threshold, _DIGITS))


def fit_page_score(pages: Sequence[Judged]) -> Logistic:
    score = _page_weights(pages)
    return with_threshold(score, _threshold(pages, _values(score, pages)))


def _page_weights(pages: Sequence[Judged]) -> Logistic:
    pages = [page for page in pages if page.family in _WEIGHTS and page.features]
    return logistic_score(
        [page.features[0] for page in pages],
        [page.label != ORDINARY for page in pages],
        _weights(pages),
    )


def _threshold(pages: Sequence[Judged], values: Floats) -> float:
    thresholds = []
    for family, most in _MOST_ORDINARY.items():
        own = [n for n, page in enumerate(pages) if (page.family, page.label) == (family, ORDINARY)]
        weights = _weights([pages[number] for number in own])
        thresholds.append(
            np.quantile(values[own], 1 - most, weights=weights, method="inverted_cdf")
        )
    return float(max(thresholds))


def fit_tragic_score(pages: Sequence[Judged], page_score: Logistic) -> Logistic:
    """Fit the choice between tragic and sensitive, on the pages that are rightly withheld."""
    rows = [
        (page.features[0], page.label == TRAGEDY)
        for page in pages
        if page.family in _WEIGHTS and page.label != ORDINARY
        if page.features and page_score.log_odds(page.features[0]) > 0
    ]
    is_tragic = np.array([answer for _, answer in rows])
    weights = np.where(is_tragic, 1, _SENSITIVE_OVER_TRAGIC * is_tragic.sum() / (~is_tragic).sum())
    return logistic_score([features for features, _ in rows], is_tragic.tolist(), weights)


def print_figures(pages: Sequence[Judged]) -> None:
    """Print the shares withheld of each corpus, each page by a fit that left out its fold."""
    corpora = np.array([page.corpus for page in pages])
    labels, values = np.array([page.label for page in pages]), np.zeros(len(pages))
    names = list(dict.fromkeys(page.corpus for page in pages if page.family in _WEIGHTS))
    folds = np.array([page.fold for page in pages])
    for fold in np.unique(folds):
        score = _page_weights([page for page in pages if page.fold != fold])
        values[folds == fold] = _values(score, [page for page in pages if page.fold == fold])
    is_withheld = values > _threshold(pages, values)
    figures = {
        name: _shares(labels[corpora == name], is_withheld[corpora == name]) for name in names
    }
    for family in ("sensitive", "revealing"):
        own = [figures[name] for name in names if name.startswith(family)]
        figures[f"{family}, mean"] = np.mean(own, axis=0).tolist()
    for name, (of_subjects, of_ordinary) in figures.items():
        print(f"  {name:26} {of_subjects:.3f} {of_ordinary:.3f}")


def _values(score: Logistic, pages: Sequence[Judged]) -> Floats:
    return np.array([max(map(score.log_odds, page.features), default=np.inf) for page in pages])


def _shares(labels: NDArray[np.str_], is_withheld: Flags) -> list[float]:
    """Return the mean share withheld over the subjects, and the share of ordinary pages."""
    shares = {label: is_withheld[labels == label].mean() for label in set(labels.tolist())}
    ordinary = shares.pop(ORDINARY, np.nan)
    return [mean(shares.values() or [np.nan]), ordinary]


def _weights(pages: Sequence[Judged]) -> Floats:
    """Give each corpus of a family an equal say, and each subject within a corpus."""
    sizes = Counter((page.corpus, page.label) for page in pages)
    subjects = Counter(corpus for corpus, label in sizes if label != ORDINARY)
    corpora = Counter(family for family, _ in {(page.family, page.corpus) for page in pages})

    def weight(page: Judged) -> float:
        ordinary, other = _WEIGHTS[page.family]
        share = ordinary if page.label == ORDINARY else other / subjects[page.corpus]
        return share / sizes[page.corpus, page.label] / corpora[page.family]

    return np.array(list(map(weight, pages)))
