"""Finds the products that analysts' rejections take from someone with certain interests.

A wrong match comes of a likeness, so the rejected interest is often near the right one: "pointe
shoes" and "running shoes". An interest is therefore spared if it is even more like the item itself.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from clustering.interests.interest import Interest
from clustering.text.clean import caseless
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.records.rejection import (
    MAX_KEYWORDS,
    MAX_REJECTIONS,
    MAX_TERM_CHARS,
    Product,
    Rejection,
    Terms,
    rejections_of,
)
from streams.settings import MeaningSettings
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from clustering.arrays import Floats
    from clustering.text.analyser import Analyser

# Two interests are the same if their score is above this, as when days are merged.
_EVEN_CHANCE = 0.5

_last_read: dict[str, list[Rejection]] = {}
"""The rejections that were last read, under their version."""


def rejected_products(pipeline: Pipeline, interests: Sequence[Interest]) -> set[Product]:
    """Return the products for which any of these interests of single days has been rejected."""
    if not (version := pipeline.rules.version("rejection")):
        return set()
    if version not in _last_read:
        _last_read.clear()
        _last_read[version] = rejections_of(pipeline.rules)
    return set(rejecting_interests(pipeline, _last_read[version], interests))


def rejecting_interests(
    pipeline: Pipeline, rejections: Sequence[Rejection], interests: Sequence[Interest]
) -> dict[Product, set[int]]:
    """Return the products that these rejections take, each with the interests' positions."""
    targets = [
        (each.terms, item) for each in rejections for item in items_of(each, pipeline.catalog)
    ]
    likeness = _likeness(pipeline, [terms for terms, _ in targets], interests)
    near = [(terms, item) for terms, item in targets if (likeness[terms] > _EVEN_CHANCE).any()]
    likeness |= _likeness(pipeline, [_terms_of(item) for _, item in near], interests)
    labels = [caseless(each.label) for each in interests]
    taken: dict[Product, set[int]] = {}
    for terms, item in near:
        to_rejected, to_item = likeness[terms], likeness[_terms_of(item)]
        for position in (to_rejected > _EVEN_CHANCE).nonzero()[0].tolist():
            if to_rejected[position] >= to_item[position] or labels[position] == caseless(terms[0]):
                taken.setdefault(item.product, set()).add(position)
    return taken


def items_of(rejection: Rejection, catalog: Catalog) -> list[Item]:
    """Return the first variant of each of the catalog's products for which a rejection holds.

    A later catalog may have moved its item to another group, or have only the item's variants left.
    """
    listed = catalog.by_id.get(rejection.item)
    products = dict.fromkeys([rejection.product, *([listed.product] if listed else [])])
    return [catalog.variants[each][0] for each in products if each in catalog.variants]


def _terms_of(item: Item) -> Terms:
    """Return the words that describe an item's own subject."""
    return tuple(each[:MAX_TERM_CHARS] for each in (item.title, *item.keywords[:MAX_KEYWORDS]))


def _likeness(
    pipeline: Pipeline, all_terms: Sequence[Terms], interests: Sequence[Interest]
) -> dict[Terms, "Floats"]:
    """Return for each description the chance that it and each of the interests are the same."""
    # This import loads scipy, which a command without rejections need not wait for.
    from clustering.interests.described import sameness_chances

    analyser, meaning = pipeline.reader.analyser, pipeline.settings.meaning
    descriptions = {terms: _described(terms, analyser, meaning) for terms in all_terms}
    chances = sameness_chances(list(descriptions.values()), interests)
    return dict(zip(descriptions, chances, strict=True))


# Each rejection has two descriptions: its interest's and its item's.
@lru_cache(2 * MAX_REJECTIONS)
def _described(terms: Terms, analyser: "Analyser", meaning: MeaningSettings) -> Interest:
    from clustering.interests.described import described
    from streams.model.loading import load_model

    return described(terms, analyser, load_model(meaning))
