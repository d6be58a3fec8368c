"""Topic terms by NMF, with synonyms, after Park, Kim, Lee and Lee (2011).

"Enhancing Document Clustering Method using Synonym of Cluster Topic and Similarity".
"""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from clustering.arrays import Flags, Floats, Integers
from clustering.methods.estimator import SparseClustering

NO_TOPIC = -1
_ROUNDS = 300


class TopicNMFClustering(SparseClustering):
    """Sort samples into a given number of topics. The same input gives the same result.

    NMF gives each topic a weight for each term. The topic's terms are those at or above its
    mean. A sample goes to the topic whose terms are closest by cosine. One that has no term of
    any topic is compared with their synonyms, and stands alone if it has none of those either.

    Parameters
    ----------
    n_topics : the number of topics.

    Attributes
    ----------
    labels_ : each sample's cluster, numbered from 0 in order of first appearance.
    topics_ : each sample's row in `components_`, or -1.
    components_ : a row for each topic, with the weights of its terms and 0 for other terms.
    n_clusters_ : the number of clusters, singles included.
    """

    def __init__(self, n_topics: int = 10) -> None:
        self.n_topics = n_topics

    def fit(self, X: Any, y: object = None, synonyms: Callable[[], Any] | None = None) -> Self:
        """`X` has the weight of each term in each sample. `y` is ignored.

        `synonyms` is called if a sample needs it. It returns a matrix of terms by terms, with 1
        where two mean the same.
        """
        X = validate_data(self, X, accept_sparse="csr", dtype=float, ensure_non_negative=True)
        check_scalar(self.n_topics, "n_topics", Integral, min_val=1, max_val=X.shape[0])
        rows = csr_array(normalize(X))
        factors = _factors(rows, min(self.n_topics, X.shape[1]))
        self.components_ = factors * topic_terms(factors.T).T
        terms = normalize(self.components_)
        self.topics_ = _closest(rows, terms)
        if synonyms and rows[lost := np.flatnonzero(self.topics_ == NO_TOPIC)].nnz:
            self.topics_[lost] = _closest(rows[lost] @ csr_array(synonyms()), terms)
        alone = self.n_topics + np.arange(X.shape[0])
        return self._labelled(np.where(self.topics_ == NO_TOPIC, alone, self.topics_))


def topic_terms(W: Floats, cut_offs: ArrayLike | None = None) -> Flags:
    """Which terms (rows) belong to each topic (column): the paper's formulas 5 and 6."""
    least = W.mean(axis=0) * (1 - 1e-9) if cut_offs is None else np.asarray(cut_offs)
    return np.asarray((least <= W) & (W > 0))


def _factors(rows: csr_array, topics: int) -> Floats:
    if not rows.nnz:
        return np.zeros((topics, rows.shape[1]))
    method = NMF(topics, init="nndsvda", max_iter=_ROUNDS, random_state=0)
    # Weights that still move after so many rounds are good enough to choose terms by.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(method.fit(rows).components_)


def _closest(rows: csr_array, terms: Floats) -> Integers:
    cosines = (rows @ terms.T).round(9)
    return np.where(cosines.any(axis=1), cosines.argmax(axis=1), NO_TOPIC)
