"""Tells which interests of one user's days are the same, by a fitted score."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from clustering.arrays import Flags, Floats, Matrix, blocks
from clustering.interests.interest import Interest
from clustering.interests.keyword_pieces import piece_vector
from clustering.interests.merging import Occurrence
from clustering.interests.scores import shipped_score
from clustering.logistic import Features
from clustering.meaning.taxonomy import lineage
from clustering.text.clean import caseless
from clustering.text.scripts import CJK

# Two groups join if their score is above this. The fit has moved its bias to suit.
_EVEN_CHANCE = 0.5
# Unrelated interests reach this cosine of words by chance. It keeps the logarithm finite.
_CHANCE_WORDS = 0.004
# Scripts without spaces go by pairs of letters, whose cosine reaches this by chance.
_CHANCE_PAIRS = 0.1
# A group with no more evidence than this has wholly faded, as one page has after twelve days.
_FADED_EVIDENCE = 0.01
# Fading eases the way only into an interest of about this many pages. Two strays make no interest.
_ESTABLISHED_PAGES = 20


class Groups:
    """Groups of occurrences. At first each is alone, and a group keeps its first member's number.

    Each table has, for each pair of groups, a sum over all pairs of their members. From sums of
    cosines, the cosine of the groups' centres follows without going back to the members.
    """

    def __init__(self, occurrences: Sequence[Occurrence]) -> None:
        interests = [each.interest for each in occurrences]
        self.members = {number: [number] for number in range(len(interests))}
        self._meaning = _vector_cosines(interests)
        self._words = _cosines(list(map(_words, interests)))
        self._keywords = _keyword_cosines(interests)
        self._agreements = _agreements(interests)
        self._sizes = np.ones(len(interests))
        self._pages = np.array([max(1, each.pages) for each in occurrences], float)
        self._evidence = np.array([each.evidence for each in occurrences], float)

    def join(self, kept: int, gone: int) -> None:
        """Move the members of one group into another."""
        self.members[kept] += self.members.pop(gone)
        tables = self._meaning, self._words, self._keywords, *self._agreements.values()
        for sums in (*tables, self._sizes, self._pages, self._evidence):
            sums[kept] += sums[gone]
        for sums in tables:
            sums[:, kept] += sums[:, gone]

    def have_vectors(self, rows: slice) -> Flags:
        """Tell, for these groups with all groups, whether both have vectors."""
        has_vector = self._meaning.diagonal() > 0
        return np.outer(has_vector[rows], has_vector)

    def features(self, rows: slice) -> Features:
        """Return the features of these groups with all groups."""
        pairs = np.outer(self._sizes[rows], self._sizes)
        means = {name: sums[rows] / pairs for name, sums in self._agreements.items()}
        meaning, log_pages = _normalised(self._meaning, rows), np.log(self._pages)
        more_pages = np.maximum.outer(log_pages[rows], log_pages)
        fewer_pages = np.minimum.outer(log_pages[rows], log_pages)
        # The centre of members that share few words is somewhat like anything.
        breadth = np.log(self._sizes**2 / np.maximum(self._words.diagonal(), 1))
        faded = np.clip(np.log(self._evidence) / np.log(_FADED_EVIDENCE), 0, 1)
        established = np.minimum(1, more_pages / np.log(_ESTABLISHED_PAGES))
        return means | {
            "meaning": meaning,
            "meaning across languages": meaning * means["other language"],
            "words": np.log(_normalised(self._words, rows) + _CHANCE_WORDS),
            "keywords": np.sqrt(_normalised(self._keywords, rows)),
            "single page": (fewer_pages == 0).astype(float),
            "pages of the smaller": fewer_pages,
            "pages of the larger": more_pages,
            "faded": np.maximum.outer(faded[rows], faded) * established,
            "breadth": np.maximum.outer(breadth[rows], breadth),
        }


def shipped_chances(groups: Groups, rows: slice) -> Floats:
    """Return, for these groups with all groups, the score that the two are one interest."""
    return chances_of(groups.features(rows), groups.have_vectors(rows))


def chances_of(features: Features, have_vectors: Flags) -> Floats:
    """Return the score of pairs with these features. Those without vectors go by words alone."""
    chances = shipped_score("sameness", with_model=True).chances(features)
    if have_vectors.all():
        return chances
    by_words = shipped_score("sameness", with_model=False).chances(features)
    return np.where(have_vectors, chances, by_words)


def alike(
    occurrences: Sequence[Occurrence],
    chances: Callable[[Groups, slice], Floats] = shipped_chances,
) -> list[list[int]]:
    """Return groups of the occurrences' positions. The likeliest two join, while any are likely."""
    if len(occurrences) < 2:
        return [[0]] * len(occurrences)
    groups, is_left = Groups(occurrences), np.ones(len(occurrences), dtype=bool)
    links = np.vstack([chances(groups, rows) for rows in blocks(len(occurrences))])
    np.fill_diagonal(links, 0)
    while True:
        kept, gone = sorted(divmod(int(links.argmax()), len(links)))
        if max(links[kept, gone], links[gone, kept]) <= _EVEN_CHANCE:
            return list(map(sorted, groups.members.values()))
        groups.join(kept, gone)
        is_left[gone] = False
        links[kept] = links[:, kept] = chances(groups, slice(kept, kept + 1))[0] * is_left
        links[gone] = links[:, gone] = links[kept, kept] = 0


