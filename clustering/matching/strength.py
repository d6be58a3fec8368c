"""Works out the strength of a match: the chance that the item's advertiser would accept it."""

from itertools import compress, product
from typing import get_args

import numpy as np

from clustering.arrays import Flags, Floats, Integers
from clustering.interests.interest import Ground
from clustering.logistic import Features
from clustering.matching.evidence import Evidence, WordEvidence
from clustering.matching.scores import Scores

# Among many items, more look like a match by chance. So between these sizes of a catalog, the odds
# of a match fall with this power of the size, to a half. It was chosen with the default floor.
_CROWDING = 0.3
_SMALL_CATALOG = 300
_LARGE_CATALOG = 3000
# The further chance that an advertiser accepts an interest whose first keyword they chose.
_CHOSEN_KEYWORD = 0.5
# Only the likeliest markets are compared. This stands for the chance that both are in another.
_LEAST_CHANCE = 0.001
# From these cosines on, the pages' main words and the vectors are named among a match's grounds.
_NAMED_WORDS = 0.1
_NAMED_MEANING = 0.25
# So is meaning, from this chance of related markets on.
_NAMED_MARKET = 0.05
# Each set of grounds stands at the place whose bits, from the highest, tell which it has.
_SETS_OF_GROUNDS = [
    tuple(compress(get_args(Ground), flags)) for flags in product((False, True), repeat=3)
]

EITHER_WAY = (
    "length of the title",
    "certainty of the item",
    "certainty of the interest",
    "unsold",
    "shopping",
)
"""The features that may count for a match or against it. All others can only count for it."""


def strengths(evidence: Evidence, scores: Scores) -> Floats:
    """Return the strength of each pair, whether or not it is vetoed."""
    fitted = scores.strength.chances(strength_features(evidence))
    if not evidence.has_meaning.all():
        by_words = scores.strength_by_words.chances(word_features(evidence))
        fitted = np.where(evidence.has_meaning, fitted, by_words * _has_keywords(evidence.words))
    # A page that was read in passing says less of its reader, for a category too.
    trust = np.where(evidence.interests.rows["is_passing"], scores.passing, 1)[:, None]
    fitted = with_odds_times(fitted, crowding(evidence.catalog_size) * trust)
    if evidence.are_apart.any():
        # A trip goes to one place. Other goods may well come from elsewhere.
        travel = np.maximum(evidence.interests.rows["travel"][:, None], evidence.kinds.item_travel)
        fitted = fitted * (1 - travel * evidence.are_apart)
    # The fit knows what anybody would accept. An advertiser also accepts what they asked for: an
    # interest that really is in their category, and often one with their keyword.
    # Where only words count, the title is such a keyword too.
    is_named = evidence.words.has_name & ~evidence.has_meaning
    chosen = np.maximum(evidence.words.own_keyword**2, is_named)
    asked_for = np.maximum(evidence.targeted * trust, _CHOSEN_KEYWORD * chosen)
    return np.asarray((1 - (1 - fitted) * (1 - asked_for)).round(4))


def crowding(size: Integers) -> Floats:
    """Return the factor on the fitted odds of a match in a catalog of this size."""
    return np.asarray((size.clip(_SMALL_CATALOG, _LARGE_CATALOG) / _SMALL_CATALOG) ** -_CROWDING)


def with_odds_times(chances: Floats, factor: Floats | float) -> Floats:
    """Return the chances whose odds are so many times those of these."""
    scaled = chances * factor
    return np.asarray(scaled / (scaled + 1 - chances))


def strength_features(evidence: Evidence) -> Features:
    words, kinds, interests = evidence.words, evidence.kinds, evidence.interests.rows[:, None]
    # A galaxy or a window is a platform only where both are about related goods.
    platform_lead = words.platform_lead * kinds.related_market
    return {
        "share of the title": words.share_of_title,
        **_keyword_features(words),
        "advertiser's keyword in the pages": words.own_keyword_in_pages,
        "same platform": np.sqrt(platform_lead.clip(0)),
        "no rival platform": -np.sqrt((-platform_lead).clip(0)),
        "cosine": evidence.cosines,
        "cosine by kinds": kinds.cosine,
        "same kind": kinds.same_kind,
        "same market": np.log(kinds.same_market + _LEAST_CHANCE),
        "related market": np.sqrt(kinds.related_market),
        "staple": kinds.staple,
        "length of the title": np.log1p(evidence.title_words),
        "certainty of the item": kinds.item_certainty,
        "certainty of the interest": interests["certainty"].astype(float),
        "unsold": np.sqrt(interests["unsold"].astype(float)),
        "shopping": interests["shopping_share"].astype(float),
    }


def word_features(evidence: Evidence) -> Features:
    """Return the features that need no model. Without one, an interest has no main words either."""
    return {
        "keywords' share of the title": evidence.words.keywords_share_of_title,
        **_keyword_features(evidence.words),
        "length of the title": np.log1p(evidence.title_words),
    }


def _keyword_features(words: WordEvidence) -> Features:
    return {
        "keywords in the title": np.sqrt(words.keywords_in_title),
        "first keyword in the title": words.has_name.astype(float),
        "keywords in the description": np.sqrt(words.keywords_in_description),
        "advertiser's keyword": words.own_keyword,
    }


def _has_keywords(words: WordEvidence) -> Flags:
    """Tell whether the item has any word of the interest's keywords that is not generic."""
    shared = words.keywords_in_title + words.keywords_in_description + words.own_keyword
    return (shared > 0) | words.has_name


def grounds(evidence: Evidence, interests: Integers, items: Integers) -> list[list[Ground]]:
    """Return the kinds of evidence that speak for the pairs in these rows and columns."""
    words = evidence.words
    is_near = evidence.cosines >= _NAMED_MEANING
    is_related = evidence.kinds.related_market >= _NAMED_MARKET
    by_words = _has_keywords(words) | (words.main_words >= _NAMED_WORDS)
    by_meaning = evidence.has_meaning & (is_near | is_related)
    places = 4 * by_words + 2 * by_meaning + (evidence.targeted > 0)
    return [[*_SETS_OF_GROUNDS[place]] for place in places[interests, items].tolist()]
