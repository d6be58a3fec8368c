"""Defines learned weights, and applies them to the scores of a catalog's items."""

from collections.abc import Callable
from functools import partial
from math import log
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from clustering.arrays import Floats, Integers
from clustering.learning.features import ItemFeatures, kind_tags, main_kinds
from clustering.logistic import chances_of
from clustering.matching.interest_table import InterestTable
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.folder import model_version
from clustering.meaning.spaces import VECTOR_LENGTH

# A score is the chance of being chosen from among ten, so an ordinary item has these log-odds.
ORDINARY = log(1 / 9)
# This stands in place of a kind's tag, in a weight that holds for all people.
EVERYBODY = 0
# As JSON, so many cells take 848 kB, which with the rest fits into one record of Kafka.
MAX_CELLS = 53_000
CELL = np.dtype(
    [
        ("subject", "<i8"),  # The tag of an item, or of a market of items.
        ("kind", "<u2"),  # A place in `Weights.kinds`.
        ("weight", "<f2"),
    ]
)
DIRECTION = np.dtype("<f2")
"""Products of these with a vector's bytes add up exactly, so every machine gets the same score."""


class Weights(BaseModel, frozen=True):
    """What was learned from outcomes. All weights are in log-odds, and none is of one person."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)

    format: Literal[1] = 1
    until: Annotated[int, Field(ge=0, lt=2**35)]
    """No case that they were fitted on is later than this, in epoch seconds."""
    slope: Annotated[float, Field(gt=0, lt=100)]
    """What the score without weights is multiplied by."""
    model: str
    """The version of the model to whose vectors `direction` applies."""
    direction: bytes = Field(repr=False)
    """An item gets the product of its vector with this, less `centre`. So like items do alike."""
    centre: float
    kinds: list[Annotated[int, Field(ge=-(2**63), lt=2**63)]] = Field(repr=False)
    """The tags of the cells' kinds of interest. One may be `EVERYBODY`."""
    cells: bytes = Field(repr=False)
    """An array of `CELL`."""

    @model_validator(mode="after")
    def _has_whole_arrays(self) -> Self:
        direction, cells = self.arrays()
        is_finite = np.isfinite(direction).all() and np.isfinite(cells["weight"]).all()
        if not is_finite or len(direction) != DIMENSIONS or any(cells["kind"] >= len(self.kinds)):
            raise ValueError("its arrays are damaged")
        return self

    def arrays(self) -> tuple[Floats, NDArray[np.void]]:
        """Return the direction and the cells."""
        direction = np.frombuffer(self.direction, DIRECTION).astype(float)
        return direction, np.frombuffer(self.cells, CELL)


class WeightedItems:
    """Weights, laid out for the items of one catalog so that a ranking only looks them up."""

    def __init__(self, weights: Weights, items: ItemFeatures) -> None:
        direction, cells = weights.arrays()
        subjects, rows = np.unique(cells["subject"], return_inverse=True)
        tags = np.array(weights.kinds, np.int64)[cells["kind"]]
        self._slope = weights.slope
        self._rows = _places(subjects, np.column_stack([items.tags, items.markets]))
        """For each item, its own place among the subjects and its market's, or -1."""

        for_all = tags == EVERYBODY
        of_subjects = np.bincount(rows[for_all], cells["weight"][for_all], len(subjects) + 1)
        self._own = of_subjects[self._rows[:, 0]].astype(float)
        if weights.model == model_version():
            products = np.einsum("ij,j->i", items.vectors, direction) / VECTOR_LENGTH
            self._own += (products - weights.centre) * items.vectors.any(axis=1)

        kinds = _places(kind_tags(), tags)  # A later release may have dropped a kind.
        keys = (rows * len(kind_tags()) + kinds)[kinds >= 0]
        order = np.argsort(keys)
        self._keys = keys[order]
        self._values = np.append(cells["weight"][kinds >= 0][order].astype(float), 0)

    def adjuster(self, interests: InterestTable, items: Integers) -> Callable[[Floats], Floats]:
        """Return the function that weighs a person's log-odds of choosing each of these items."""
        return partial(self.log_odds, items, *main_kinds(interests))

    def log_odds(self, items: Integers, kinds: Integers, shares: Floats, plain: Floats) -> Floats:
        """Weigh the `plain` log-odds. Kinds and shares are one person's, or a row for each item."""
        keys = self._rows[items][:, :, None] * len(kind_tags()) + kinds[..., None, :]
        with_kinds = (self._values[_places(self._keys, keys)] * shares[..., None, :]).sum((1, 2))
        return np.asarray(
            ORDINARY + self._slope * (plain - ORDINARY) + self._own[items] + with_kinds
        )

    def chances_for_anybody(self, items: Integers) -> Floats:
        """Return the items' scores for a person of whom nothing is known."""
        return chances_of(ORDINARY + self._own[items])


def _places(known: Integers, wanted: Integers) -> Integers:
    """Return the place of each wanted value among the sorted known ones, or -1."""
    if not len(known):
        return np.full(wanted.shape, -1)
    places = known[:-1].searchsorted(wanted)
    return np.where(known[places] == wanted, places, -1)
