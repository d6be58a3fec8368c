"""Places a text in the taxonomy, and says how likely that is to be right.

A classifier gives the probability of each class, from the text's latent and from its words. A class
is a category of the taxonomy, or something finer, such as dog food, which lies under any number of
them. A category's chance is the sum of the classes under it.

`python -m fitting.categories` fits the classifier.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import csr_array

from clustering.arrays import Floats, Integers
from clustering.meaning.folder import PACKAGE
from clustering.meaning.spaces import LATENT_LENGTH, Latents
from clustering.meaning.sure_categories import sure_categories
from clustering.meaning.taxonomy import Category, lineage, taxonomy
from clustering.meaning.word_pieces import Vocabulary, WeightedWords

CLASSES_FILE = PACKAGE / "categories.npz"
CALIBRATION_FILE = PACKAGE / "categories.json"


@dataclass(frozen=True)
class Classes:
    """What has been learned from the examples of each class."""

    names: NDArray[np.str_]
    category_ids: NDArray[np.str_]
    """The categories that each class lies under, with spaces between them. It may have none."""
    examples: Integers
    """The number of each class's examples."""
    branch_sizes: Integers
    """For each class, the number of classes in its top-level branch."""
    directions: NDArray[np.int16]
    """A row for each class, no longer than a latent. Their products are then exact in float32."""
    pieces: NDArray[np.str_]
    """The pieces of words that the examples have."""
    piece_counts: Integers
    """Three rows: a piece's number, a class's number, and how many of its examples have it."""

    @classmethod
    def load(cls) -> Self:
        return cls(**np.load(str(CLASSES_FILE)))


class Calibration(BaseModel, frozen=True):
    """The weights of the evidence in a class's log-odds, which are fitted on real pages.

    A text's length is the logarithm of the number of its words.
    """

    latent: float
    latent_by_length: float
    words: float
    words_by_length: float
    latent_alone: float
    """The latent's weight where no words are given."""
    log_examples: float
    log_branch_size: float
    min_chance: float
    """A category with a lower chance is not given."""

    @classmethod
    @cache
    def load(cls) -> Self:
        return cls.model_validate_json(CALIBRATION_FILE.read_bytes())


@dataclass(frozen=True)
class Evidence:
    """What speaks for each class, with a row for each text."""

    latent: Floats
    words: Floats | None = None
    lengths: Floats | None = None


class Categories:
    """The classifier. No result depends on the other texts of a batch."""

    def __init__(self, classes: Classes, calibration: Calibration) -> None:
        self.class_names: list[str] = classes.names.tolist()
        """What the columns of `probabilities` stand for."""
        self.ids = list(taxonomy())
        """What the columns of `chances` stand for."""
        self.calibration = calibration
        self._classes = classes
        self._directions = classes.directions.T.astype(np.float32)
        self._vocabulary = Vocabulary(classes.pieces.tolist())
        self._piece_weights = _piece_weights(classes)

        columns = {id: column for column, id in enumerate(self.ids)}
        lies_under = np.zeros((len(columns), len(self.class_names)), bool)
        for number, ids in enumerate(classes.category_ids.tolist()):
            lies_under[[columns[each] for id in ids.split() for each in lineage(id)], number] = True
        self._lies_under = csr_array(lies_under, dtype=np.float64)

    @classmethod
    def load(cls) -> Self:
        return cls(Classes.load(), Calibration.load())

    def of(self, latents: Latents, words: Sequence[WeightedWords]) -> list[list[Category]]:
        """Return each text's categories, the likeliest first. A text may have none."""
        return list(map(self.chosen, self.chances(self.probabilities(latents, words))))

    def probabilities(
        self, latents: Latents, words: Sequence[WeightedWords] | None = None
    ) -> Floats:
        """Return a row for each latent, with the probability of each class. A row adds up to 1.

        For a text that has not been analysed, `word_pieces.words_of` gives the words.
        """
        return self.weighed(self.evidence(latents, words))

    def chances(self, probabilities: Floats) -> Floats:
        """Return a row for each row of `probabilities`, with the chance of each category."""
        return np.asarray(self._lies_under @ probabilities.T).T

    def support(self, words: Sequence[Sequence[str]], probabilities: Floats) -> list[Floats]:
        """Return how much each of a text's words speaks for the classes that the text is in.

        Each text has its list in `words`, and its row in `probabilities`.
        """
        sizes = list(map(len, words))
        rows = self._vocabulary.rows([{word: 1} for own in words for word in own])
        shared = (rows @ self._piece_weights).tocoo()
        texts = np.repeat(np.arange(len(words)), sizes)[shared.row]
        totals = np.bincount(shared.row, shared.data * probabilities[texts, shared.col], sum(sizes))
        return np.split(np.sqrt(totals), np.cumsum(sizes)[:-1])

    def evidence(self, latents: Latents, words: Sequence[WeightedWords] | None) -> Evidence:
        products = (latents.astype(np.float32) @ self._directions).astype(np.float64)
        if words is None:
            return Evidence(products / LATENT_LENGTH**2)
        shared = (self._vocabulary.rows(words) @ self._piece_weights).toarray()
        lengths = np.log1p([len(each) for each in words])[:, None]
        # The first word that a text shares with a class says more than each further one.
        return Evidence(products / LATENT_LENGTH**2, np.sqrt(shared), lengths)

    def weighed(self, evidence: Evidence) -> Floats:
        """Return the probabilities of the classes, as the softmax of the weighed evidence."""
        weights = self.calibration
        if evidence.words is None or evidence.lengths is None:
            logits = weights.latent_alone * evidence.latent
        else:
            latent_weights = weights.latent + weights.latent_by_length * evidence.lengths
            logits = latent_weights * evidence.latent
            logits += (weights.words + weights.words_by_length * evidence.lengths) * evidence.words
        logits += weights.log_examples * np.log(self._classes.examples)
        logits += weights.log_branch_size * np.log(self._classes.branch_sizes)
        odds = np.exp(logits)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def chosen(self, chances: Floats) -> list[Category]:
        least = self.calibration.min_chance
        likely = {self.ids[n]: chances.item(n) for n in np.flatnonzero(chances >= least).tolist()}
        return sure_categories(likely, least)


def _piece_weights(classes: Classes) -> csr_array:
    """Return how much each piece speaks for each class. One that many classes have says little."""
    pieces, owners, counts = classes.piece_counts
    shares = np.sqrt(counts.astype(np.float64))
    weights = shares / np.sqrt(np.bincount(pieces, shares))[pieces]
    return csr_array((weights, (pieces, owners)), shape=(len(classes.pieces), len(classes.names)))
