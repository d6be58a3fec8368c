"""What the estimators on rows of features have in common."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from clustering.arrays import Integers
from clustering.methods.phases import numbered


class SparseClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _labelled(self, clusters: Integers) -> Self:
        self.labels_ = np.array(numbered(clusters.tolist()))
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self
