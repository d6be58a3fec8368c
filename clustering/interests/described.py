"""Makes interests of keywords alone, and compares users' interests with those.

Such a description holds nothing but its words, so it may outlive the users who gave the idea.
"""

from collections.abc import Sequence
from itertools import product
from math import hypot

import numpy as np

from clustering.arrays import Floats
from clustering.interests.interest import Interest, Keyword
from clustering.interests.merging import Occurrence
from clustering.interests.sameness import Groups, shipped_chances
from clustering.meaning.model import Model
from clustering.text.analyser import Analyser
from clustering.text.languages.choice import detect_language

# So many of each side are compared at once, since the cost of one comparison goes with the square.
_BLOCK = 100


def described(terms: Sequence[str], analyser: Analyser, model: Model | None) -> Interest:
    """Return the interest that has these keywords, of which the first counts most."""
    keywords, words = [], dict[str, float]()
    for place, term in enumerate(terms, 1):
        stems = next(iter(analyser.word_keys(term)), {})
        keywords.append(Keyword(term=term, weight=place**-0.5, stems=" ".join(stems)))
        words = dict.fromkeys(stems, keywords[-1].weight) | words
    length, text = hypot(*words.values()), ", ".join(terms)
    interest = Interest(
        label=terms[0],
        keywords=keywords,
        words={stem: weight / length for stem, weight in words.items()},
        language=detect_language(text),
    )
    if model is None:
        return interest
    latents = model.latents([text])[text][None]
    spellings = {keyword.term: keyword.weight / (length or 1) for keyword in keywords}
    (chances,) = model.categories.chances(model.categories.probabilities(latents, [spellings]))
    (meaning,) = model.interest_vectors(latents).tolist()
    return interest.model_copy(
        update={"categories": model.categories.chosen(chances), "vector": meaning}
    )


def sameness_chances(descriptions: Sequence[Interest], interests: Sequence[Interest]) -> Floats:
    """Return for each description (a row) and each interest the chance that they are the same.

    Each counts as one fresh page, so that the chance does not change as an interest grows or ages.
    """
    chances = np.zeros((len(descriptions), len(interests)))
    for top, left in product(*(range(0, size, _BLOCK) for size in chances.shape)):
        rows, columns = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
        both, count = [*descriptions[rows], *interests[columns]], len(descriptions[rows])
        groups = Groups([Occurrence("", each, pages=1, evidence=1) for each in both])
        chances[rows, columns] = shipped_chances(groups, slice(count))[:, count:]
    return chances
