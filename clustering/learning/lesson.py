"""Decides whether what can be learned from some cases is worth publishing."""

from typing import Literal, NamedTuple

from clustering.learning.cases import Cases
from clustering.learning.check import Gain, can_check, gain, split
from clustering.learning.features import ItemFeatures
from clustering.learning.fit import fit
from clustering.learning.weights import Weights

Verdict = Literal["too_little_data", "nothing_found", "no_gain", "worse_than_in_use", "gains"]


class Lesson(NamedTuple):
    """The result of a check, and the weights if they have passed it."""

    verdict: Verdict
    later_cases: Cases
    """Those that the check was made on."""
    gain: Gain | None = None
    """Over the scores without weights."""
    gain_over_in_use: Gain | None = None
    """Over the weights in use, unless those have seen some of the later cases."""
    weights: Weights | None = None
    """They are fitted on all cases, the later ones too."""


def learn(cases: Cases, items: ItemFeatures, min_users: int, in_use: Weights | None) -> Lesson:
    """Fit on the earlier cases and check on the later. The cases must be in order of time."""
    earlier, later = split(cases)
    if not can_check(later):
        return Lesson("too_little_data", later)
    if (trial := fit(earlier, items, min_users)) is None:
        return Lesson("nothing_found", later)
    over_none, over_in_use = gain(later, items, None, trial), None
    if over_none.low <= 0:
        return Lesson("no_gain", later, over_none)
    if in_use and in_use.until < later["time"][0]:
        over_in_use = gain(later, items, in_use, trial)
        if over_in_use.after < over_in_use.before:
            return Lesson("worse_than_in_use", later, over_none, over_in_use)
    weights = fit(cases, items, min_users)
    return Lesson("gains" if weights else "nothing_found", later, over_none, over_in_use, weights)
