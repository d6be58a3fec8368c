"""The pool's jobs on whole days. Only its processes import what the jobs need."""

from collections.abc import Sequence
from datetime import datetime
from math import inf
from typing import NamedTuple

from streams.records.member import Member
from streams.records.member_changes import Examples
from streams.records.page import Page
from streams.records.results import DayInterests, DayResult, Profile
from streams.stages.day import Day
from streams.stages.holdout import as_published
from streams.stages.limits import cpu_limit
from streams.stages.pipeline import Pipeline
from streams.stages.recommend import recommend

# Clustering one day may take this much CPU time before its process is ended.
DAY_CPU_SECONDS = 900


class Clustered(NamedTuple):
    """The encoded results of clustering a day, which a worker keeps for later jobs."""

    profile: bytes
    interests: bytes
    """With these, matching and merging can do without the pages."""


class JobResult(NamedTuple):
    """What a job gives a worker. It is encoded, since objects take longer to cross the pipe."""

    record: bytes | None
    """A day's recommendation, or a user's current record. None if the user has no interests."""
    matching_version: str | None
    holds_until: float = inf
    """The time at which a current record must be made again."""
    taste: bytes | None = None
    """It goes with a current record."""


def results_of(pipeline: Pipeline, day: Day) -> DayResult:
    """Cluster a day, and match its interests with the catalog."""
    profile, interests = _profile(pipeline, day)
    recommendation = as_published(recommend(pipeline, interests), pipeline.settings)
    return DayResult(profile, recommendation, interests)


def judge_together(pipeline: Pipeline, pages: Sequence[bytes]) -> None:
    """Judge the encoded pages of several days, so that each day's job finds them in memory."""
    from streams.stages.page_judge import judge_pages

    decoded = map(Page.model_validate_json, pages)
    with cpu_limit(DAY_CPU_SECONDS):
        judge_pages(pipeline.reader, [page for page in decoded if not page.skipped])


def cluster_day(pipeline: Pipeline, day: Day) -> Clustered:
    profile, interests = _profile(pipeline, day)
    return Clustered(profile.encode(), interests.encode())


def count_again(pipeline: Pipeline, clustered: Clustered, dropped: int) -> Clustered:
    """Give a profile a new count of dropped events, for a day that has grown past its limit."""
    profile = Profile.model_validate_json(clustered.profile).model_copy(update={"dropped": dropped})
    return clustered._replace(profile=profile.encode())


def match_day(pipeline: Pipeline, interests: bytes) -> JobResult:
    """Match a day's encoded interests with the present catalog."""
    recommendation = recommend(pipeline, DayInterests.model_validate_json(interests))
    recommendation = as_published(recommendation, pipeline.settings)
    return JobResult(recommendation.encode(), pipeline.matching_version)


def merge_user(pipeline: Pipeline, days: Sequence[bytes | Day], at: datetime) -> JobResult:
    """Make a user's current record from days that are encoded interests or else pages."""
    from streams.stages.current import current_record

    record, taste, holds_until = current_record(pipeline, interests_of(pipeline, days), at)
    if not (record and taste):
        return JobResult(None, pipeline.matching_version)
    record = as_published(record, pipeline.settings)
    return JobResult(record.encode(), pipeline.matching_version, holds_until, taste.encode())


def find_examples(
    pipeline: Pipeline,
    member: Member,
    unexpired: Sequence[bytes | Day],
    older: Sequence[bytes | Day],
) -> list[Examples]:
    """Tie a member's blocked labels to the interests that have them on these days."""
    from streams.stages.removals import new_examples

    return new_examples(member, interests_of(pipeline, unexpired), interests_of(pipeline, older))


def interests_of(pipeline: Pipeline, days: Sequence[str | bytes | Day]) -> list[DayInterests]:
    """Return the interests of days that are given as encoded interests, or else as pages."""
    encoded = (cluster_day(pipeline, d).interests if isinstance(d, Day) else d for d in days)
    return list(map(DayInterests.model_validate_json, encoded))


def _profile(pipeline: Pipeline, day: Day) -> tuple[Profile, DayInterests]:
    from streams.stages.profile import profile_day

    with cpu_limit(DAY_CPU_SECONDS):
        return profile_day(pipeline.clusterer, day)
