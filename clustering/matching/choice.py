"""Works out how likely a person is to choose an item, from all of their interests together."""

import numpy as np

from clustering.arrays import Floats
from clustering.logistic import Features
from clustering.matching.evidence import Evidence

# In the soft maximum, an interest counts e times as much for each such step in its cosine.
_TEMPERATURE = 0.1
# Only the likeliest markets are compared. This stands for what the others would add to a lift.
_LEAST_LIFT = 0.5


def choice_features(evidence: Evidence, centred_cosines: Floats, strengths: Floats) -> Features:
    """Return the features of each item. An interest says nothing for an item that it vetoes."""
    interests = evidence.interests
    weights = interests.rows["weight"].astype(float)
    shares, counts = weights / weights.sum(), ~evidence.is_vetoed

    def mean(values: Floats) -> Floats:
        return np.asarray(shares @ values)

    cosines = centred_cosines * (counts & evidence.has_meaning)
    words = evidence.words.main_words * counts
    shopping = interests.rows["shopping_share"].astype(float)[:, None]
    return {
        "meaning": _TEMPERATURE * np.log(mean(np.exp(cosines / _TEMPERATURE))),
        "meaning by kinds": mean(evidence.kinds.cosine * counts),
        "market": np.log(mean(evidence.kinds.market_lift * counts) + _LEAST_LIFT),
        "words while shopping": np.sqrt(mean(words * shopping)),
        "words while reading": np.sqrt(mean(words * (1 - shopping))),
        "strength": np.sqrt(mean((strengths * counts) ** 2)),
    }
