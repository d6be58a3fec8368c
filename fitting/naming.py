"""Fits the score that chooses a cluster's label among its keywords."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from clustering.arrays import Flags, Floats
from clustering.interests.labels import MAX_KEYWORDS
from clustering.interests.naming import MEANING_FEATURES, candidates
from clustering.logistic import Features, Logistic
from clustering.text.clean import caseless
from fitting.readers import PASSING, corpus_weight
from streams.stages.groups import Group

# A good label has no more than this many letters besides the name that it holds.
_MAX_FURTHER_LETTERS = 8
# A part of a title names its subject if it has this share of its letters. A surname seldom has.
_MIN_TITLE_SHARE = 0.6
# Each corpus counts as this many clusters, against the penalty on large weights.
_CLUSTERS_OF_A_CORPUS = 200


class Choice(NamedTuple):
    """The keywords of one cluster."""

    corpus: str
    subject: str
    features: Features
    is_good: Flags


def choice_of(corpus: str, group: Group, truths: dict[str, str]) -> Choice | None:
    """Return a group's keywords with the verdict on each, if its name is known."""
    ids = [member.page.event_id for member in group.members]
    ((subject, _),) = Counter(map(truths.__getitem__, ids)).most_common(1)
    if subject in PASSING and (subject := ids[0]) not in _names():
        return None
    terms = [_plain(keyword.term) for keyword in candidates(group.interest)]
    if not terms or MEANING_FEATURES[0] not in group.naming_features:
        return None
    return Choice(
        corpus, subject, group.naming_features, np.array([_is_good(t, subject) for t in terms])
    )


def fit_naming(choices: Sequence[Choice], names: Sequence[str]) -> Logistic:
    """Fit a conditional logit, which makes the chance of choosing a good keyword the greatest."""
    sizes = Counter(choice.corpus for choice in choices)
    choices = [choice for choice in choices if choice.is_good.any()]
    features = np.zeros((len(choices), MAX_KEYWORDS, len(names)))
    is_keyword, is_good = np.zeros((2, len(choices), MAX_KEYWORDS), dtype=bool)
    for row, choice in enumerate(choices):
        filled = row, slice(len(choice.is_good))
        features[filled] = np.column_stack([choice.features[name] for name in names])
        is_keyword[filled], is_good[filled] = True, choice.is_good
    weights = [corpus_weight(c.corpus) * _CLUSTERS_OF_A_CORPUS / sizes[c.corpus] for c in choices]

    def loss(coefficients: Floats) -> float:
        odds = np.exp(features @ coefficients) * is_keyword
        chances = (odds * is_good).sum(axis=1) / odds.sum(axis=1)
        return float(coefficients @ coefficients / 2 - np.log(chances) @ weights)

    fitted = minimize(loss, np.zeros(len(names)), method="L-BFGS-B").x
    return Logistic(dict(zip(names, fitted.round(3).tolist(), strict=True)), bias=0)


def _is_good(term: str, subject: str) -> bool:
    if listed := _names().get(subject):
        names = map(_plain, listed.split())
        return any(n in term and len(term) - len(n) <= _MAX_FURTHER_LETTERS for n in names)
    title = _plain(subject)
    return title in term or (term in title and len(term) >= _MIN_TITLE_SHARE * len(title))


@cache
def _names() -> dict[str, str]:
    """Return the names of subjects, and those of pages by their event ids."""
    tables = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    return dict(tables["subjects"] | tables["pages"])


def _plain(text: str) -> str:
    """Return only the letters and digits of a text, without what it has in brackets."""
    return re.sub(r"\(.*|[\W_]", "", caseless(text))
