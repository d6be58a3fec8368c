"""Finds the learned weights among the rules, and lays them out for a catalog."""

import logging
from functools import lru_cache

from pydantic import ValidationError

from clustering.learning.features import ItemFeatures
from clustering.learning.weights import WeightedItems, Weights
from clustering.matching.matcher import Matcher
from streams.catalog.catalog import Catalog
from streams.records.rules import Rules

log = logging.getLogger(__name__)

# These are the ids of the two rules. Each holds whole weights, so no reader sees half a change.
IN_USE = "current"
PREVIOUS = "previous"


def weights_in_use(rules: Rules) -> Weights | None:
    return _parsed(rules.of_kind("weights").get(IN_USE))


def weighted_items(catalog: Catalog, matcher: Matcher, rules: Rules) -> WeightedItems | None:
    """Return the weights in use for a catalog and its matcher, or None if there are none."""
    if text := rules.of_kind("weights").get(IN_USE):
        return _laid_out(catalog, matcher, text)
    _laid_out.cache_clear()  # It would keep an old catalog in memory.
    return None


def item_features(catalog: Catalog, matcher: Matcher) -> ItemFeatures:
    return ItemFeatures.of([item.id for item in catalog.items], matcher)


@lru_cache(1)
def _laid_out(catalog: Catalog, matcher: Matcher, text: str) -> WeightedItems | None:
    weights = _parsed(text)
    return WeightedItems(weights, item_features(catalog, matcher)) if weights else None


def _parsed(text: str | None) -> Weights | None:
    """Return the weights in a rule. Unreadable ones, as of a later release, count as none."""
    try:
        return Weights.model_validate_json(text) if text else None
    except ValidationError:
        log.warning("The learned weights cannot be read, so scores do without them")
        return None
