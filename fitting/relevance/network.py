"""Fits a small network in which no evidence for a match can ever count against it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from clustering.arrays import Flags, Floats, Integers
from clustering.logistic import Logistic, Network

_PENALTY = 1e-4
_ITERATIONS = 250
# The loss has several minima, so the fit starts from this many places and keeps the lowest.
_STARTS = 6


class Cases(NamedTuple):
    """What a network is fitted to."""

    features: Mapping[str, Floats]
    answers: Flags
    weights: Floats
    better: Integers
    """With `worse`, the numbers of pairs of cases. The first of a pair should score higher."""
    worse: Integers
    pair_weights: Floats
    """They add up to the say that the pairs have, where all answers together have 1."""


def fit_network(cases: Cases, units: int, either_way: Collection[str]) -> Network:
    """Fit a network. Only the features `either_way` may get negative weights."""
    table = np.column_stack([*cases.features.values()])
    mean, deviation = table.mean(axis=0), table.std(axis=0)
    inputs = np.column_stack([(table - mean) / deviation, np.ones(len(table))])
    lowest = [None if name in either_way else 0 for name in cases.features]
    of_units, of_output, bias = _fitted_weights(inputs, cases, units, lowest)

    slopes = of_units[:-1] / deviation[:, None]
    unit_biases = of_units[-1] - mean @ slopes
    names = [f"unit {number + 1}" for number in range(len(of_output))]
    return Network(
        {
            name: logistic(cases.features, slopes[:, number], unit_biases[number])
            for number, name in enumerate(names)
        },
        logistic(names, of_output, bias),
    )


def _fitted_weights(
    inputs: Floats, cases: Cases, units: int, lowest: Sequence[int | None]
) -> tuple[Floats, Floats, float]:
    """Return the units' weights, whose last row has their biases, and the output's with its."""
    shares, answers = cases.weights / cases.weights.sum(), cases.answers

    def parts(parameters: Floats) -> tuple[Floats, Floats, float]:
        of_units, of_output, bias = np.split(parameters, [-units - 1, -1])
        return of_units.reshape(-1, units), of_output, bias.item()

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        of_units, of_output, bias = parts(parameters)
        hidden = expit(inputs @ of_units)
        log_odds = hidden @ of_output + bias
        leads = log_odds[cases.better] - log_odds[cases.worse]
        loss = shares @ (np.logaddexp(0, log_odds) - answers * log_odds)
        loss += cases.pair_weights @ np.logaddexp(0, -leads)
        loss += _PENALTY * ((of_units[:-1] ** 2).sum() + of_output @ of_output)

        errors, pulls = (expit(log_odds) - answers) * shares, cases.pair_weights * expit(-leads)
        errors += np.bincount(cases.worse, pulls, len(errors))
        errors -= np.bincount(cases.better, pulls, len(errors))
        by_units = inputs.T @ (errors[:, None] * hidden * (1 - hidden)) * of_output
        by_units[:-1] += 2 * _PENALTY * of_units[:-1]
        by_output = hidden.T @ errors + 2 * _PENALTY * of_output
        return loss, np.r_[by_units.ravel(), by_output, errors.sum()]

    # The units start alike but for their biases, so that each takes on a range of the cases.
    slopes = np.random.default_rng(0).uniform(0, 0.4, (_STARTS, len(lowest) * units))
    others = np.r_[np.linspace(-3, 3, units), np.full(units, 1.5), -1 - units]
    of_features = [low for low in lowest for _ in range(units)]
    bounds = [(low, None) for low in [*of_features, *[None] * units, *[0] * units, None]]
    options = {"maxiter": _ITERATIONS}
    fits = [
        minimize(loss_and_gradient, np.r_[each, others], jac=True, bounds=bounds, options=options)
        for each in slopes
    ]
    return parts(min(fits, key=lambda fit: fit.fun).x)


def logistic(names: Collection[str], weights: Floats, bias: float) -> Logistic:
    """Return a score with rounded weights, and without those that are 0."""
    rounded = zip(names, weights.round(3).tolist(), strict=True)
    return Logistic({name: weight for name, weight in rounded if weight}, round(float(bias), 3))