def _words(interest: Interest) -> Mapping[str, float]:
    """Return an interest's main words. Without the model, those of its keywords stand in."""
    return interest.words or {
        stem: keyword.weight
        for keyword in reversed(interest.matching_keywords)
        for stem in (keyword.stems or caseless(keyword.term)).split()
    }


def _keyword_cosines(interests: Sequence[Interest]) -> Matrix:
    """Return the cosines of the keywords' pieces, without what chance gives."""
    rows = [piece_vector((k.term, k.weight) for k in each.matching_keywords) for each in interests]
    in_pairs = [sum(w * w for piece, w in row.items() if CJK.search(piece)) for row in rows]
    chance = _CHANCE_PAIRS * np.sqrt(np.outer(in_pairs, in_pairs))
    return np.asarray(np.maximum(0, _cosines(rows) - chance) / (1 - chance))


def _agreements(interests: Sequence[Interest]) -> dict[str, Matrix]:
    """Return what each pair of interests has in common besides words and meaning, from 0 to 1.

    A field is a top-level category, and two categories are in one branch if one lies under the
    other. People read across a branch, but shop for one kind of thing.
    """
    ids = [each.categories[0].id if each.categories else "" for each in interests]
    sureness = np.array([each.categories[0].weight if each.categories else 0 for each in interests])
    both_sure = np.outer(sureness, sureness)
    same_field = _equal([lineage(id)[-1] if id else "" for id in ids])
    distinct, numbers = np.unique(ids, return_inverse=True)
    is_under = np.array([[other in lineage(id) for other in distinct] for id in distinct])
    is_one_branch = (is_under | is_under.T)[np.ix_(numbers, numbers)]
    shopping = np.array([each.shopping_share for each in interests])
    tables = {
        "same category": both_sure * _equal(ids),
        "reading in one branch": both_sure
        * is_one_branch
        * (1 - np.maximum.outer(shopping, shopping)),
        "other category of one field": both_sure * (same_field & ~is_one_branch),
        "other field": both_sure * ~same_field,
        "both shopping": np.minimum.outer(shopping, shopping),
        "other language": ~_equal([each.language for each in interests]),
    }
    return {name: table.astype(np.float32) for name, table in tables.items()}


def _equal(values: Sequence[str]) -> Flags:
    return np.asarray(np.array(values)[:, None] == np.array(values))


def _vector_cosines(interests: Sequence[Interest]) -> Matrix:
    """Return the cosine of each pair of vectors, or 0 where one is missing."""
    missing = [0] * max(len(each.vector) for each in interests)
    vectors = np.array([each.vector or missing for each in interests], dtype=np.float64)
    return _normalised(vectors @ vectors.T)


def _cosines(rows: Sequence[Mapping[str, float]]) -> Matrix:
    """Return the cosine of each pair of sparse vectors."""
    columns: dict[str, int] = {}
    places = [columns.setdefault(word, len(columns)) for row in rows for word in row]
    weights = [weight for row in rows for weight in row.values()]
    table = csr_array(
        (weights, places, np.cumsum([0, *map(len, rows)])), (len(rows), len(columns) + 1), float
    )
    return _normalised((table @ table.T).toarray())


def _normalised(products: Matrix, rows: slice = slice(None)) -> Matrix:
    """Turn these rows of a table of dot products into cosines."""
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.asarray(products[rows] / np.outer(lengths[rows], lengths))
