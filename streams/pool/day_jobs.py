"""The pool's jobs on whole days. Only its processes import what the jobs need."""

import time
from typing import NamedTuple

from streams.records.results import DayResult, Profile
from streams.stages.day import Day, DayInterests
from streams.stages.limits import cpu_limit
from streams.stages.pipeline import Pipeline
from streams.stages.recommend import recommend

DAY_CPU_SECONDS = 900


class Encoded(NamedTuple):
    """What the closer passes on as it is. As objects, it would take longer to cross the pipe."""

    profile: bytes | None
    recommendation: bytes
    catalog_version: str | None
    interests: bytes
    """With these, `match_again` can do without the pages."""
    cpu_seconds: float = 0


def results_of(pipeline: Pipeline, day: Day) -> DayResult:
    profile, interests = _profile(pipeline, day)
    return DayResult(profile, recommend(pipeline, interests))


def cluster_day(pipeline: Pipeline, day: Day) -> Encoded:
    start = time.process_time()
    profile, interests = _profile(pipeline, day)
    seconds = time.process_time() - start
    encoded = match_again(pipeline, interests.encode())
    return encoded._replace(profile=profile.encode(), cpu_seconds=seconds)


def count_again(pipeline: Pipeline, profile: bytes, interests: bytes, dropped: int) -> Encoded:
    """For a day whose only new events lie past its limit."""
    counted = Profile.model_validate_json(profile).model_copy(update={"dropped": dropped})
    return match_again(pipeline, interests)._replace(profile=counted.encode())


def match_again(pipeline: Pipeline, interests: bytes) -> Encoded:
    recommendation = recommend(pipeline, DayInterests.model_validate_json(interests))
    return Encoded(None, recommendation.encode(), pipeline.catalog.version, interests)


def _profile(pipeline: Pipeline, day: Day) -> tuple[Profile, DayInterests]:
    from streams.stages.profile import profile_day

    with cpu_limit(DAY_CPU_SECONDS):
        return profile_day(pipeline.clusterer, day)
