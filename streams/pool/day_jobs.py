"""The pool's jobs on whole days. Only its processes import what the jobs need."""

import time
from typing import NamedTuple

from streams.records.results import DayResult, Profile
from streams.stages.day import Day
from streams.stages.limits import cpu_limit
from streams.stages.recipe import Recipe
from streams.stages.recommend import Interests, recommend

DAY_CPU_SECONDS = 900


class Encoded(NamedTuple):
    """What the closer passes on as it is. As objects, it would take longer to cross the pipe."""

    profile: bytes | None
    recommendation: bytes
    catalog_version: str | None
    interests: bytes
    """With these, `match_again` can do without the pages."""
    cpu_seconds: float = 0


def results_of(recipe: Recipe, day: Day) -> DayResult:
    profile, interests = _profile(recipe, day)
    return DayResult(profile, recommend(recipe, interests))


def cluster_day(recipe: Recipe, day: Day) -> Encoded:
    start = time.process_time()
    profile, interests = _profile(recipe, day)
    seconds = time.process_time() - start
    encoded = match_again(recipe, interests.encode())
    return encoded._replace(profile=profile.encode(), cpu_seconds=seconds)


def count_again(recipe: Recipe, profile: bytes, interests: bytes, dropped: int) -> Encoded:
    """For a day whose only new events lie past its limit."""
    counted = Profile.model_validate_json(profile).model_copy(update={"dropped": dropped})
    return match_again(recipe, interests)._replace(profile=counted.encode())


def match_again(recipe: Recipe, interests: bytes) -> Encoded:
    recommendation = recommend(recipe, Interests.model_validate_json(interests))
    return Encoded(None, recommendation.encode(), recipe.catalog_version, interests)


def _profile(recipe: Recipe, day: Day) -> tuple[Profile, Interests]:
    from streams.stages.profile import profile_day

    with cpu_limit(DAY_CPU_SECONDS):
        return profile_day(recipe, day)
