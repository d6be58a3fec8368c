"""Tells sensitive subjects and tragedies from ordinary ones, by the model's state for a text.

A small neural network with one hidden layer does this. `python -m fitting.sensitive` fits it.
"""

from dataclasses import dataclass
from importlib.resources import files
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clustering.meaning.encoder import States, scaled

ORDINARY = "ordinary"
TRAGEDY = "tragedy"
NETWORK_FILE = files("clustering.meaning") / "subjects.npz"
INPUT_LENGTH = 1024
"""With weights of one byte, the hidden layer's sums then stay below 2**24 and are exact."""

SubjectOdds = dict[str, float]
"""For each subject, the log-odds that a text is about it and not ordinary."""


@dataclass(frozen=True)
class SubjectNetwork:
    """A network with one hidden layer, which tells a text's sensitive subject from its state.

    All weights are whole numbers, so a text's odds do not depend on the others in its batch.
    """

    subjects: NDArray[np.str_]
    centre: NDArray[np.float64]
    """The mean state of the texts that it was fitted on."""
    hidden_weights: NDArray[np.float32]
    hidden_biases: NDArray[np.float32]
    output_weights: NDArray[np.float64]
    output_biases: NDArray[np.float64]
    output_unit: NDArray[np.float64]
    """The log-odds that an output of 1 stands for."""

    @classmethod
    def load(cls) -> Self:
        return cls(**np.load(str(NETWORK_FILE)))

    def odds(self, states: States) -> list[SubjectOdds]:
        inputs = scaled(states - self.centre, INPUT_LENGTH).astype(np.float32)
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_biases, 0)
        outputs = (hidden @ self.output_weights + self.output_biases) * self.output_unit
        subjects = self.subjects.tolist()
        return [dict(zip(subjects, row, strict=True)) for row in outputs.round(1).tolist()]
