"""Tells what kind of goods, service or subject a text is about, and so to which market it belongs.

A kind is as narrow as a shop's shelf: cat food, or car insurance. A market is some kinds that the
same people buy: cat food and cat litter, but not dog food. Some markets go with each other, as
tyres do with car insurance. A department, such as pets, has several markets.
`python -m fitting.relevance` learns them from examples.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags, Floats, Integers
from clustering.matching.tags import TagFinder, ranges, word_tag
from clustering.meaning.encoder import scaled
from clustering.meaning.spaces import Vectors
from clustering.text.word_parts import with_parts

KINDS_FILE = files("clustering.matching") / "kinds.npz"
DIRECTION_LENGTH = 1024
# A text has the tags of so many of its likeliest departments.
_DEPARTMENTS = 3
# A sea horse is no horse: for a kind that lacks the rest of a name, a part has only this much of
# its weight. After the root of the sum, that is a quarter.
_PART_OF_NAME = 1 / 16


class Words(NamedTuple):
    """The words of a text, by their stems."""

    weights: Mapping[str, float]
    """Only their ratios count."""
    name: Collection[str] = ()
    """The words that name its subject together."""


class Classified(NamedTuple):
    """What a text is about."""

    kinds: dict[int, float]
    """The tags of its likeliest kinds, with their `likeness`."""
    markets: dict[int, float]
    """The tags of its likeliest markets, with their chances."""
    departments: dict[int, float]
    unsold: float
    """The chance that it is reading for which nobody advertises, such as news of diplomacy."""
    travel: float
    """The chance that it is about a trip, a stay or an outing."""


@dataclass(frozen=True)
class Kinds:
    """The classifier. Its matrices hold whole numbers, so that no batch changes a sum."""

    kind_tags: NDArray[np.int64]
    market_tags: NDArray[np.int64]
    market_starts: Integers
    """The kinds stand market by market, and this is the number of each market's first."""
    department_tags: NDArray[np.int64]
    department_starts: Integers
    """Likewise, for the markets in departments."""
    goes_with: Flags
    """A row and a column for each market. Each goes with itself too."""
    is_staple_of: Flags
    """A row for each kind and a column for each market: whether nearly all its people need it."""
    is_unsold: Flags
    is_travel: Flags
    mean: Vectors
    projection: NDArray[np.int8]
    """It keeps what tells kinds apart, and shrinks what does not: language, brand and style."""
    directions: NDArray[np.int16]
    """A column for each kind, with the direction of its examples and of its market's."""
    word_tags: NDArray[np.int64]
    """A sorted entry for each word and each kind whose examples have it."""
    word_kinds: NDArray[np.int16]
    word_weights: NDArray[np.float16]
    names: NDArray[np.int64]
    """A row for each name by which people call a kind: its tag, and the kind's number."""
    sharpness: Floats
    """What the cosine with a kind's direction, and its words, count in its log-odds."""

    def classify(
        self, vectors: Vectors, words: Sequence[Words], *, kinds: int, markets: int
    ) -> list[Classified]:
        """Return what each text is about, with so many of its likeliest kinds and markets."""
        chances = self.chances(self.cosines(vectors), self.shared_words(words))
        of_markets = self.by_market(chances)
        of_departments = np.add.reduceat(of_markets, self.department_starts, axis=1)
        own_kinds, of_kinds = likeliest(chances, kinds)
        return list(
            map(
                Classified,
                _by_tag(self.kind_tags, own_kinds, likeness(of_kinds)),
                _by_tag(self.market_tags, *likeliest(of_markets, markets)),
                _by_tag(self.department_tags, *likeliest(of_departments, _DEPARTMENTS)),
                (chances * self.is_unsold).sum(axis=1).tolist(),
                (chances * self.is_travel).sum(axis=1).tolist(),
            )
        )

    def chances(self, cosines: Floats, shared_words: Floats) -> Floats:
        """Return a row for each text, with the chance of each kind."""
        odds = np.exp(self.sharpness[0] * cosines + self.sharpness[1] * shared_words)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def by_market(self, chances: Floats) -> Floats:
        return np.add.reduceat(chances, self.market_starts, axis=1)

    def projected(self, vectors: Vectors) -> NDArray[np.float32]:
        """Return the vectors after the projection, at the length of a direction."""
        rows = (vectors.astype(np.float32) - self.mean) @ self._as_floats[0]
        return scaled(rows.astype(float), DIRECTION_LENGTH).astype(np.float32)

    def cosines(self, vectors: Vectors) -> Floats:
        products = self.projected(vectors) @ self._as_floats[1]
        return np.asarray(products.astype(float) / DIRECTION_LENGTH**2)

    def shared_words(self, texts: Sequence[Words]) -> Floats:
        """Return a row for each text, with what its words say for each kind.

        Each further word adds less, or a monitor's list of ports would make it an adapter. Words
        that no kind has, such as most brands, do not weaken the others.
        """
        totals = np.zeros((len(texts), len(self.kind_tags)))
        for total, (whole_words, name) in zip(totals, texts, strict=True):
            weights = {
                stem: weight
                for stem, weight in with_parts(whole_words).items()
                if word_tag(stem) in self._known_words
            }
            tags = np.array([*map(word_tag, weights)], np.int64)
            ends = self.word_tags.searchsorted(tags, "right")
            entries, words = ranges(self.word_tags.searchsorted(tags), ends)
            kinds = self.word_kinds[entries]
            values = _say(np.array([*weights.values()]))[words] * self.word_weights[entries]
            if len(name) > 1:
                is_part = np.array([stem in name for stem in weights], bool)[words]
                parts = np.bincount(kinds[is_part], minlength=len(total))
                values[is_part & (parts[kinds] < len(name))] *= _PART_OF_NAME
            total += np.bincount(kinds, values, len(total))
        return np.sqrt(totals)

    @cached_property
    def class_tags(self) -> NDArray[np.int64]:
        """The tags of all kinds, and then those of all markets."""
        return np.concatenate([self.kind_tags, self.market_tags])

    @cached_property
    def class_finder(self) -> TagFinder:
        return TagFinder(self.class_tags)

    @cached_property
    def by_name(self) -> dict[int, list[int]]:
        """The numbers of the kinds that have each name, by its tag."""
        kinds: dict[int, list[int]] = {}
        for tag, kind in self.names.tolist():
            kinds.setdefault(tag, []).append(kind)
        return kinds

    @cached_property
    def _known_words(self) -> frozenset[int]:
        return frozenset(self.word_tags.tolist())

    @cached_property
    def _as_floats(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The two matrices. Their products stay below 2**24, and so are exact in this type."""
        return self.projection.astype(np.float32), self.directions.astype(np.float32)


@cache
def shipped_kinds() -> Kinds:
    return Kinds(**np.load(str(KINDS_FILE)))


def _say(weights: Floats) -> Floats:
    """Return how much each of a text's words counts.

    Square roots keep one word from deciding against all the others, as it may have another sense.
    A text of very few words has less of a say.
    """
    return np.asarray(np.sqrt(weights / (weights.sum() or 1) * len(weights) / (len(weights) + 1)))


def likeliest(chances: Floats, most: int) -> tuple[Integers, Floats]:
    """Return for each row its likeliest columns, and their chances."""
    columns = np.sort(np.argpartition(-chances, most, axis=1)[:, :most], axis=1)
    return columns, np.take_along_axis(chances, columns, 1)


def likeness(chances: Floats) -> Floats:
    """Return the roots of each row's shares, so that the product of two like rows is 1."""
    return np.asarray(np.sqrt(chances / chances.sum(axis=1, keepdims=True)))


def _by_tag(tags: NDArray[np.int64], columns: Integers, values: Floats) -> list[dict[int, float]]:
    rows = zip(tags[columns].tolist(), values.tolist(), strict=True)
    return [dict(zip(*row, strict=True)) for row in rows]
