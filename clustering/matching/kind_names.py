"""Tells which of an interest's keywords is what people call its kind.

Pages on hair dryers may speak most of ions and wattage, but their kind's name is "hair dryer".
"""

from collections.abc import Sequence

import numpy as np

from clustering.arrays import Floats
from clustering.interests.interest import Interest
from clustering.interests.naming import candidates
from clustering.matching.interest_table import words_of
from clustering.matching.kinds import shipped_kinds
from clustering.matching.tags import word_tag

# One character at the end of a longer word is seldom its name: a 弁護士 is no 士.
_MIN_ENDING_CHARS = 2


def name_chances(interests: Sequence[Interest]) -> list[Floats]:
    """Return for each interest the chance that each candidate for its label names its kind.

    A keyword that ends in a name counts too, as "trail running shoes" does. Each interest must
    have a vector.
    """
    kinds = shipped_kinds()
    vectors = np.array([interest.vector for interest in interests], np.int8)
    shared_words = kinds.shared_words(list(map(words_of, interests)))
    all_chances = kinds.chances(kinds.cosines(vectors), shared_words)
    return [
        np.array([chances[_named_kinds(keyword.stems)].sum() for keyword in candidates(interest)])
        for interest, chances in zip(interests, all_chances, strict=True)
    ]


def name_tag(stems: str) -> int:
    """Return the tag of a name, which is the same wherever the analyser has cut it."""
    return word_tag(stems.replace(" ", ""))


def _named_kinds(stems: str) -> list[int]:
    """Return the numbers of the kinds that have a name in which these stems end."""
    starts = (
        start
        for start in range(1, len(stems) - _MIN_ENDING_CHARS + 1)
        if stems[start - 1] == " " or not stems[start].isascii()
    )
    by_name = shipped_kinds().by_name
    tags = (name_tag(stems[start:]) for start in (0, *starts))
    return sorted({kind for tag in tags for kind in by_name.get(tag, ())})
