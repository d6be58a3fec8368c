"""Fits weights on cases, with as much shrinkage as the cases ask for.

The log-odds that a showing is chosen are the sum of three groups of terms:

1. What is there anyway: the score without weights, and how much this person, and people with their
   kinds of interest, choose at all. Of these only the score's slope is published.
2. The item: a weight of its own, and one from its vector, which like items share.
3. The item with the person's kinds of interest, and likewise the item's market with them.

The second and third are each left out unless people agree on them more than they would by chance.
"""

from math import ceil, log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from clustering.arrays import Floats, Integers
from clustering.learning import shrinkage
from clustering.learning.cases import Cases, bounded_counts
from clustering.learning.features import NO_MARKET, ItemFeatures, kind_tags
from clustering.learning.pooling import pooled
from clustering.learning.regression import Block, Regression
from clustering.learning.weights import CELL, DIRECTION, EVERYBODY, MAX_CELLS, Weights
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.folder import model_version
from clustering.meaning.spaces import VECTOR_LENGTH

# Chance alone passes the test of items in this share of fits.
_LEVEL_FOR_ITEMS = 0.05
# The test of items with kinds is stricter, since they have far more weights to go wrong.
_LEVEL_FOR_KINDS = 0.01
# One effect shows in four cells: of the item and of its market, with a market and its department.
_OVERLAP = 4
# This prior hardly holds the overall rate or the slope back.
_WIDE_VARIANCE = 4.0
# Interests keep at least this slope, so that they still order the items that do equally well.
_MIN_SLOPE = 0.1
_HOUR_SECONDS = 3600


class _Cells(NamedTuple):
    """Weights that each belong to one subject and one kind of interest."""

    design: csr_array
    subjects: NDArray[np.int64]
    kinds: NDArray[np.int64]


def fit(cases: Cases, items: ItemFeatures, min_users: int) -> Weights | None:
    """Return the weights, or None if the cases show nothing that chance would not.

    No weight rests on fewer than `min_users` people.
    """
    if len(np.unique(cases["user"][cases["chosen"] > 0])) < min_users:
        return None
    if (cases["chosen"] == cases["shown"]).all():
        return None
    fitting = _Fitting(cases, items, min_users)
    fitting.add_items()
    fitting.add_kinds()
    return fitting.weights()


