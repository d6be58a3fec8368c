"""The loaded model, with all that is judged by its vectors."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from clustering.meaning.categories import Categories
from clustering.meaning.encoder import Encoder, States
from clustering.meaning.examples import category_examples, examples
from clustering.meaning.folder import examples_file
from clustering.meaning.item_index import ITEM_MEANING, ItemMeanings
from clustering.meaning.listed import listed
from clustering.meaning.spaces import VECTOR_LENGTH, Cosines, Spaces, Topics, Vectors, as_vectors
from clustering.meaning.subjects import Subjects
from clustering.shared_cache import SharedCache

_RECENT_TOPICS = SharedCache(2**25)
_PULL, _PULL_TEMPERATURE = 0.5, 0.04
_PRECISION = 2**14


def example_states(folder: Path) -> States:
    """What the folder keeps in `examples_file()`, as it takes seconds."""
    return Encoder(folder).states(each.text for each in examples())


class Model:
    """Make it in the process that uses it, after any fork."""

    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        states = np.load(folder / examples_file())
        self._spaces = Spaces(states, [each.language for each in examples()])
        topics = self._spaces.topics(states)
        with_examples = Cosines(topics)
        self.subjects = Subjects(with_examples)
        topics = topics[: len(category_examples())]
        self.categories = Categories(topics, with_examples)
        self._landmarks = self._spaces.vectors(topics).astype(np.float32)

    def item_meanings(self, texts: Sequence[str]) -> ItemMeanings:
        meanings, topics = np.zeros(len(texts), ITEM_MEANING), self._topics(texts, lone_spaces=True)
        meanings["vector"] = self._spaces.vectors(topics)
        for meaning, topic, text in zip(meanings, topics, texts, strict=True):
            if named := self.categories.named_by(topic, text):
                meaning["category"], meaning["weight"] = named.id, named.weight
        return meanings

    def interest_vector(self, topic: Topics) -> Vectors:
        """Drawn towards the nearest examples: pages speak of details, and ads of the kind."""
        if not topic.any():
            return as_vectors(topic)
        vector = self._spaces.vectors(topic).astype(np.float32)
        cosines = (self._landmarks @ vector).astype(np.float64) / VECTOR_LENGTH**2
        odds = np.exp(cosines / _PULL_TEMPERATURE)
        shares = np.rint(odds / odds.sum() * _PRECISION).astype(np.float32)
        near = np.flatnonzero(shares)
        kind = (shares[near] @ self._landmarks[near]).astype(np.float64) / _PRECISION
        return as_vectors(vector + _PULL * kind)

    def topics(self, texts: Iterable[str]) -> dict[str, Topics]:
        """A popular page is encoded by only one of the pool's processes."""
        found = {text: _RECENT_TOPICS.get(text) or b"" for text in texts}
        if new := [text for text in found if not found[text]]:
            for text, topic in zip(new, self._topics(new, lone_spaces=False), strict=True):
                found[text] = topic.astype(np.int16).tobytes()
                _RECENT_TOPICS.put(text, found[text])
        return {text: np.frombuffer(found[text], np.int16).astype(np.float64) for text in found}

    def _topics(self, texts: Iterable[str], *, lone_spaces: bool) -> Topics:
        """A text of only generic words is like nothing."""
        bare = [listed("generic-words").taken_from(text).strip(" ,") for text in texts]
        has_words = np.array([any(map(str.isalpha, text)) for text in bare], dtype=bool)
        states = self._encoder.states(bare, lone_spaces=lone_spaces)
        return np.asarray(self._spaces.topics(states) * has_words[:, None])
