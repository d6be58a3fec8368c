"""Two-phase clustering, after patent JP5461344B2 (figures 16 and 17)."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_symmetric, validate_data

Matrix = NDArray[np.float64]

# How a linkage folds the similarities of pairs. `average` keeps their sum and divides on use.
_FOLD: dict[str, np.ufunc] = {"single": np.maximum, "complete": np.minimum, "average": np.add}
# Similarities are compared at this precision, so that the mean of 0.7 and 0.1 reaches 0.4.
_DECIMALS = 12
_BLOCK_ROWS = 500


class TwoPhaseClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Form tight clusters, then attach the samples that were left alone.

    Phase 1 merges the two most similar clusters while they reach `threshold`. In phase 2 each
    lone sample joins its most similar cluster, as phase 1 left it. Lone samples never join each
    other, so a sample between two clusters cannot chain them together.

    Ties go to the earliest samples; in phase 2, first to the higher average similarity.

    Parameters
    ----------
    threshold : the similarity at which phase 1 still merges (the patent's `sim1`).
    linkage : "single" (the best pair), "complete" (the worst) or "average" (`p1_link`).
    attach_linkage : the same choice, for phase 2 (`p2_link`).
    attach_floor : the least similarity at which a lone sample joins. The patent has 0.
    affinity : "cosine" for rows of features, or "precomputed" for a similarity matrix.

    Attributes
    ----------
    labels_ : each sample's cluster, numbered from 0 in order of first appearance.
    roles_ : "core" (phase 1), "attached" (phase 2) or "single" (a cluster of its own).
    n_clusters_ : the number of clusters, singles included.
    """

    def __init__(
        self,
        threshold: float = 0.08,
        linkage: str = "average",
        attach_linkage: str = "average",
        attach_floor: float = 0.06,
        *,
        affinity: str = "cosine",
    ) -> None:
        self.threshold = threshold
        self.linkage = linkage
        self.attach_linkage = attach_linkage
        self.attach_floor = attach_floor
        self.affinity = affinity

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster `X`, dense or sparse. `y` is ignored."""
        self._check_parameters()
        similarity = self._similarity(X)
        groups = _merge(similarity, self.threshold, self.linkage)
        clusters = [group for group in groups if len(group) > 1]
        lone = [group[0] for group in groups if len(group) == 1]
        joins = _attach(similarity, clusters, lone, self.attach_linkage, self.attach_floor)

        leaders = list(range(len(similarity)))
        roles = ["single"] * len(similarity)
        for cluster in clusters:
            for sample in cluster:
                leaders[sample], roles[sample] = cluster[0], "core"
        for sample, cluster in joins.items():
            leaders[sample], roles[sample] = cluster[0], "attached"

        numbers = {leader: number for number, leader in enumerate(dict.fromkeys(leaders))}
        self.labels_ = np.array([numbers[leader] for leader in leaders])
        self.roles_ = np.array(roles)
        self.n_clusters_ = len(numbers)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags

    def _check_parameters(self) -> None:
        choices = {
            "linkage": list(_FOLD),
            "attach_linkage": list(_FOLD),
            "affinity": ["cosine", "precomputed"],
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        for name in ("threshold", "attach_floor"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and np.isfinite(float(value))):
                raise ValueError(f"{name} must be a finite number, not {value!r}")

    def _similarity(self, X: Any) -> Matrix:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        if self.affinity == "cosine":
            return _cosines(X)
        X = check_symmetric(X, raise_exception=True)
        return X if isinstance(X, np.ndarray) else np.asarray(X.toarray())


def _cosines(features: Any) -> Matrix:
    """Multiply in blocks: the whole sparse product would be larger than the dense result."""
    rows = normalize(features)
    count = rows.shape[0]
    cosines = np.empty((count, count))
    for start in range(0, count, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        cosines[block] = safe_sparse_dot(rows[block], rows.T, dense_output=True)
    return cosines


def _merge(similarity: Matrix, threshold: float, linkage: str) -> list[list[int]]:
    """Phase 1. A cluster lives in the row and column of its earliest sample."""
    links = similarity.copy()
    np.fill_diagonal(links, -np.inf)
    groups = {sample: [sample] for sample in range(len(links))}
    sizes = np.ones(len(links))
    # A merged cluster is never closer to a third than both its parts were. So a row's old
    # maximum stays an upper bound, and needs checking only when it comes out on top.
    bounds = links.max(axis=1).round(_DECIMALS)

    while bounds[top := int(bounds.argmax())] >= threshold:
        row = links[top] / (sizes[top] * sizes) if linkage == "average" else links[top]
        row = row.round(_DECIMALS)
        nearest = int(row.argmax())
        if row[nearest] < bounds[top]:
            bounds[top] = row[nearest]
            continue
        kept, gone = sorted((top, nearest))
        links[kept] = links[:, kept] = _FOLD[linkage](links[kept], links[gone])
        links[:, gone] = links[kept, kept] = bounds[gone] = -np.inf
        sizes[kept] += sizes[gone]
        groups[kept] += groups.pop(gone)
    return list(groups.values())


def _attach(
    similarity: Matrix, clusters: list[list[int]], lone: list[int], linkage: str, floor: float
) -> dict[int, list[int]]:
    """Phase 2: the cluster that each lone sample joins, for those that join one."""
    if not clusters:
        return {}
    members = np.concatenate(clusters)
    sizes = np.array([len(cluster) for cluster in clusters])
    starts = sizes.cumsum() - sizes
    joins = {}
    for sample in lone:
        row = similarity[sample, members]
        averages = (np.add.reduceat(row, starts) / sizes).round(_DECIMALS)
        links = averages
        if linkage != "average":
            links = _FOLD[linkage].reduceat(row, starts).round(_DECIMALS)
        if (best := links.max()) >= floor:
            joins[sample] = clusters[np.where(links == best, averages, -np.inf).argmax()]
    return joins
