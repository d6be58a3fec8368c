"""The pool's jobs on whole days. Only its processes import what the jobs need."""

from typing import NamedTuple

from streams.limits import cpu_limit
from streams.recipe import Recipe
from streams.records.results import DayResult, Profile
from streams.stages.day import Day
from streams.stages.recommend import Interests, recommend

DAY_CPU_SECONDS = 900


class Encoded(NamedTuple):
    """What the closer passes on as it is. As objects, it would take longer to cross the pipe."""

    profile: bytes | None
    recommendation: bytes
    catalog_version: str | None
    interests: bytes
    """With these, `match_again` can do without the pages."""


def results_of(recipe: Recipe, day: Day) -> DayResult:
    profile, interests = _profile(recipe, day)
    return DayResult(profile, recommend(recipe, interests))


def cluster_day(recipe: Recipe, day: Day) -> Encoded:
    profile, interests = _profile(recipe, day)
    recommendation = recommend(recipe, interests).encode()
    return Encoded(profile.encode(), recommendation, recipe.catalog_version, interests.encode())


def match_again(recipe: Recipe, interests: bytes) -> Encoded:
    recommendation = recommend(recipe, Interests.model_validate_json(interests))
    return Encoded(None, recommendation.encode(), recipe.catalog_version, interests)


def _profile(recipe: Recipe, day: Day) -> tuple[Profile, Interests]:
    from streams.stages.profile import profile_day

    with cpu_limit(DAY_CPU_SECONDS):
        return profile_day(recipe, day)
