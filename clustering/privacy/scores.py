"""Fitted linear scores. `python -m fitting.sensitive` writes their weights to scores.json."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from clustering.logistic import Logistic

SCORES_FILE = files("clustering.privacy") / "scores.json"

Features = dict[str, float]


class Scores(NamedTuple):
    """The scores of one fit: with the model, or with the lists alone.

    Each has its threshold taken into its bias, so log-odds above 0 mean yes.
    """

    page: Logistic
    """Whether a page is withheld from ad delivery."""
    tragic: Logistic
    """Whether a withheld page is tragic, and not sensitive."""
    cluster: Logistic
    """Whether a whole cluster is withheld."""
    everyday_sense: Logistic | None = None
    """Whether a title uses its hint in an everyday sense. This needs the model."""


@cache
def shipped_scores(*, with_model: bool) -> Scores:
    fit = json.loads(SCORES_FILE.read_bytes())["with the model" if with_model else "lists alone"]
    return Scores(**{name: Logistic(**score) for name, score in fit.items()})
