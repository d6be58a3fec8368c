"""The two phases of patent JP5461344B2 (figures 16 and 17), on a matrix of similarities.

This stands apart from the estimator because scikit-learn takes a second to import.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from clustering.arrays import Matrix

Membership = Literal["core", "attached", "single"]

# How a linkage folds the similarities of pairs. `average` keeps their sum and divides on use.
_FOLD: dict[str, np.ufunc] = {"single": np.maximum, "complete": np.minimum, "average": np.add}
LINKAGES = tuple(_FOLD)
# Similarities are compared at this precision, so that the mean of 0.7 and 0.1 reaches 0.4.
_DECIMALS = 12
# More than any day has. Beyond it, a matrix in single precision is not doubled in size.
_MAX_DOUBLED_SAMPLES = 8000


class Placement(NamedTuple):
    labels: list[int]
    """Each sample's cluster, numbered from 0 in order of first appearance."""
    roles: list[Membership]


def two_phases(
    similarity: Matrix, threshold: float, linkage: str, attach_linkage: str, attach_floor: float
) -> Placement:
    """See `TwoPhaseClustering`."""
    groups = _merge(similarity, threshold, linkage)
    clusters = [group for group in groups if len(group) > 1]
    lone = [group[0] for group in groups if len(group) == 1]
    joins = _attach(similarity, clusters, lone, attach_linkage, attach_floor)

    leaders = list(range(len(similarity)))
    roles: list[Membership] = ["single"] * len(similarity)
    for cluster in clusters:
        for sample in cluster:
            leaders[sample], roles[sample] = cluster[0], "core"
    for sample, cluster in joins.items():
        leaders[sample], roles[sample] = cluster[0], "attached"
    return Placement(numbered(leaders), roles)


def numbered(clusters: Sequence[int]) -> list[int]:
    """The same clusters, numbered from 0 in order of first appearance."""
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
    return [numbers[cluster] for cluster in clusters]


def _merge(similarity: Matrix, threshold: float, linkage: str) -> list[list[int]]:
    """Phase 1. A cluster lives in the row and column of its earliest sample."""
    links = similarity.astype(
        np.float64 if len(similarity) <= _MAX_DOUBLED_SAMPLES else similarity.dtype
    )
    np.fill_diagonal(links, -np.inf)
    groups = {sample: [sample] for sample in range(len(links))}
    sizes = np.ones(len(links))
    # A merged cluster is never closer to a third than both its parts were. So a row's old
    # maximum stays an upper bound, and needs checking only when it comes out on top.
    bounds = links.max(axis=1).astype(np.float64).round(_DECIMALS)

    while bounds[top := int(bounds.argmax())] >= threshold:
        row = links[top] / (sizes[top] * sizes) if linkage == "average" else links[top]
        row = row.astype(np.float64, copy=False).round(_DECIMALS)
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
        row = similarity[sample, members].astype(np.float64)
        averages = (np.add.reduceat(row, starts) / sizes).round(_DECIMALS)
        links = averages
        if linkage != "average":
            links = _FOLD[linkage].reduceat(row, starts).round(_DECIMALS)
        if (best := links.max()) >= floor:
            joins[sample] = clusters[np.where(links == best, averages, -np.inf).argmax()]
    return joins
