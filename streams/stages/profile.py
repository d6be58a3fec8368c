"""From a day's pages to its profile and recommendation."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from clustering.labels import describe
from streams.recipe import Recipe
from streams.records.log import Page
from streams.records.results import (
    Cluster,
    ClusterPage,
    DayResult,
    Keyword,
    Profile,
    Role,
    Skipped,
)
from streams.settings import ClusteringSettings
from streams.stages.recommend import recommend
from streams.stages.window import Day

DAY_CPU_SECONDS = 900
_SHOWN = set(ClusterPage.model_fields)


def profile_day(recipe: Recipe, day: Day) -> DayResult:
    pages = [Page.model_validate_json(page) for page in day.pages]
    # Visits to the same text count once, so reloading makes no interest.
    distinct: dict[str, Page] = {}
    for page in pages:
        if page.terms:
            distinct.setdefault(page.text_digest, page)
    places = _place(list(distinct.values()), recipe.settings.clustering)

    members: defaultdict[int, list[Page]] = defaultdict(list)
    visits: defaultdict[int, list[ClusterPage]] = defaultdict(list)
    for page in pages:
        if page.terms:
            number, role = places[page.text_digest]
            visits[number].append(ClusterPage(**page.model_dump(include=_SHOWN), role=role))
            if page is distinct[page.text_digest]:
                members[number].append(page)

    heaviest_first = sorted(members, key=lambda number: -len(members[number]))
    descriptions = describe([[page.terms for page in members[n]] for n in heaviest_first])
    profile = Profile(
        user_id=day.key.user_id,
        day=date.fromisoformat(day.key.day),
        revision=len(pages),
        settings_version=recipe.settings_version,
        clusters=[
            Cluster(
                label=label,
                weight=round(len(members[number]) / len(distinct), 4),
                keywords=[Keyword(term=k.spelling, weight=k.weight) for k in keywords],
                pages=visits[number],
            )
            for number, (label, keywords) in zip(heaviest_first, descriptions, strict=True)
        ],
        skipped=[Skipped(event_id=p.event_id, reason="no_text") for p in pages if not p.terms],
        dropped=day.dropped,
    )
    return DayResult(profile, recommend(recipe, profile, [d.keywords for d in descriptions]))


def _place(pages: Sequence[Page], settings: ClusteringSettings) -> dict[str, tuple[int, Role]]:
    """The cluster and role of each text."""
    # Imported here, so that only the pool's processes wait for scikit-learn to load.
    from clustering.methods.two_phase import TwoPhaseClustering
    from clustering.weights import weigh

    if not pages:
        return {}
    model = TwoPhaseClustering(**settings.model_dump(exclude={"weighting"}))
    model.fit(weigh([page.terms for page in pages], settings.weighting))
    places = zip(model.labels_.tolist(), model.roles_.tolist(), strict=True)
    return dict(zip((page.text_digest for page in pages), places, strict=True))
