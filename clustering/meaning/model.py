"""Holds the loaded model, and the classifiers that judge texts by its states."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from clustering.meaning.categories import Categories
from clustering.meaning.encoder import DIMENSIONS, Encoder, States
from clustering.meaning.examples import category_examples, examples
from clustering.meaning.folder import examples_file
from clustering.meaning.listed import listed
from clustering.meaning.purposes import Purposes
from clustering.meaning.spaces import VECTOR_LENGTH, Latents, Spaces, Vectors, as_vectors
from clustering.meaning.subjects import SubjectNetwork, SubjectOdds
from clustering.shared_cache import SharedCache

# The pool's processes share 32 MiB of the states of recent texts.
_RECENT_STATES = SharedCache(2**25)
# An interest's vector gains this much of the mean of the examples that are nearest to it.
_PULL = 0.5
# The softmax that weighs those examples has this temperature. A lower one takes fewer of them.
_PULL_TEMPERATURE = 0.04
# Their weights are multiplied by this and rounded, so that the sum is exact in any order.
_PRECISION = 2**14


def example_states(folder: Path) -> States:
    """Encode the shipped examples. That takes seconds, so `examples_file()` keeps the result."""
    return Encoder(folder).states(each.text for each in examples())


class Model:
    """The encoder, with the spaces and the classifiers that are built on it.

    It may be made before a fork, but must read no text until after it.
    """

    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        states = np.load(folder / examples_file())
        self._spaces = Spaces(states, [each.language for each in examples()])
        latents = self._spaces.latents(states[: len(category_examples())])
        self._subjects = SubjectNetwork.load()
        self.categories = Categories.load()
        self.purposes = Purposes.load()
        self._example_vectors = self._spaces.vectors(latents).astype(np.float32)

    def item_vectors(self, texts: Sequence[str]) -> Vectors:
        """Return the vector of each item's text."""
        bare = list(map(without_generic_words, texts))
        return self._spaces.vectors(self._latents(bare, self._encoder.states(bare)))

    def interest_vectors(self, latents: Latents) -> Vectors:
        """Return each interest's vector, drawn towards the nearest of the categories' examples.

        Pages speak of details, whereas ads speak of the kind of thing, as the examples do.
        An empty latent gives zeros.
        """
        vectors = self._spaces.vectors(latents).astype(np.float32)
        cosines = (vectors @ self._example_vectors.T).astype(np.float64) / VECTOR_LENGTH**2
        odds = np.exp(cosines / _PULL_TEMPERATURE)
        shares = np.rint(odds / odds.sum(axis=1, keepdims=True) * _PRECISION).astype(np.float32)
        kinds = (shares @ self._example_vectors).astype(np.float64) / _PRECISION
        return as_vectors((vectors + _PULL * kinds) * latents.any(axis=1, keepdims=True))

    def latents(self, texts: Iterable[str]) -> dict[str, Latents]:
        """Return the latent of each text, by that text."""
        bare = {text: without_generic_words(text) for text in texts}
        latents = self._latents(bare.values(), self.states(bare.values()))
        return dict(zip(bare, latents, strict=True))

    def subject_odds(self, texts: Iterable[str]) -> list[SubjectOdds]:
        """Return for each text the log-odds of each sensitive subject."""
        return self._subjects.odds(self.states(list(map(without_generic_words, texts))))

    def states(self, texts: Collection[str]) -> States:
        """Return a row for each text. A popular page is encoded by only one process of the pool."""
        packed = {text: _RECENT_STATES.get(text) or b"" for text in texts}
        new = [text for text in packed if not packed[text]]
        for text, state in zip(new, self._encoder.states(new, lone_spaces=False), strict=True):
            packed[text] = state.tobytes()
            _RECENT_STATES.put(text, packed[text])
        rows = b"".join(packed[text] for text in texts)
        return np.frombuffer(rows, np.int16).reshape(-1, DIMENSIONS)

    def _latents(self, texts: Iterable[str], states: States) -> Latents:
        """Return the texts' latents. One that had only generic words gets zeros, like nothing."""
        has_words = np.array([any(map(str.isalpha, text)) for text in texts], dtype=bool)
        return np.asarray(self._spaces.latents(states) * has_words[:, None])


def without_generic_words(text: str) -> str:
    """Return a text as the model is to read it."""
    return listed("generic-words").taken_from(text).strip(" ,")
