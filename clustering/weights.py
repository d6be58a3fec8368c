"""How much each term says about each page of a day."""

from collections import Counter
from collections.abc import Sequence
from math import log, sqrt
from typing import Literal

from scipy.sparse import csr_array
from sklearn.feature_extraction import DictVectorizer

from clustering.text.terms import Term

Weighting = Literal["rarity", "tfidf"]

_UNSHARED = 0.5


def weigh(pages: Sequence[Sequence[Term]], weighting: Weighting = "rarity") -> csr_array:
    """A row for each page and a column for each term."""
    spread = Counter(term.key for page in pages for term in page)

    def weight(term: Term) -> float:
        idf = 1 + log((1 + len(pages)) / (1 + spread[term.key]))
        if weighting == "tfidf":
            return term.times * idf
        if term.size > 2:
            return 0  # Its words and their pairs already speak for a long compound.
        return term.salience * sqrt(idf) * (_UNSHARED if spread[term.key] == 1 else 1)

    rows = ({term.key: weight(term) for term in page} for page in pages)
    return csr_array(DictVectorizer().fit_transform(rows))
