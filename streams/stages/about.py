"""Matches interests with the texts of the condition `about`, each as the title of an item."""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Flags, Integers
from clustering.interests.interest import Interest
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_tags import ItemText
from clustering.matching.matcher import Matcher
from clustering.matching.scores import shipped_scores
from clustering.matching.strength import strengths
from streams.model.loading import item_vectors
from streams.stages.pipeline import Pipeline


class AboutMatcher:
    """Some texts, each of which matches as if it were the only item of a catalog."""

    def __init__(self, texts: Sequence[str], pipeline: Pipeline) -> None:
        items = [ItemText(text) for text in texts]
        vectors = item_vectors(pipeline.settings, [item.gist for item in items])
        self._matcher = Matcher(items, pipeline.reader.analyser, vectors)
        self._floor = pipeline.settings.matching.min_strength
        self._all_texts = np.arange(len(texts))

    def met(self, interests: Sequence[Interest]) -> list[list[int]]:
        """Return for each interest the numbers of the texts that it is about."""
        if not interests:
            return []
        is_met = self.is_met(InterestTable.of(interests), self._all_texts)
        return [np.flatnonzero(row).tolist() for row in is_met]

    def is_met(self, interests: InterestTable, texts: Integers) -> Flags:
        """Return a row for each interest, with a flag for each of the texts of these numbers."""
        evidence = self._matcher.evidence(interests, texts, catalog_size=1)
        return (strengths(evidence, shipped_scores()) >= self._floor) & ~evidence.is_vetoed
