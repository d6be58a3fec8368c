"""Holds the kinds and markets of a catalog's items, and compares interests' kinds with them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.matching.interest_table import InterestTable
from clustering.matching.kinds import DIRECTION_LENGTH, Words, likeliest, likeness, shipped_kinds
from clustering.meaning.spaces import Vectors

# An item keeps so many of its likeliest kinds,
_KINDS = 6
# of its likeliest markets,
_MARKETS = 8
# of the markets that go with all of its own,
_RELATED_MARKETS = 24
# and of the markets of which it is a staple.
_SERVED_MARKETS = 10
# So many items are classified at a time, which bounds the memory that it takes.
_BATCH_ITEMS = 256
# A few items say little of the markets' shares. So a catalog is taken to have this many more,
# spread evenly over all markets.
_PRIOR_ITEMS = 20

_WIDTH = _KINDS + _MARKETS + _RELATED_MARKETS + _SERVED_MARKETS
_OF_KINDS = slice(_KINDS)
_OF_MARKETS = slice(_KINDS, _KINDS + _MARKETS)
_OF_RELATED = slice(_KINDS + _MARKETS, _WIDTH - _SERVED_MARKETS)
_OF_SERVED = slice(_WIDTH - _SERVED_MARKETS, _WIDTH)


class KindEvidence(NamedTuple):
    """What the kinds of both say. Each array broadcasts to rows of interests, columns of items."""

    cosine: Floats
    """The cosine of the vectors, as far as they tell kinds apart."""
    same_kind: Floats
    """The overlap of the two's likeliest kinds (Bhattacharyya's coefficient), from 0 to 1."""
    same_market: Floats
    """The chance that both are in one market."""
    market_lift: Floats
    """How many times as great that chance is as for any item of the catalog."""
    related_market: Floats
    """The chance that their markets are one, or go with each other."""
    staple: Floats
    """The chance that nearly all in the interest's market need the item, as drivers insurance."""
    item_certainty: Floats
    """The chance of the item's likeliest market."""
    item_travel: Floats
    """The chance that the item is a trip, a stay or an outing."""


class ItemKinds:
    """The likeliest kinds and markets of all items. One whose vector is all zeros has none."""

    def __init__(self, vectors: Vectors, words_of: Callable[[int], Words]) -> None:
        """`words_of` gives the words of the item at a position."""
        kinds = shipped_kinds()
        self._classes = np.zeros((len(vectors), _WIDTH), np.int16)
        """A row for each item, with places in `Kinds.class_tags`."""
        self._weights = np.zeros((len(vectors), _WIDTH), np.float32)
        self._projected = np.zeros((len(vectors), kinds.projection.shape[1]), np.int16)
        self._travel = np.zeros(len(vectors))
        known = np.flatnonzero(vectors.any(axis=1))
        for start in range(0, len(known), _BATCH_ITEMS):
            batch = known[start : start + _BATCH_ITEMS]
            self._classify(batch, vectors[batch], list(map(words_of, batch.tolist())))

        markets, chances = self._classes[:, _OF_MARKETS], self._weights[:, _OF_MARKETS]
        sizes = np.bincount(markets.ravel(), chances.ravel(), len(kinds.class_tags))
        prior = _PRIOR_ITEMS / len(kinds.market_tags)
        self._rarities = (len(vectors) + _PRIOR_ITEMS) / (sizes + prior)
        """For each market, the inverse of its share of the catalog."""
        self._certainty = chances.max(axis=1).astype(float)

    def _classify(self, items: Integers, vectors: Vectors, words: list[Words]) -> None:
        kinds = shipped_kinds()
        chances = kinds.chances(kinds.cosines(vectors), kinds.shared_words(words))
        of_markets = kinds.by_market(chances)
        own_kinds, of_kinds = likeliest(chances, _KINDS)
        markets, in_markets = likeliest(of_markets, _MARKETS)
        related = (kinds.goes_with[markets] * in_markets[:, :, None]).sum(axis=1)
        others, in_others = likeliest(related, _RELATED_MARKETS)
        staples = (kinds.is_staple_of[own_kinds] * of_kinds[:, :, None]).sum(axis=1)
        served, in_served = likeliest(staples, _SERVED_MARKETS)
        all_markets = len(kinds.kind_tags) + np.hstack([markets, others, served])
        self._classes[items] = np.hstack([own_kinds, all_markets])
        self._weights[items] = np.hstack([likeness(of_kinds), in_markets, in_others, in_served])
        self._projected[items] = kinds.projected(vectors)
        self._travel[items] = (chances * kinds.is_travel).sum(axis=1)

    def markets(self) -> tuple[Integers, Floats]:
        """Return the tags and the chances of each item's likeliest markets, in a row each."""
        tags = shipped_kinds().class_tags[self._classes[:, _OF_MARKETS]]
        return tags, self._weights[:, _OF_MARKETS].astype(float)

    def served_markets(self) -> tuple[Integers, Floats]:
        """Return the same of the markets of which each item may be a staple."""
        tags = shipped_kinds().class_tags[self._classes[:, _OF_SERVED]]
        return tags, self._weights[:, _OF_SERVED].astype(float)

    def evidence(self, interests: InterestTable, items: Integers) -> KindEvidence:
        """Compare each of the interests with each of these items."""
        kinds, classes, weights = shipped_kinds(), self._classes[items], self._weights[items]
        # An item's rows of factors each sum up one part of its classes.
        parts = _OF_KINDS, _OF_MARKETS, _OF_MARKETS, _OF_RELATED, _OF_SERVED
        factors = np.zeros((len(items), len(parts), _WIDTH))
        for row, part in enumerate(parts):
            factors[:, row, part] = weights[:, part]
        factors[:, 2, _OF_MARKETS] *= self._rarities[classes[:, _OF_MARKETS]]
        sums = factors @ _by_class(interests).take(classes, axis=0)
        same_kind, same_market, market_lift, related_market, staple = sums.transpose(1, 2, 0).copy()
        projected = self._projected[items].astype(np.float32)
        products = kinds.projected(interests.rows["vector"]) @ projected.T
        return KindEvidence(
            cosine=products.astype(float) / DIRECTION_LENGTH**2,
            same_kind=same_kind,
            same_market=same_market,
            market_lift=market_lift,
            related_market=related_market,
            staple=staple,
            item_certainty=self._certainty[items],
            item_travel=self._travel[items],
        )


def _by_class(interests: InterestTable) -> Floats:
    """Return the interests' weights, with a row for each kind and market, and a column for each."""
    kinds, tags = shipped_kinds(), interests.tags
    found, classes = kinds.class_finder.find(tags["tag"])
    table = np.zeros((len(kinds.class_tags), len(interests.rows)))
    table[classes, tags["interest"][found]] = tags["weight"][found]
    return table
