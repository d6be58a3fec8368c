"""Fits the strength of a match on judged pairs of interests and items."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from clustering.arrays import Flags, Floats, Integers
from clustering.logistic import Features, Network
from clustering.matching.interest_table import InterestTable
from clustering.matching.scores import Scores
from clustering.matching.strength import (
    EITHER_WAY,
    crowding,
    strength_features,
    with_odds_times,
    word_features,
)
from fitting.relevance.judged import Judged, item_numbers, labelled, rivals, scenarios
from fitting.relevance.network import Cases, fit_network, logistic
from fitting.relevance.sources import Sources

_FOLDS = 4
# More units gain nothing on people whom the fit did not see.
_UNITS = 4
_UNITS_BY_WORDS = 2
# The order of rivals has this say in the fit, where all answers together have 1.
_SAY_OF_RIVALS = 0.3
_BANDS = (0, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 1)


class Pairs(NamedTuple):
    """Judged pairs of an interest and an item."""

    features: dict[str, Floats]
    word_features: dict[str, Floats]
    is_accepted: Flags
    catalog_sizes: Integers
    weights: Floats
    """Those with 0 are rivals, of which only the order counts."""
    folds: Integers
    """All pairs of one person are in one fold."""
    is_verdict: Flags
    """Whether it was judged as an advertiser would, and not by the labels of its set."""
    is_first: Flags
    """Whether it is the first of its interest's pairs, which stand together."""

    @classmethod
    def of(cls, sources: Sources, judged: Sequence[Judged], *, are_verdicts: bool) -> Self:
        items = item_numbers(judged)
        matcher, features, by_words = sources.matcher(list(items)), [], []
        for each in judged:
            positions = np.array([items[verdict.item] for verdict in each.verdicts])
            evidence = matcher.evidence(InterestTable.of([each.interest]), positions)
            features.append(_flat(strength_features(evidence)))
            by_words.append(_flat(word_features(evidence)))
        sizes = [len(each.verdicts) for each in judged]
        return cls(
            features=_joined(features),
            word_features=_joined(by_words),
            is_accepted=np.array([v.is_accepted for each in judged for v in each.verdicts]),
            catalog_sizes=np.array([v.catalog_size for each in judged for v in each.verdicts]),
            weights=np.repeat([each.weight for each in judged], sizes),
            folds=np.repeat([crc32(each.person.encode()) % _FOLDS for each in judged], sizes),
            is_verdict=np.full(sum(sizes), are_verdicts),
            is_first=np.concatenate([np.arange(size) == 0 for size in sizes]),
        )

    def followed_by(self, other: Self) -> Self:
        fields: Iterable[Any] = zip(self, other, strict=True)
        joined: list[Any] = [
            _joined(both) if isinstance(both[0], dict) else np.concatenate(both) for both in fields
        ]
        return type(self)(*joined)

    def fit(self, units: int, is_used: Flags) -> Network:
        """Fit a network to these pairs, and then calibrate it on the verdicts among them."""
        features = {name: values[is_used] for name, values in self.features.items()}
        answers, weights = self.is_accepted[is_used], self.weights[is_used]
        order = _order_of_rivals(answers, weights == 0, self.is_first[is_used])
        network = fit_network(Cases(features, answers, weights, *order), units, EITHER_WAY)
        log_odds = network.log_odds(features)[:, None]
        line = LogisticRegression().fit(log_odds, answers, weights * self.is_verdict[is_used])
        slope, of_units, bias = line.coef_.item(), network.output.weights, network.output.bias
        scaled = slope * np.array([*of_units.values()])
        return replace(
            network, output=logistic(of_units, scaled, slope * bias + line.intercept_.item())
        )

    def unseen_strengths(self, units: int) -> Floats:
        """Return each pair's strength by a fit that did not see its person."""
        fits = [self.fit(units, self.folds != fold) for fold in range(_FOLDS)]
        chances = np.choose(self.folds, [each.chances(self.features) for each in fits])
        return with_odds_times(chances, crowding(self.catalog_sizes))


def fit_strengths(sources: Sources, verdicts: Sequence[Judged], scores: Scores) -> Scores:
    """Return the scores with both strengths fitted anew, and print how well each does."""
    pairs = Pairs.of(sources, verdicts, are_verdicts=True)
    first = replace(scores, strength=pairs.fit(_UNITS, pairs.is_verdict))
    others = [*labelled(sources, first), *scenarios(sources), *rivals(sources, first)]
    pairs, fits = pairs.followed_by(Pairs.of(sources, others, are_verdicts=False)), []
    for title, own, units in (
        ("Strength", pairs, _UNITS),
        ("By words alone", pairs._replace(features=pairs.word_features), _UNITS_BY_WORDS),
    ):
        _report(title, own, own.unseen_strengths(units))
        fits.append(own.fit(units, np.ones_like(own.is_verdict)))
    return replace(scores, strength=fits[0], strength_by_words=fits[1])


def _order_of_rivals(
    answers: Flags, is_rival: Flags, is_first: Flags
) -> tuple[Integers, Integers, Floats]:
    """Pair each accepted rival with each other one of its interest. Interests weigh the same."""
    better, worse, weights = [], [], []
    for cases in np.split(np.arange(len(answers)), np.flatnonzero(is_first)):
        own = cases[is_rival[cases]]
        pairs = list(product(own[answers[own]], own[~answers[own]]))
        for good, other in pairs:
            better.append(good)
            worse.append(other)
            weights.append(1 / len(pairs))
    shares = np.array(weights) / (sum(weights) or 1)
    return np.array(better, int), np.array(worse, int), _SAY_OF_RIVALS * shares


def _flat(features: Features) -> dict[str, Floats]:
    """Return the features of one interest's pairs, each with a value for each item."""
    return dict(zip(features, map(np.ravel, np.broadcast_arrays(*features.values())), strict=True))


def _joined(parts: Sequence[Features]) -> dict[str, Floats]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _report(title: str, pairs: Pairs, strengths: Floats) -> None:
    area = roc_auc_score(
        pairs.is_accepted, strengths, sample_weight=pairs.weights * pairs.is_verdict
    )
    print(f"{title}, for people whom the fit did not see: AUC {area:.3f}")
    for low, high in pairwise(_BANDS):
        if (within := (low <= strengths) & (strengths < high) & pairs.is_verdict).any():
            share = np.average(pairs.is_accepted[within], weights=pairs.weights[within])
            print(f"  from {low:.2f} to {high:.2f}: {share:.2f} of {within.sum():,} are accepted")
