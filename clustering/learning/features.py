"""Describes items and people in the terms in which weights are learned and looked up."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Floats, Integers
from clustering.matching.interest_table import InterestTable
from clustering.matching.kinds import shipped_kinds
from clustering.matching.matcher import Matcher
from clustering.matching.tags import named_tag
from clustering.meaning.spaces import Vectors

# A person is described by so many kinds of interest: about three markets, and their departments.
KINDS_OF_PERSON = 6
# A kind with less than this share of a person's interests is mostly a misreading.
_MIN_SHARE = 0.05
NO_MARKET = 0


class ItemFeatures(NamedTuple):
    """What learning knows of a catalog. Each array has a row for each item."""

    tags: NDArray[np.int64]
    """The hash of the item's id, which stays the same in a later catalog."""
    markets: NDArray[np.int64]
    """The tag of its likeliest market, or `NO_MARKET`."""
    vectors: Vectors

    @classmethod
    def of(cls, ids: Sequence[str], matcher: Matcher) -> Self:
        """Describe the items of a matcher, which have these ids."""
        tags = np.array([named_tag("item", id) for id in ids], np.int64)
        return cls(tags, matcher.likeliest_markets(), matcher.vectors)


@cache
def kind_tags() -> NDArray[np.int64]:
    """Return the sorted tags of the kinds of interest, which are all markets and departments."""
    return np.union1d(shipped_kinds().market_tags, shipped_kinds().department_tags)


def main_kinds(interests: InterestTable) -> tuple[Integers, Floats]:
    """Return a person's main kinds, as places in `kind_tags`, and their shares of the interests."""
    known, tags, weights = kind_tags(), interests.tags, interests.rows["weight"]
    places = known[:-1].searchsorted(tags["tag"])
    parts = (known[places] == tags["tag"]) * weights[tags["interest"]] * tags["weight"]
    shares = np.bincount(places, parts, len(known)) / weights.sum()
    kinds = np.argsort(-shares, kind="stable")[:KINDS_OF_PERSON]
    return kinds, np.where(shares[kinds] >= _MIN_SHARE, shares[kinds], 0)
