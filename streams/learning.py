"""Learns weights without a broker, from the pages that a run has read and from some outcomes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from clustering.learning.fit import fit
from clustering.learning.weights import Weights
from storage.window.pages import DayKey
from streams.pool.learning_jobs import Gathered, History, gather, min_users
from streams.pool.pool import Pool
from streams.records.member import Member
from streams.records.outcome import Outcome
from streams.run import Run
from streams.stages.learning import shown_days
from streams.stages.outcome_filter import has_consent
from streams.stages.pipeline import Pipeline

# A page counts only if it is this much older than a showing, since two clocks are never the same.
_MARGIN_SECONDS = 60


def fit_on_run(
    pool: Pool, run: Run, outcomes: Iterable[Outcome]
) -> tuple[Weights | None, Gathered]:
    """Return the weights that the outcomes give, if any, and what they were fitted on."""
    gathered = gather(pool, _histories(pool.pipeline, run, outcomes))
    return fit(gathered.cases, gathered.items, min_users(pool.pipeline.settings)), gathered


def _histories(pipeline: Pipeline, run: Run, outcomes: Iterable[Outcome]) -> Iterator[History]:
    """Yield each user's showings, with the pages that had a say in their interests by then."""
    by_user = defaultdict(list)
    for outcome in outcomes:
        by_user[outcome.user_id].append(outcome)
    ages = range(1, pipeline.settings.recommendations.ttl_days + 1)
    for user_id in sorted(by_user):
        shown = shown_days(pipeline, _allowed(pipeline, run.member(user_id), by_user.pop(user_id)))
        earlier = sorted({each.day - timedelta(age) for each in shown for age in ages})
        days = (run.day(DayKey(user_id, str(day))) for day in earlier)
        beginnings = {
            each.day: run.day(DayKey(user_id, str(each.day)), each.first_time - _MARGIN_SECONDS)
            for each in (shown if pipeline.settings.live.enabled else [])
        }
        yield History(
            shown,
            [day for day in days if day.pages],
            {day: beginning for day, beginning in beginnings.items() if beginning.pages},
        )


def _allowed(pipeline: Pipeline, member: Member, outcomes: list[Outcome]) -> list[Outcome]:
    """Return those of a member's outcomes that a fit may see."""
    is_required = pipeline.settings.privacy.require_consent
    if not member.allows("research", is_required):
        return []
    return [each for each in outcomes if has_consent(member, each, is_required)]
