"""The pool's jobs for rankings. Only its processes import what the jobs need."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from streams.records.taste import Taste
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from clustering.matching.matcher import Matcher
    from streams.stages.rank import Ranking


def rank_offers(
    pipeline: Pipeline,
    offers: Sequence[tuple[bytes | None, list[str]]],
    at: datetime,
    held_out: Container[int] = (),
) -> list["Ranking"]:
    """Rank each list of items' ids for the encoded taste beside it. An unknown user has none.

    The offers at the places `held_out` get nothing that was learned.
    """
    from streams.stages.rank import rank
    from streams.stages.weights import weighted_items

    catalog, matcher = pipeline.catalog, pipeline.matcher
    weighted = weighted_items(catalog, matcher, pipeline.rules)
    tastes = (Taste.model_validate_json(taste) if taste else None for taste, _ in offers)
    return [
        rank(catalog, matcher, taste, ids, at, None if place in held_out else weighted)
        for place, (taste, (_, ids)) in enumerate(zip(tastes, offers, strict=True))
    ]


def built_matcher(pipeline: Pipeline) -> "Matcher":
    """Build the index of the pipeline's catalog, for another process to rank with."""
    return pipeline.matcher
