"""Defines a logistic regression, whose weights a script in fitting/ has written."""

from collections.abc import Mapping
from dataclasses import dataclass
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

    def chances(self, features: Features) -> Floats:
        answers = {name: unit.chances(features) for name, unit in self.units.items()}
        return self.output.chances(answers)


def chances_of(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
