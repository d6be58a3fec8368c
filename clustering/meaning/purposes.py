"""Tells what a page was opened for: to shop, to do a chore, or else to read.

A chore is a look-up that says nothing of a person's interests, such as the weather or a timetable.
Each purpose has a logistic regression. `python -m fitting.purposes` fits them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags, Floats
from clustering.meaning.folder import PACKAGE
from clustering.meaning.spaces import LATENT_LENGTH, Latents
from clustering.meaning.word_pieces import Vocabulary, words_of

PURPOSES_FILE = PACKAGE / "purposes.npz"
PURPOSES = ("shopping", "chore")
"""The columns of all weights and results."""
SHOPPING = PURPOSES.index("shopping")
CHORE = PURPOSES.index("chore")
WEIGHT_UNIT = 2**-10
"""Weights are whole multiples of this, so the sums over a latent are exact in any order."""


@dataclass(frozen=True)
class Purposes:
    """The weights of a page's latent, of its headline's words, and of its being a shop's page."""

    latent_weights: Floats
    pieces: NDArray[np.str_]
    piece_weights: Floats
    offer_weights: Floats
    biases: Floats

    @classmethod
    def load(cls) -> Self:
        return cls(**np.load(str(PURPOSES_FILE)))

    def of(self, latents: Latents, headlines: Sequence[str], are_offers: Sequence[bool]) -> Flags:
        """Return a row for each page, which says for each purpose whether the page has it."""
        by_kind = np.outer(are_offers, self.offer_weights) + self.biases
        by_words = self.by_words(headlines)
        verdicts = np.asarray(self.by_latent(latents) + by_words + by_kind > 0)
        # A false chore loses an interest, so the headline's own words must speak for it too.
        verdicts[:, CHORE] &= (by_words[:, CHORE] > 0) & np.logical_not(are_offers)
        return verdicts

    def by_latent(self, latents: Latents) -> Floats:
        return latents @ self.latent_weights / LATENT_LENGTH

    def by_words(self, headlines: Sequence[str]) -> Floats:
        rows = self._vocabulary.rows(list(map(words_of, headlines)))
        return np.asarray(rows @ self.piece_weights)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.pieces.tolist())
