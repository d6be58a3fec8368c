"""Ranks the items that an ad server offers, by how likely a person is to choose each."""

from collections.abc import Iterable
from datetime import datetime
from itertools import compress
from typing import TypedDict

import numpy as np

from clustering.arrays import Integers
from clustering.interests.interest import Ground
from clustering.learning.weights import WeightedItems
from clustering.matching.interest_table import InterestTable
from clustering.matching.matcher import Matcher
from streams.catalog.catalog import Catalog
from streams.records.taste import Taste


class RankedItem(TypedDict):
    """An item in a ranking. It is a plain dictionary, since an ad server waits for a hundred."""

    id: str
    score: float
    strength: float
    interest: str | None
    """The label of the interest that it matches best. None for a user without interests."""
    by: list[Ground]


class Ranking(TypedDict):
    items: list[RankedItem]
    """The offered items that are live, and not vetoed or rejected: best first, equals by bid."""
    unknown: list[str]
    """The offered ids that the catalog lacks."""


def rank(
    catalog: Catalog,
    matcher: Matcher,
    taste: Taste | None,
    ids: Iterable[str],
    at: datetime,
    weighted: WeightedItems | None = None,
) -> Ranking:
    """Rank items as of the time `at`, with the catalog's matcher and its learned weights.

    An unknown user has no taste, and gets the scores that the weights give for anybody.
    """
    positions = {id: catalog.positions.get(id) for id in ids}
    known = sorted(position for position in positions.values() if position is not None)
    live = [position for position in known if catalog.items[position].standing(at) == "live"]
    if taste and (rejected := set(taste.rejected)):
        live = [position for position in live if catalog.items[position].product not in rejected]
    return Ranking(
        items=_ranked(catalog, matcher, taste, np.array(live, int), at, weighted) if live else [],
        unknown=[id for id, position in positions.items() if position is None],
    )


def _ranked(
    catalog: Catalog,
    matcher: Matcher,
    taste: Taste | None,
    items: Integers,
    at: datetime,
    weighted: WeightedItems | None,
) -> list[RankedItem]:
    is_unexpired = np.array(taste.expiries if taste else []) > at.timestamp()
    if not (taste and is_unexpired.any()):
        return _for_anybody(catalog, items, weighted)
    interests, labels = InterestTable.from_bytes(taste.rows, taste.tags), taste.labels
    if not is_unexpired.all():  # No worker has made the taste anew yet.
        interests, labels = interests.only(is_unexpired), list(compress(labels, is_unexpired))
    adjust = weighted.adjuster(interests, items) if weighted else None
    choices = matcher.choices(interests, items, adjust)
    return [
        {
            "id": catalog.items[item].id,
            "score": score,
            "strength": strength,
            "interest": labels[interest],
            "by": by,
        }
        for item, score, interest, strength, by in choices
    ]


def _for_anybody(
    catalog: Catalog, items: Integers, weighted: WeightedItems | None
) -> list[RankedItem]:
    """Rank items for a person without interests. Without weights, all have the score 0."""
    scores = weighted.chances_for_anybody(items).round(6) if weighted else np.zeros(len(items))
    order = np.argsort(-scores, kind="stable")
    return [
        RankedItem(id=catalog.items[item].id, score=score, strength=0.0, interest=None, by=[])
        for item, score in zip(items[order].tolist(), scores[order].tolist(), strict=True)
    ]