class _Fitting:
    """A fit in progress. It begins with the first group of terms."""

    def __init__(self, cases: Cases, items: ItemFeatures, min_users: int) -> None:
        self._cases, self._items, self._min_users = cases, items, min_users
        self._flips = shrinkage.flips_for(len(cases))
        self._cells: dict[str, _Cells] = {}
        self._axes, self._mean = np.zeros((DIMENSIONS, 0)), np.zeros(DIMENSIONS)
        self._evidence: list[float] = []
        """The log Bayes factor of each group that has passed its test."""

        shown, chosen = bounded_counts(cases)
        is_known = ~np.isnan(cases["log_odds"])
        plain = np.where(is_known, cases["log_odds"], 0).astype(float)
        plain -= is_known * plain.sum() / max(1, is_known.sum())
        self._regression = Regression(shown, chosen, plain + logit(chosen.sum() / shown.sum()))
        overall = csr_array(np.column_stack([plain, is_known, ~is_known]))
        self._regression.add(overall=Block(overall, _WIDE_VARIANCE))
        self._users = _design(np.unique(cases["user"], return_inverse=True)[1], 1)
        self._regression.add(
            users=self._shrunk(self._users),
            kinds=self._shrunk(_design(cases["kinds"], cases["shares"])),
        )

    def add_items(self) -> None:
        """Add the items' own weights and those of their vectors, if they pass the test."""
        positions, columns = np.unique(self._cases["item"], return_inverse=True)
        design = _design(columns, 1)
        information = self._regression.variances @ design
        vectors = self._items.vectors[positions] / VECTOR_LENGTH
        _centre(vectors, information)
        finding = shrinkage.of_items(self._by_user(design), information, vectors, self._flips)
        if finding.p_value > _LEVEL_FOR_ITEMS:
            return
        self._evidence.append(finding.evidence[0])
        people = csr_array(design.T @ self._users)
        is_common = np.diff(people.indptr) >= self._min_users
        tags = self._items.tags[positions[is_common]]
        self._cells["items"] = own = _Cells(
            design[:, is_common], tags, np.full(len(tags), EVERYBODY)
        )

        np.divide(self._items.vectors[positions], VECTOR_LENGTH, out=vectors)
        rare = np.flatnonzero(~is_common & vectors.any(axis=1))
        rare = rare[np.argsort(self._items.markets[positions[rare]], kind="stable")]
        vectors[rare] = pooled(vectors[rare], people[rare], self._min_users)
        self._mean = _centre(vectors, information)
        # Along their main axes the vectors are uncorrelated, which makes the fit quick.
        self._axes = np.linalg.eigh(vectors.T @ (vectors * information[:, None]))[1]
        self._regression.add(
            items=Block(own.design, finding.variances[0]),
            vectors=Block(design, finding.variances[1], vectors @ self._axes),
        )

    def add_kinds(self) -> None:
        """Add the weights of items and of their markets with kinds, if they pass the test."""
        cells = {
            "items_with_kinds": self._with_kinds(self._items.tags),
            "markets_with_kinds": self._with_kinds(self._items.markets),
        }
        findings = [
            shrinkage.of_cells(
                self._by_user(each.design), self._information(each.design), self._flips
            )
            for each in cells.values()
        ]
        both = shrinkage.Finding([], findings[0].evidence + findings[1].evidence)
        if both.p_value <= _LEVEL_FOR_KINDS:
            self._evidence.append(both.evidence[0])
            self._cells |= cells
            blocks = (
                Block(each.design, finding.variances[0] / _OVERLAP)
                for each, finding in zip(cells.values(), findings, strict=True)
            )
            self._regression.add(**dict(zip(cells, blocks, strict=True)))

    def weights(self) -> Weights | None:
        """Return what is published of the fit, or None if no group has passed."""
        if not self._evidence:
            return None
        fitted = self._regression.weights
        # The score gives way to what was learned only as far as that is sure to be no accident.
        sureness = expit(max(self._evidence) + log(_LEVEL_FOR_KINDS))
        direction = self._axes @ fitted.get("vectors", np.zeros(self._axes.shape[1]))
        kinds, cells = self._packed_cells()
        return Weights(
            # To the second, it would be one person's time.
            until=ceil(self._cases["time"].max() / _HOUR_SECONDS) * _HOUR_SECONDS,
            slope=round(max(_MIN_SLOPE, 1 + sureness * fitted["overall"][0]), 3),
            model=model_version(),
            direction=direction.astype(DIRECTION).tobytes(),
            centre=round(float(self._mean @ direction), 3),
            kinds=kinds.tolist(),
            cells=cells.tobytes(),
        )

    def _packed_cells(self) -> tuple[Integers, NDArray[np.void]]:
        """Return the tags of the kinds, and as many cells as there is room for."""
        parts = [
            (own.subjects, own.kinds, self._regression.weights[name], self._information(own.design))
            for name, own in self._cells.items()
        ]
        subjects, tags, weights, information = map(np.concatenate, zip(*parts, strict=True))
        kept = np.argsort(-(weights**2) * information, kind="stable")[:MAX_CELLS]
        kinds, places = np.unique(tags[kept], return_inverse=True)
        cells = np.zeros(len(kept), CELL)
        cells["subject"], cells["kind"], cells["weight"] = subjects[kept], places, weights[kept]
        return kinds, np.sort(cells)

    def _with_kinds(self, of_items: NDArray[np.int64]) -> _Cells:
        """Return the cells of these subjects with kinds, where enough people are behind them."""
        subjects, rows = np.unique(of_items, return_inverse=True)
        items, kinds = self._cases["item"], kind_tags()
        design = _design(
            (rows * len(kinds)).astype(np.int32)[items, None] + self._cases["kinds"],
            self._cases["shares"] * (of_items != NO_MARKET)[items, None],
        )
        keys, columns = np.unique(design.indices, return_inverse=True)
        design = csr_array(
            (design.data, columns.astype(np.int32), design.indptr), (len(items), len(keys))
        )
        is_common = self._people(design) >= self._min_users
        rows, places = np.divmod(keys[is_common], len(kinds))
        return _Cells(design[:, is_common], subjects[rows], kinds[places])

    def _shrunk(self, design: csr_array) -> Block:
        sums = self._regression.residuals @ design
        return Block(design, shrinkage.variance_of(sums, self._information(design)))

    def _information(self, design: csr_array) -> Floats:
        return np.asarray(self._regression.variances @ design.power(2))

    def _by_user(self, design: csr_array) -> csr_array:
        """Return each person's sum of residuals for each column."""
        return csr_array(self._users.T.multiply(self._regression.residuals)) @ design

    def _people(self, design: csr_array) -> Integers:
        """Count the people behind each column."""
        return np.bincount((self._users.T.tocsr() @ design).indices, minlength=design.shape[1])


def _centre(vectors: Floats, information: Floats) -> Floats:
    """Take their weighted mean off the vectors in place, and return it. Zero vectors stay so."""
    has_vector = np.asarray(vectors.any(axis=1))
    mean = information @ vectors / (information @ has_vector or 1)
    np.subtract(vectors, mean, out=vectors, where=has_vector[:, None])
    return np.asarray(mean)


def _design(columns: Integers, values: ArrayLike) -> csr_array:
    """Return a matrix with a row for each case, which has these values in these columns."""
    columns = columns.reshape(len(columns), -1)
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    filled = np.broadcast_to(values, columns.shape).astype(np.float32).ravel()
    design = csr_array((filled, columns.astype(np.int32).ravel(), starts))
    design.eliminate_zeros()
    return design
