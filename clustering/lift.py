"""Compares the rates of the two groups of an experiment, with users as the unit of chance.

One user's impressions are not independent: people differ much in how often they see ads and in how
often they click. So a group's rate is a ratio of two sums over users, and its variance comes from
the delta method. That needs only six sums for each group, which SQL gives for any number of rows.
"""

from math import exp, log, sqrt
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from scipy.special import bdtr, bdtrc, stdtrit

Verdict = Literal[
    "no_holdout", "unbalanced", "too_little_data", "better", "worse", "no_clear_difference"
]
VERDICTS: dict[Verdict, str] = {
    "no_holdout": "Nobody is held out, so there is nothing to compare: set experiment.holdout.",
    "unbalanced": "The groups' sizes are not what the holdout should give, so do not trust a lift. "
    "Outcomes of one group may be missing, or the share may have changed within the period.",
    "too_little_data": "There is too little data to tell: more users of each group must respond.",
    "better": "Users who get Ashiato's results respond more than those who are held out.",
    "worse": "Users who get Ashiato's results respond less than those who are held out.",
    "no_clear_difference": "The groups differ by no more than chance could explain.",
}

_CONFIDENCE = 0.95
# Sizes this unlikely are called wrong. A report is read often, so false alarms must be rare.
_UNBALANCED_P_VALUE = 0.001
# With fewer users in a group, their spread cannot be estimated.
_MIN_USERS = 30
# A group's successes must be spread as over this many users, or the interval would be too narrow.
_MIN_RESPONDERS = 10


class Sums(NamedTuple):
    """Sums over the users of one group. A user has n trials (impressions) and x successes."""

    users: int = 0
    trials: float = 0
    """The sum of n"""
    successes: float = 0
    """The sum of x"""
    trials_squared: float = 0
    """The sum of n * n"""
    successes_squared: float = 0
    """The sum of x * x"""
    products: float = 0
    """The sum of n * x"""

    @property
    def rate(self) -> float | None:
        return self.successes / self.trials if self.trials else None

    @property
    def responders(self) -> float:
        """Kish's effective number of users with a success. One user's flood brings it near 1."""
        return self.successes**2 / self.successes_squared if self.successes else 0


class Lift(BaseModel, frozen=True, json_schema_serialization_defaults_required=True):
    """How users who get Ashiato's results compare with those who are held out."""

    verdict: Verdict
    message: str = Field(description="The verdict as an English sentence.")
    lift: float | None = Field(description="The treatment's rate over the control's, less 1.")
    low: float | None = Field(description="This and `high` are the ends of its 95% interval.")
    high: float | None
    treatment_rate: float | None
    control_rate: float | None
    treatment_users: int
    control_users: int
    expected_control_users: float
    sizes_p_value: float
    """The chance of sizes at least as far from the expected ones, if all were well."""


def compare(treatment: Sums, control: Sums, holdout: float, min_users: int = 0) -> Lift:
    """Compare two groups, into which users fell by chance: the share `holdout` into the control.

    If one has fewer than `min_users`, no rate is given, as the other's would give it away.
    """
    is_shown = not any(0 < group.users < min_users for group in (treatment, control))
    users = treatment.users + control.users
    p_value = _sizes_p_value(control.users, users, holdout)
    lift = low = high = None
    verdict: Verdict = "too_little_data"
    if not holdout:
        verdict = "no_holdout"
    elif is_shown and _is_enough(treatment) and _is_enough(control):
        lift, low, high = _lift(treatment, control)
        verdict = "better" if low > 0 else "worse" if high < 0 else "no_clear_difference"
    if p_value < _UNBALANCED_P_VALUE and holdout:
        verdict = "unbalanced"
    return Lift(
        verdict=verdict,
        message=VERDICTS[verdict],
        lift=lift,
        low=low,
        high=high,
        treatment_rate=treatment.rate if is_shown else None,
        control_rate=control.rate if is_shown else None,
        treatment_users=treatment.users,
        control_users=control.users,
        expected_control_users=users * holdout,
        sizes_p_value=p_value,
    )


def _is_enough(group: Sums) -> bool:
    return group.users >= _MIN_USERS and group.trials > 0 and group.responders >= _MIN_RESPONDERS


def _lift(treatment: Sums, control: Sums) -> tuple[float, float, float]:
    """Return the lift and its interval, which is symmetric in the logarithm of the rates' ratio."""
    log_ratio = log(treatment.successes / treatment.trials) - log(
        control.successes / control.trials
    )
    variances = {"treatment": _log_rate_variance(treatment), "control": _log_rate_variance(control)}
    margin = 0.0
    if variance := sum(variances.values()):
        # These are Welch's degrees of freedom. The few who respond much decide a group's variance,
        # so they stand in for its size.
        freedom = variance**2 / (
            variances["treatment"] ** 2 / (treatment.responders - 1)
            + variances["control"] ** 2 / (control.responders - 1)
        )
        margin = float(stdtrit(freedom, (1 + _CONFIDENCE) / 2)) * sqrt(variance)
    return exp(log_ratio) - 1, exp(log_ratio - margin) - 1, exp(log_ratio + margin) - 1


def _log_rate_variance(group: Sums) -> float:
    """Return the variance of the logarithm of a group's rate, by the delta method."""
    rate = group.successes / group.trials
    # This is the sum of (x - rate * n) ** 2, which rounding may take just below 0.
    residuals = group.successes_squared - 2 * rate * group.products + rate**2 * group.trials_squared
    return max(residuals, 0) / group.successes**2 * group.users / (group.users - 1)


def _sizes_p_value(control_users: int, users: int, holdout: float) -> float:
    """Test the control's size against the binomial distribution, by twice the smaller tail."""
    if not users:
        return 1
    at_most = bdtr(control_users, users, holdout)
    at_least = bdtrc(control_users - 1, users, holdout) if control_users else 1
    return min(1, 2 * float(min(at_most, at_least)))
