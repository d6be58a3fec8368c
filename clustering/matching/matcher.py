"""Matches interests with the items of a catalog, and ranks items for a person."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.interests.interest import Ground, Interest
from clustering.logistic import Features, chances_of
from clustering.matching.candidates import Candidates
from clustering.matching.choice import choice_features
from clustering.matching.evidence import Evidence, targeted, vetoed, word_evidence
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_kinds import ItemKinds
from clustering.matching.item_tags import ItemTags, ItemText, stem_finder, words_of
from clustering.matching.item_vectors import ItemVectors
from clustering.matching.regions import are_apart
from clustering.matching.scores import shipped_scores
from clustering.matching.shared_tags import SharedTags
from clustering.matching.strength import grounds, strengths
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.spaces import Vectors
from clustering.text.analyser import Analyser


class Match(NamedTuple):
    """An item that suits an interest."""

    item: int
    """The item's position in the catalog."""
    strength: float
    by: list[Ground]


class Choice(NamedTuple):
    """How well an item suits a person."""

    item: int
    """The item's position in the catalog."""
    score: float
    """How likely the person is to choose it, from 0 to 1."""
    interest: int
    """The position of the interest with which it has its strongest match."""
    strength: float
    by: list[Ground]


class Matcher:
    """The index of a catalog's items."""

    def __init__(
        self,
        items: Sequence[ItemText],
        analyser: Analyser,
        vectors: Vectors | None = None,
    ) -> None:
        """`vectors` are those of the items' gists. Without them, only words count."""
        if vectors is None:
            vectors = np.zeros((len(items), DIMENSIONS), np.int8)
        vectors = vectors * np.array([not item.is_exact for item in items], bool)[:, None]
        self.vectors = vectors
        """A row for each item, which is all zeros if only words count for it."""
        self._vectors = ItemVectors(vectors)
        self._has_meaning = np.asarray(vectors.any(axis=1))
        stems = stem_finder(analyser)
        self._tags = ItemTags(items, stems)
        self._kinds = ItemKinds(vectors, lambda item: words_of(items[item], stems))
        self._floors = np.array([item.min_strength for item in items], dtype=float)
        self._candidates = Candidates(self._tags, self._kinds, vectors, self._floors)

    def match(self, interest: Interest | InterestTable) -> Iterator[Match]:
        """Yield the items that suit an interest: the strongest first, and equals in their order.

        A large catalog is searched in rounds, and that order holds within each. The search ends
        when the less promising half of a round has no match. The interest may come as a table of
        one row, which spares classifying it again.
        """
        table = InterestTable.of([interest]) if isinstance(interest, Interest) else interest
        for items in self._candidates.rounds(table):
            evidence = self.evidence(table, items)
            (own,) = strengths(evidence, shipped_scores())
            passing = np.flatnonzero(own >= self._floors[items])
            columns = passing[~evidence.is_vetoed[0, passing]]
            columns = columns[np.lexsort((items[columns], -own[columns]))]
            by = grounds(evidence, np.zeros_like(columns), columns)
            yield from map(Match, items[columns].tolist(), own[columns].tolist(), by)
            if not (passing >= len(items) // 2).any():
                return

    def weigh(
        self, interests: Sequence[Interest], item: int, catalog_size: int = 0
    ) -> list[Match | None]:
        """Return an item's match with each of the interests, however weak, or None for a veto.

        With a `catalog_size`, it matches as it would in a catalog of so many items.
        """
        if not interests:
            return []
        evidence = self.evidence(InterestTable.of(interests), np.array([item]), catalog_size)
        rows = np.arange(len(interests))
        own, by = strengths(evidence, shipped_scores())[:, 0], grounds(evidence, rows, rows * 0)
        return [
            None if evidence.is_vetoed[row, 0] else Match(item, own.item(row), by[row])
            for row in rows
        ]

    def choices(
        self,
        interests: InterestTable,
        items: Integers,
        adjust: Callable[[Floats], Floats] | None = None,
    ) -> list[Choice]:
        """Rank items for a person with at least one interest: the best first, and equals as given.

        An item that one of the interests vetoes is left out, unless another one matches it.
        `adjust` may turn the items' log-odds of being chosen into others, before they are ranked.
        """
        evidence, allowed, log_odds = self._weighed_choices(interests, items)
        chances = chances_of(adjust(log_odds) if adjust else log_odds).round(6)
        best, strongest = allowed.argmax(axis=0), allowed.max(axis=0)
        is_matched = (strongest >= self._floors[items]) & (strongest > 0)
        kept = np.flatnonzero(is_matched | ~evidence.is_vetoed.any(axis=0))
        kept = kept[np.argsort(-chances[kept], kind="stable")]
        columns = (each[kept].tolist() for each in (items, chances, best, strongest))
        return list(map(Choice, *columns, grounds(evidence, best[kept], kept)))

    def choice_log_odds(self, interests: InterestTable, items: Integers) -> Floats:
        """Return the log-odds that a person with at least one interest chooses each item."""
        return self._weighed_choices(interests, items)[2]

    def _weighed_choices(
        self, interests: InterestTable, items: Integers
    ) -> tuple[Evidence, Floats, Floats]:
        """Return the pairs' evidence, their strengths or 0 if vetoed, and the items' log-odds."""
        evidence, scores = self.evidence(interests, items), shipped_scores()
        allowed = np.where(evidence.is_vetoed, 0, strengths(evidence, scores))
        features = self.choice_features(evidence, items, allowed)
        return evidence, allowed, scores.choice.log_odds(features)

    def evidence(
        self, interests: InterestTable, items: Integers, catalog_size: int = 0
    ) -> Evidence:
        """Gather the evidence for each pair of one of the interests and one of these items."""
        shared, vectors = SharedTags(interests, self._tags, items), interests.rows["vector"]
        return Evidence(
            interests=interests,
            words=word_evidence(shared),
            kinds=self._kinds.evidence(interests, items),
            cosines=self._vectors.cosines(vectors, items),
            has_meaning=np.asarray(vectors.any(axis=1))[:, None] & self._has_meaning[items],
            targeted=targeted(shared),
            is_vetoed=vetoed(shared),
            title_words=self._tags.title_words[items],
            are_apart=are_apart(interests.rows["regions"], self._tags.regions[items]),
            catalog_size=np.array([catalog_size or len(self._floors)]),
        )

    def choice_features(self, evidence: Evidence, items: Integers, strengths: Floats) -> Features:
        centred = self._vectors.centred(evidence.cosines, evidence.interests.rows["vector"], items)
        return choice_features(evidence, centred, strengths)

    def likeliest_markets(self) -> Integers:
        """Return the tag of each item's likeliest market, or 0 for an item that has none."""
        tags, chances = self._kinds.markets()
        return np.asarray(tags[np.arange(len(tags)), chances.argmax(axis=1)] * self._has_meaning)

    def matched_keywords(self, interest: Interest, item: int) -> list[str]:
        """Return those of an interest's attested keywords that an item has."""
        return self._tags.keywords_in(item, interest.keywords)
