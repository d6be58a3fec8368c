"""Defines a logistic regression, whose weights a script in fitting/ has written."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clustering.arrays import Floats

Features = Mapping[str, Floats]
"""Arrays by name, whose shapes can be broadcast to one."""


@dataclass(frozen=True)
class Logistic:
    weights: dict[str, float]
    bias: float

    def log_odds(self, features: Mapping[str, float | Floats]) -> Any:
        """Return the log-odds of a yes, as a number for numbers and as an array for arrays."""
        return self.bias + sum(weight * features[name] for name, weight in self.weights.items())

    def chances(self, features: Features) -> Floats:
        """Return the chance of a yes for each case, from 0 to 1."""
        return chances_of(self.log_odds(features))


@dataclass(frozen=True)
class Network:
    """A logistic regression on the answers of a few others, its units.

    Unlike a single one, it can say that either of two things is enough, or that both are needed.
    """

    units: dict[str, Logistic]
    output: Logistic

    def log_odds(self, features: Features) -> Floats:
        names, of_units, of_output = self._matrices
        shape = np.broadcast(*(features[name] for name in names)).shape
        inputs = np.empty((len(names) + 1, *shape))
        for row, name in enumerate(names):
            inputs[row] = features[name]
        inputs[-1] = 1
        # This is `chances_of`, but in place: a ranking has thousands of cases.
        answers = -of_units @ inputs.reshape(len(inputs), -1)
        np.exp(answers, out=answers)
        answers += 1
        np.reciprocal(answers, out=answers)
        return np.asarray(of_output @ answers + self.output.bias).reshape(shape)

    def chances(self, features: Features) -> Floats:
        return chances_of(self.log_odds(features))

    @cached_property
    def _matrices(self) -> tuple[list[str], Floats, Floats]:
        """The features' names, a row of their weights and a bias for each unit, and its say."""
        units = [self.units[name] for name in self.output.weights]
        names = list(dict.fromkeys(name for unit in units for name in unit.weights))
        rows = [[*(unit.weights.get(name, 0) for name in names), unit.bias] for unit in units]
        return names, np.array(rows), np.array([*self.output.weights.values()])


def chances_of(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
