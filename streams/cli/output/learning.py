"""Says in words what was learned from, and what a check on later outcomes found."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from clustering.learning.cases import Cases
from clustering.learning.check import MIN_CHOOSERS, Gain
from clustering.learning.lesson import Lesson, Verdict
from streams.cli.output.terminal import counted
from streams.pool.learning_jobs import MAX_CASES, Gathered

REFUSALS: dict[Verdict, str] = {
    "too_little_data": (
        f"there are too few outcomes to check. In the last quarter of them, {MIN_CHOOSERS} users "
        f"must have chosen an item, and {MIN_CHOOSERS} passed one over"
    ),
    "nothing_found": "the outcomes show no more than chance would",
    "no_gain": "the weights show no clear gain on the later outcomes",
    "worse_than_in_use": "the weights in use do better on the later outcomes",
}
"""For each verdict but the good one, why nothing is published."""


def totals(cases: Cases) -> dict[str, int]:
    """Count the showings, those that led to a click or a conversion, and their users."""
    shown, chosen = (int(cases[name].sum(dtype=float)) for name in ("shown", "chosen"))
    return {"shown": shown, "chosen": chosen, "users": len(np.unique(cases["user"]))}


def described(cases: Cases) -> str:
    shown, chosen, users = totals(cases).values()
    return f"{counted(shown, 'showing')} to {counted(users, 'user')} ({chosen:,} chosen)"


def left_out(gathered: Gathered) -> Iterator[str]:
    """Yield a line on each sort of outcomes that was not learned from."""
    if gathered.unknown:
        yield f"Left out: {counted(gathered.unknown, 'showing')} of items that the catalog lacks."
    if gathered.past_limit:
        yield (
            f"Left out: the oldest {gathered.past_limit:,} cases (a user, a day and an item), "
            f"past the limit of {MAX_CASES:,}."
        )


def findings(gathered: Gathered, lesson: Lesson, timezone: ZoneInfo) -> Iterator[str]:
    """Yield the lines on the outcomes and on the check."""
    yield f"Outcomes: {described(gathered.cases)}."
    yield from left_out(gathered)
    if lesson.gain:
        since = datetime.fromtimestamp(lesson.later_cases["time"][0], timezone)
        yield f"Checked on the later ones, from {since:%Y-%m-%d}: {described(lesson.later_cases)}."
        yield "How often a chosen item scores above one that was passed over (AUC):"
        yield f"  with the new weights     {lesson.gain.after:.3f}"
        yield f"  without weights          {_compared(lesson.gain)}"
    if lesson.gain_over_in_use:
        yield f"  with the weights in use  {_compared(lesson.gain_over_in_use)}"


def _compared(gain: Gain) -> str:
    interval = f"95% interval {gain.low:+.3f} to {gain.high:+.3f}"
    return f"{gain.before:.3f}  gain {gain.after - gain.before:+.3f} ({interval})"
