"""The pool's jobs on whole days. Only its processes import what the jobs need."""

from streams.limits import cpu_limit
from streams.recipe import Recipe
from streams.records.results import DayResult, Recommendation
from streams.stages.day import Day
from streams.stages.recommend import Interests, recommend

DAY_CPU_SECONDS = 900


def cluster_day(recipe: Recipe, day: Day) -> tuple[DayResult, bytes]:
    """The results, and the encoded interests with which `match_again` can do without the pages."""
    from streams.stages.profile import profile_day

    with cpu_limit(DAY_CPU_SECONDS):
        profile, interests = profile_day(recipe, day)
    return DayResult(profile, recommend(recipe, interests)), interests.encode()


def results_of(recipe: Recipe, day: Day) -> DayResult:
    return cluster_day(recipe, day)[0]


def match_again(recipe: Recipe, interests: bytes) -> Recommendation:
    return recommend(recipe, Interests.model_validate_json(interests))
