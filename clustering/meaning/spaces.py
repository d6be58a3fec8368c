"""Turns the model's states, whose cosines crowd together, into vectors that can be compared.

All that is learned here comes from the shipped examples, so no text's vector depends on traffic.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clustering.meaning.encoder import DIMENSIONS, States, scaled

# A latent is rounded to whole numbers at this Euclidean length.
LATENT_LENGTH = 1024
# A vector has this length, the greatest at which nearly all of its coordinates fit in a byte.
VECTOR_LENGTH = 400
# The projections are multiplied by this and rounded, so that their products are exact.
_PRECISION = 2**14
# This regularises the whitening: the larger it is, the less the main directions are shrunk.
_DAMPING = 3

Latents = NDArray[np.float64]
"""A text's latent is its state without the mean and the language directions. It tells a subject."""
Vectors = NDArray[np.int8]
"""A vector is a partly whitened latent, which is better at telling one product from the next."""


class Spaces:
    """The two linear maps that turn states into latents, and latents into vectors."""

    def __init__(self, states: States, languages: Sequence[str]) -> None:
        """Learn the maps from the examples' states, and the language of each."""
        self._mean = np.rint(states.mean(axis=0))
        centred, language_of = states - self._mean, np.array(languages)
        # The directions that tell languages apart say nothing of a text's subject.
        means = [centred[language_of == each].mean(axis=0) for each in np.unique(language_of)]
        language_directions = np.linalg.svd(np.array(means), full_matrices=False).Vh[:-1]
        projection = np.eye(DIMENSIONS) - language_directions.T @ language_directions
        self._to_latent = np.rint(projection * _PRECISION)
        latents = self.latents(states)
        variances, axes = np.linalg.eigh(latents.T @ latents)
        shrunk = axes / np.sqrt(variances / variances.mean() + _DAMPING)
        self._to_vector = np.rint(shrunk @ axes.T * _PRECISION)

    def latents(self, states: States) -> Latents:
        return scaled((states - self._mean) @ self._to_latent, LATENT_LENGTH)

    def vectors(self, latents: Latents) -> Vectors:
        return as_vectors(latents @ self._to_vector)


def as_vectors(rows: NDArray[np.float64]) -> Vectors:
    """Scale rows to `VECTOR_LENGTH`, with one byte for each coordinate."""
    return scaled(rows, VECTOR_LENGTH).clip(-127, 127).astype(np.int8)


def blend(latents: Sequence[Latents]) -> Latents:
    """Return the latent that has the mean direction of these."""
    return latents[0] if len(latents) == 1 else scaled(np.sum(latents, axis=0), LATENT_LENGTH)
