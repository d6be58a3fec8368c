"""Fitted linear scores. `python -m fitting.sensitive` writes their weights to scores.json."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

SCORES_FILE = files("clustering.privacy") / "scores.json"

Features = dict[str, float]


class Score(NamedTuple):
    """A logistic regression, with its threshold taken into the bias: above 0 means yes."""

    weights: dict[str, float]
    bias: float

    def of(self, features: Features) -> float:
        return self.bias + sum(weight * features[name] for name, weight in self.weights.items())


class Scores(NamedTuple):
    """The scores of one fit: with the model, or with the lists alone."""

    page: Score
    """Whether a page is withheld from ad delivery."""
    tragic: Score
    """Whether a withheld page is tragic, and not sensitive."""
    cluster: Score
    """Whether a whole cluster is withheld."""
    everyday_sense: Score | None = None
    """Whether a title uses its hint in an everyday sense. This needs the model."""


@cache
def shipped_scores(*, with_model: bool) -> Scores:
    fit = json.loads(SCORES_FILE.read_bytes())["with the model" if with_model else "lists alone"]
    return Scores(**{name: Score(**score) for name, score in fit.items()})
