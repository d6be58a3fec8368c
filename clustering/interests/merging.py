"""Tells which interests of one user's days are the same, and makes one of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from math import hypot
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clustering.arrays import Floats, Matrix
from clustering.interests.interest import Interest, Keyword
from clustering.interests.themes import fold, vector
from clustering.meaning.spaces import as_vectors
from clustering.meaning.taxonomy import Category

# Two groups always join from this likeness on.
_SURE = 0.45
# Below it, what two need grows with the distinct pages of the smaller, which has words enough to
# share if it is the same; and it falls with those of the larger, which no chance word can carry.
_PER_PAGE, _FOR_CHANCE = 0.05, 0.25
# Two that have each come back this often would share this much of their words, if they were one.
_RECURRING, _SHARED_WORDS = 5, 0.1
# Two that so many days have told apart, each with several pages, need this likeness.
_PARTED_DAYS, _SEVERAL_PAGES, _SAME = 3, 1.5, 0.55
# From these cosines on, meaning stands in for shared words: across languages, and within one.
_TRANSLATED, _SYNONYMOUS = 0.36, 0.6
_FEW_WORDS = 0.003
_WITHOUT_MEANING = 0.3
_KEYWORDS, _CATEGORIES, _WORDS = 10, 3, 60
_LEAST_CATEGORY = 0.15


class Weighed(NamedTuple):
    interest: Interest
    pages: float
    evidence: float
    day: int


def alike(members: Sequence[Weighed]) -> list[list[int]]:
    """Groups of positions, each in order. The two whose centres are most alike join, while any are.

    Words and meaning must both agree. The words alone tell Kenya from Tanzania.
    """
    groups = {number: [number] for number in range(len(members))}
    if len(groups) < 2:
        return list(groups.values())
    # A group's row has the sums of its members' cosines, which give those of its centre.
    words, meaning = _both_cosines([each.interest for each in members])
    sizes, pages = np.ones(len(words)), np.array([max(1, each.pages) for each in members], float)

    parted = _parted(members)

    def joinable(rows: int | slice) -> Floats:
        lengths = np.sqrt(words.diagonal() * meaning.diagonal())
        products = np.maximum(0, meaning[rows]) * words[rows]
        likeness = np.sqrt(products / np.multiply.outer(lengths[rows], lengths))
        # Reading a page again adds nothing.
        distinct = np.maximum(1, pages * sizes / words.diagonal())
        needed = _PER_PAGE * np.minimum.outer(distinct[rows], distinct)
        needed += _FOR_CHANCE / np.maximum.outer(distinct[rows], distinct)
        shared = words[rows] / np.sqrt(np.multiply.outer(words.diagonal()[rows], words.diagonal()))
        needed[(np.minimum.outer(sizes[rows], sizes) >= _RECURRING) & (shared < _SHARED_WORDS)] = 1
        needed = np.where(parted[rows] >= _PARTED_DAYS, _SAME, np.minimum(needed, _SURE))
        return np.where((likeness >= needed) & (sizes > 0), likeness, 0)

    links = joinable(slice(None))
    np.fill_diagonal(links, 0)
    while True:
        kept, gone = sorted(divmod(int(links.argmax()), len(links)))
        if not links[kept, gone]:
            return [sorted(group) for group in groups.values()]
        groups[kept] += groups.pop(gone)
        for sums in (words, meaning, parted):
            sums[kept] += sums[gone]
            sums[:, kept] += sums[:, gone]
        sizes[kept], sizes[gone] = len(groups[kept]), 0
        pages[kept] += pages[gone]
        links[kept] = links[:, kept] = joinable(kept)
        links[gone] = links[:, gone] = links[kept, kept] = 0


def merge(members: Sequence[Weighed], weight: float, taken: Collection[str]) -> Interest:
    """The heaviest member comes first. The label is none of those `taken`, if there is a choice.

    News of a disaster brings no ads, and takes none from the interest that it touches.
    """
    members = [each for each in members if not each.interest.is_tragic] or members
    first = members[0].interest
    total = sum(each.evidence for each in members)
    shares = [(each.interest, each.evidence / total) for each in members]
    labels = _sums(({each.label: 1}, share) for each, share in shares)
    keywords = _keywords(shares) if len(members) > 1 else first.keywords
    choices = [*_heaviest(labels, len(labels)), *(keyword.term for keyword in keywords)]
    label = next((each for each in choices if fold(each) not in taken), choices[0])
    own = {"label": label, "weight": weight, "keywords": keywords}
    if len(members) == 1:
        return first.model_copy(update=own)
    categories = _sums(({c.id: c.weight for c in each.categories}, s) for each, s in shares)
    words = _heaviest(_sums((each.words, share) for each, share in shares), _WORDS)
    length = hypot(*words.values())
    vectors = [np.array(each.vector) * share for each, share in shares if each.vector]
    return first.model_copy(
        update=own
        | {
            "categories": [
                Category.of(id, round(weight, 2))
                for id, weight in _heaviest(categories, _CATEGORIES).items()
                if weight >= _LEAST_CATEGORY
            ],
            "words": {word: words[word] / length for word in words},
            "vector": as_vectors(np.sum(vectors, axis=0)).tolist() if vectors else [],
        }
    )


def _parted(members: Sequence[Weighed]) -> Matrix:
    """1 for two that one day told apart, although each had several pages, in one language."""
    places = np.array([f"{each.day} {each.interest.language}" for each in members])
    is_firm = np.array([each.pages > _SEVERAL_PAGES for each in members])
    return np.asarray((places[:, None] == places) & np.outer(is_firm, is_firm), dtype=float)


def _both_cosines(interests: Sequence[Interest]) -> tuple[Matrix, Matrix]:
    """Of their words and of their vectors. An interest without a vector has only its keywords."""
    has_meaning = np.array([bool(each.vector) for each in interests])
    words, meaning = np.zeros((2, len(interests), len(interests)))
    if not has_meaning.all():
        words += _cosines([vector((k.term, k.weight) for k in each.keywords) for each in interests])
        meaning += _WITHOUT_MEANING
    if known := [each for each in interests if each.vector]:
        vectors = np.array([each.vector for each in known], dtype=np.float64)
        among = np.ix_(has_meaning, has_meaning)
        meaning[among] = _normalised(vectors @ vectors.T)
        languages = np.array([each.language for each in known])
        start = np.where(languages[:, None] == languages, _SYNONYMOUS, _TRANSLATED)
        shared = np.maximum(_cosines(list(map(_words, known))), meaning[among] - start)
        words[among] = np.maximum(shared, _FEW_WORDS)
    np.fill_diagonal(words, 1)
    np.fill_diagonal(meaning, 1)
    return words, meaning


def _words(interest: Interest) -> Mapping[str, float]:
    """It has none if each of its pages is sensitive by itself."""
    stems = ((stem, each.weight) for each in interest.keywords for stem in each.stems.split())
    return interest.words or dict(stems)


def _cosines(rows: Sequence[Mapping[str, float]]) -> Matrix:
    columns: dict[str, int] = {}
    places = [columns.setdefault(word, len(columns)) for row in rows for word in row]
    weights = [weight for row in rows for weight in row.values()]
    table = csr_array(
        (weights, places, np.cumsum([0, *map(len, rows)])), (len(rows), len(columns) + 1), float
    )
    return _normalised((table @ table.T).toarray())


def _normalised(products: Matrix) -> Matrix:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.asarray(products / np.outer(lengths, lengths))


def _keywords(shares: Sequence[tuple[Interest, float]]) -> list[Keyword]:
    """Spellings with the same stems are one keyword."""
    spelt = [{k.stems or fold(k.term): k for k in each.keywords} for each, _ in shares]
    firsts = {stems: keyword for own in reversed(spelt) for stems, keyword in own.items()}
    weights = ({stems: keyword.weight for stems, keyword in own.items()} for own in spelt)
    best = _heaviest(_sums(zip(weights, (s for _, s in shares), strict=True)), _KEYWORDS)
    top = max(best.values(), default=1)
    return [firsts[s].model_copy(update={"weight": round(best[s] / top, 3)}) for s in best]


def _sums(parts: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for weights, share in parts:
        for name, weight in weights.items():
            totals[name] = totals.get(name, 0) + weight * share
    return totals


def _heaviest(weights: Mapping[str, float], count: int) -> dict[str, float]:
    return {name: weights[name] for name in nlargest(count, weights, key=weights.__getitem__)}
