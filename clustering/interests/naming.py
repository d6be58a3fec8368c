"""Chooses, by a fitted score, the keyword by which a person would call a cluster.

The heaviest keyword is often a brand or a feature, such as 通話 (calls) for earphones.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats
from clustering.interests.interest import Interest, Keyword
from clustering.interests.labels import Names
from clustering.interests.scores import shipped_score
from clustering.logistic import Features, Logistic
from clustering.text.languages.japanese import last_part_of_speech
from clustering.text.scripts import KATAKANA

MEANING_FEATURES = ("word of the category", "name of the kind")
"""The features that need the model."""
_LOANWORD_END = re.compile(f"[{KATAKANA}ー]$")


def candidates(interest: Interest) -> list[Keyword]:
    """Return the keywords that may be the label: those for ad delivery, if there are any."""
    return interest.keywords or interest.all_keywords


class Support(NamedTuple):
    """What a cluster's meaning says of each candidate for its label."""

    of_category: Floats
    """How much it speaks for the cluster's category."""
    of_kind: Floats
    """The chance that it is a name of the cluster's kind of goods or subject."""


def naming_features(interest: Interest, names: Names, support: Support | None) -> Features:
    """Return what speaks for each of an interest's candidates as its name.

    There is no `support` unless the model has read the cluster.
    """
    keywords, language = candidates(interest), interest.language
    features, terms = names.features(keywords), [keyword.term for keyword in keywords]
    features["loanword"] = np.array([bool(_LOANWORD_END.search(term)) for term in terms], float)
    parts = np.array([last_part_of_speech(term) if language == "ja" else "" for term in terms], str)
    features["verbal noun"] = (parts == "名詞,サ変接続").astype(float)
    features["proper noun"] = (parts == "名詞,固有名詞").astype(float)
    if support:
        by_meaning = support.of_category, np.sqrt(support.of_kind)
        features.update(zip(MEANING_FEATURES, by_meaning, strict=True))
    # Without headlines, nothing has been found to name pages better than their heaviest keyword.
    features = {name: values * names.has_headline for name, values in features.items()}
    return {"weight": np.log([keyword.weight for keyword in keywords]), **features}


def with_naming(interest: Interest, features: Features) -> Interest:
    """Give each of an interest's candidates its chance to be the name."""
    score = shipped_score("naming", with_model=MEANING_FEATURES[0] in features)
    keywords = [
        keyword.model_copy(update={"naming": round(chance, 3)})
        for keyword, chance in zip(
            candidates(interest), shares(score, features).tolist(), strict=True
        )
    ]
    return interest.model_copy(
        update={"keywords" if interest.keywords else "all_keywords": keywords}
    )


def shares(score: Logistic, features: Features) -> Floats:
    """Return each keyword's share of the odds of all, as exactly one of them is chosen."""
    chances = score.chances(features)
    odds = chances / (1 - chances)
    return np.asarray(odds / odds.sum())


def best_names(keywords: Sequence[Keyword]) -> list[str]:
    """Return the keywords' terms, the best name first."""
    return [keyword.term for keyword in sorted(keywords, key=lambda keyword: -keyword.naming)]
