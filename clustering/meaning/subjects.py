"""Tells sensitive subjects and tragedies from ordinary ones, by the examples nearest to a text."""

import numpy as np

from clustering.meaning.examples import examples
from clustering.meaning.spaces import Cosines, Topics
from clustering.meaning.taxonomy import lineage, taxonomy

ORDINARY, TRAGEDY = "ordinary", "tragedy"
LOOK_ALIKE = "not "
"""Before a subject, the label of texts that use its words and are harmless."""
_TEMPERATURE = 0.05

# The examples of a category count for a subject, going by the nearest entry at or above it.
_SUBJECT_OF = {
    "286": "health",
    "386": "politics",
    "453": "religion",
    "380": "crime",
    "189": "divorce",
    "408": "debt",
    "381": TRAGEDY,
    "456": ORDINARY,
}
# These are neither: law, war, debt at large, welfare, care, and the edges of medicine.
_UNDECIDED = "v9i3On 383 389 405 394 187 190 199 224 228 230 233 236 237 238 97 109".split()


class Subjects:
    def __init__(self, with_examples: Cosines) -> None:
        self._with_examples = with_examples
        labels = [_subject(each.label) for each in examples()]
        distinct, self._owners = np.unique(labels, return_inverse=True)
        self.labels: list[str] = distinct.tolist()

    def leads(self, topic: Topics) -> dict[str, float]:
        """By how much a text is nearer to each label's examples than to the ordinary ones."""
        odds = np.bincount(self._owners, np.exp(self._with_examples(topic) / _TEMPERATURE))
        nearness = dict(zip(self.labels, (_TEMPERATURE * np.log(odds)).tolist(), strict=True))
        ordinary = nearness.pop(ORDINARY)
        return {label: near - ordinary for label, near in nearness.items() if label}


def is_sensitive(label: str) -> bool:
    return label != TRAGEDY and not label.startswith(LOOK_ALIKE)


def _subject(label: str) -> str:
    if label not in taxonomy():
        return label
    for id in lineage(label):
        if id in _UNDECIDED:
            return ""
        if id in _SUBJECT_OF:
            return _SUBJECT_OF[id]
    return ORDINARY
