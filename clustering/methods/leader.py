"""Leader clustering in batches, after patent CN103218435A."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from clustering.methods.centres import (
    BATCH_SIZE,
    NO_CENTRE,
    THRESHOLD,
    final_centres,
    first_alike,
    lead,
    merges,
)
from clustering.methods.estimator import SparseClustering


class LeaderClustering(SparseClustering):
    """Group near-copies. A sample is the set of its features that are not 0.

    In a batch, the first free sample becomes a centre and takes all free samples that are like
    it. Batches merge two at a time: a centre of the later batch, with all that it has taken,
    joins the first centre of the earlier batch that is like it.

    Parameters
    ----------
    threshold : the least |A∩B| / √(|A||B|) at which two sets are alike.
    batch_size : the number of samples in a batch.

    Attributes
    ----------
    labels_ : each sample's cluster, numbered from 0 in order of first appearance.
    centres_ : the sample at the centre of each cluster.
    n_clusters_ : the number of clusters, singles included.
    """

    def __init__(self, threshold: float = THRESHOLD, batch_size: int = BATCH_SIZE) -> None:
        self.threshold = threshold
        self.batch_size = batch_size

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster `X`, dense or sparse. `y` is ignored."""
        check_scalar(
            self.threshold, "threshold", Real, min_val=0, max_val=1, include_boundaries="right"
        )
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        sets = csr_array(validate_data(self, X, accept_sparse="csr") != 0, dtype=np.int32)
        rows = np.arange(sets.shape[0])
        centres = np.concatenate(
            [
                start + lead(sets[start : start + self.batch_size], self.threshold)
                for start in rows[:: self.batch_size]
            ]
        )
        for batches in merges(len(rows), self.batch_size):
            early, late = (rows[each][centres[each] == rows[each]] for each in batches)
            found = first_alike(sets[late], sets[early], self.threshold)
            centres[late] = np.where(found == NO_CENTRE, late, early[found])
        self.centres_ = np.unique(centres := final_centres(centres))
        return self._labelled(centres)
