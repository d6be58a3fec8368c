"""Forms themes, each of which gathers the interests of many users and days in one thing.

Interests with one label in one sense share a key, which depends on nothing else. One interest
stands for each key, and keys join by the score that merges a user's days. So the cost goes with the
number of keys and not of users, and the order in which interests came plays no part.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from clustering.arrays import Floats, blocks
from clustering.interests.interest import Interest
from clustering.interests.keyword_keys import loosely
from clustering.interests.merging import Occurrence
from clustering.interests.sameness import Groups, alike, chances_of
from clustering.interests.theme_keys import label_of
from clustering.meaning.spaces import VECTOR_LENGTH
from clustering.meaning.taxonomy import lineage

# Each key counts as a lasting interest of so many pages, which has not faded. With fewer, the score
# joins more. With this many, about nine in ten of a theme's interests are on one subject, as
# `benchmarks/themes.py` shows.
_PAGES = 50
# `alike` takes cubic time, so it is given neighbourhoods of at most this many keys.
_NEIGHBOURHOOD = 300
# A key is linked with this many others of the nearest meaning.
_NEIGHBOURS = 8
# It is also linked by this many of its first keywords, which is all there is without the model.
_LINKING_KEYWORDS = 3
# Such a link ranks as one of meaning with this cosine.
_KEYWORD_COSINE = 0.5


def form_themes(keys: Sequence[int], examples: Mapping[int, Interest]) -> dict[int, int]:
    """Return each key's theme, whose number is the first of its keys. The commonest come first.

    A key without an example joins the first key with its label, in whatever sense.
    """
    known = [key for key in keys if key in examples]
    occurrences = [Occurrence("", examples[key], _PAGES, evidence=1) for key in known]
    groups = [
        [near[place] for place in group]
        for near in _neighbourhoods(known, [examples[key] for key in known])
        for group in alike([occurrences[number] for number in near], _chances)
    ]
    # The score is loath to join two large groups, and a list would then name one thing twice. So
    # groups also join if their first keys have one label within one top-level category.
    themes: dict[int, int] = {}
    namesakes: dict[tuple[int, str | int], int] = {}
    for group in sorted(groups):
        first, categories = known[group[0]], occurrences[group[0]].interest.categories
        field = lineage(categories[0].id)[-1] if categories else first
        theme = namesakes.setdefault((label_of(first), field), first)
        themes.update((known[number], theme) for number in group)
    by_label: dict[int, int] = {}
    for key in keys:
        themes.setdefault(key, by_label.setdefault(label_of(key), themes.get(key, key)))
    return themes


def _chances(groups: Groups, rows: slice) -> Floats:
    """Return the score, in which a shared keyword counts less between different fields.

    One person seldom uses a name in two senses, so the score trusts a keyword. Many people do.
    """
    features = dict(groups.features(rows))
    features["keywords"] = features["keywords"] * (1 - features["other field"])
    return chances_of(features, groups.have_vectors(rows))


def _neighbourhoods(keys: Sequence[int], interests: Sequence[Interest]) -> list[list[int]]:
    """Divide the positions into sets that `alike` can take, cutting only the weakest links."""
    if len(keys) <= _NEIGHBOURHOOD:
        return [list(range(len(keys)))]
    links = _links_of_meaning(interests)
    first_with: dict[int | str, int] = {}
    for number, (key, interest) in enumerate(zip(keys, interests, strict=True)):
        links.append((1, first_with.setdefault(label_of(key), number), number))
        for keyword in interest.keywords[:_LINKING_KEYWORDS]:
            first = first_with.setdefault(loosely(keyword.term), number)
            links.append((_KEYWORD_COSINE, first, number))
    joined = DisjointSet(range(len(keys)))
    for _, one, other in sorted(links, reverse=True):
        if joined.subset_size(one) + joined.subset_size(other) <= _NEIGHBOURHOOD:
            joined.merge(one, other)
    return list(map(sorted, joined.subsets()))


def _links_of_meaning(interests: Sequence[Interest]) -> list[tuple[float, int, int]]:
    """Return the cosine and the positions of each interest and its nearest neighbours."""
    places = [number for number, each in enumerate(interests) if each.vector]
    if len(places) <= _NEIGHBOURS:
        return []
    # Products of bytes are exact in single precision, so all machines find the same neighbours.
    vectors = np.array([interests[place].vector for place in places], np.float32)
    links = []
    for block in blocks(len(places)):
        for place, products in zip(places[block], vectors[block] @ vectors.T, strict=True):
            least = np.partition(products, -_NEIGHBOURS - 1)[-_NEIGHBOURS - 1]
            nearest = np.flatnonzero(products >= least)[: _NEIGHBOURS + 1].tolist()
            links += [(products.item(n) / VECTOR_LENGTH**2, place, places[n]) for n in nearest]
    return links
