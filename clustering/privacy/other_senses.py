"""Tells whether some searches use a hint in an everyday sense, as in "transplant tomatoes".

The model reads little else in a short text that has such a word. So the word is masked, and a probe
tells from the rest what kind of word belongs in the gap: "how to prune X", or "X after surgery".
A word keeps its sense within one interest, so the cluster's other searches count too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from statistics import fmean

import numpy as np

from clustering.arrays import Floats
from clustering.logistic import Logistic
from clustering.meaning.encoder import States, scaled
from clustering.meaning.subjects import INPUT_LENGTH
from clustering.privacy.evidence import Evidence
from clustering.privacy.scores import Features

PROBE_FILE = files("clustering.privacy") / "contexts.npz"
# A title with lower log-odds of an everyday sense is plainly sensitive, and has a second vote. So
# it is not outvoted by two that barely pass, which they may do on one kind of processor only.
_PLAINLY_SENSITIVE = -2


@dataclass(frozen=True)
class ContextProbe:
    """A logistic regression on the model's state. Its weights are whole, so its sums are exact."""

    centre: Floats
    weights: Floats
    bias: Floats
    unit: Floats
    """The log-odds that a sum of 1 stands for."""

    def odds(self, states: States) -> list[float]:
        """Return for each masked text the log-odds that a sensitive word belongs in its gap."""
        sums = scaled(states - self.centre, INPUT_LENGTH) @ self.weights + self.bias
        return list((sums * self.unit).round(2).tolist())


@cache
def shipped_probe() -> ContextProbe:
    """Return the probe that `python -m fitting.sensitive` wrote to contexts.npz."""
    return ContextProbe(**np.load(str(PROBE_FILE)))


def lone_hint(evidence: Evidence) -> str | None:
    """Return the hint in a page that is only a title, if the lists find nothing else there."""
    entries = {(mention.entry, mention.is_hint) for mention in evidence.listed_mentions()}
    if not evidence.is_only_title or len(entries) != 1:
        return None
    entry, is_hint = entries.pop()
    return entry if is_hint else None


def sense_features(scores: Sequence[float], contexts: Sequence[float]) -> list[Features]:
    """Describe each of two or more titles that share a hint, by their scores and contexts' odds."""
    return [
        {
            "score of the page": score,
            "its context": contexts[number],
            "context of the other pages": fmean([*contexts[:number], *contexts[number + 1 :]]),
        }
        for number, score in enumerate(scores)
    ]


def everyday_titles(score: Logistic, titles: Sequence[Features]) -> list[bool]:
    """Say which titles use their hint in an everyday sense. None does, unless they win a vote."""
    log_odds = [score.log_odds(features) for features in titles]
    votes = len(titles) + sum(each < _PLAINLY_SENSITIVE for each in log_odds)
    has_majority = sum(each > 0 for each in log_odds) * 2 > votes
    return [has_majority and each > 0 for each in log_odds]
