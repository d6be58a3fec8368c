"""Gathers what speaks for or against each pair of an interest and an item."""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Flags, Floats, Integers
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_kinds import KindEvidence
from clustering.matching.item_tags import Place
from clustering.matching.shared_tags import SharedTags

# Shares that are stored in half precision may add up to a little less than 1.
_NEARLY_ALL = 0.99


class WordEvidence(NamedTuple):
    """What shared words say. Each array has a row for each interest and a column for each item."""

    main_words: Floats
    """The cosine of the pages' main words with the words of the item's title and keywords."""
    share_of_title: Floats
    """How much of the item's title and keywords is among the pages' main words."""
    keywords_share_of_title: Floats
    """Likewise, among the interest's keywords."""
    keywords_in_title: Floats
    keywords_in_description: Floats
    own_keyword: Floats
    """The weight of the interest's best keyword that the advertiser chose too."""
    own_keyword_in_pages: Floats
    """Likewise, of its best main word."""
    has_name: Flags
    """Whether the item has all words of the interest's first keyword, unless that is generic."""
    platform_lead: Floats
    """How much more the interest's keywords name the item's platform than a rival, from -1 to 1."""


class Evidence(NamedTuple):
    """All that is known of some pairs. Its arrays broadcast to the shape of `cosines`."""

    interests: InterestTable
    words: WordEvidence
    kinds: KindEvidence
    cosines: Floats
    has_meaning: Flags
    """Whether cosines and kinds count: both have a vector, and the item is not held to words."""
    targeted: Floats
    """The chance that the interest is in a category that the item targets."""
    is_vetoed: Flags
    title_words: Integers
    are_apart: Flags
    """Whether both name places, but in no common region."""
    catalog_size: Integers


def word_evidence(shared: SharedTags) -> WordEvidence:
    weight, keyword, part, name = (
        shared.of_interest[each].astype(float) for each in ("weight", "keyword", "part", "name")
    )
    in_title = shared.at(Place.TITLE) * shared.of_item["weight"]
    rarity = shared.of_item["rarity"]
    keyword_in_title = shared.at(Place.TITLE) * np.sqrt(part) * rarity
    # An advertiser's generic keyword, such as "car", counts if it is the interest's first.
    trust = np.maximum(np.sqrt(rarity), part == 1)
    is_chosen = shared.in_whole(Place.KEYWORD, keyword > 0)
    of_name = shared.at(Place.TITLE) * name
    is_telling = shared.any((of_name > 0) & ((rarity > 0) | (part < 1)) | is_chosen & (part == 1))
    return WordEvidence(
        main_words=shared.total(in_title * weight),
        share_of_title=shared.total(in_title**2 * (weight > 0)),
        keywords_share_of_title=shared.total(in_title**2 * (keyword > 0)),
        keywords_in_title=shared.total(keyword_in_title),
        keywords_in_description=shared.total(shared.at(Place.DESCRIPTION) * part * rarity),
        own_keyword=shared.highest(is_chosen, np.sqrt(keyword) * trust),
        own_keyword_in_pages=shared.highest(
            shared.in_whole(Place.KEYWORD, weight > 0), np.sqrt(weight) * trust
        ),
        has_name=is_telling & (shared.total(of_name) > _NEARLY_ALL),
        platform_lead=shared.highest(shared.at(Place.PLATFORM), weight)
        - shared.highest(shared.at(Place.RIVAL_PLATFORM), weight),
    )


def targeted(shared: SharedTags) -> Floats:
    return shared.highest(shared.at(Place.CATEGORY), shared.of_interest["weight"])


def vetoed(shared: SharedTags) -> Flags:
    """Tell which items exclude the interest, or offer what its reader does without."""
    vetoes = shared.in_whole(Place.NEGATIVE_KEYWORD, shared.of_interest["keyword"] > 0)
    vetoes |= shared.at(Place.NEGATIVE_CATEGORY)
    vetoes |= shared.at(Place.TITLE) & shared.of_interest["is_avoided"]
    return shared.any(vetoes)
