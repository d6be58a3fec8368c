"""Counts pages' uses of terms, and settles on one form and one spelling for each term."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from clustering.arrays import Integers, totals
from clustering.text.reading import (
    FORM,
    INFLECTED,
    NOTHING,
    NUMBERS,
    SENSITIVE,
    SEPARATOR,
    Form,
    Reading,
)
from clustering.text.terms.compounds import Texts, Uses

Traits = TypeVar("Traits", int, Integers)


class TermCounts(NamedTuple):
    """A page's terms, in order of first use."""

    keys: Texts
    spellings: Texts
    rarities: Integers
    traits: Integers
    times: Integers

    uses: Integers
    """For each use, the position of its term."""
    sentences: Integers
    """For each use, where it stands."""


def term_counts(uses: Uses, first_sentences: list[int]) -> Iterator[TermCounts]:
    """Of each page, given the sentence with which it starts."""
    edges = [*uses.sentences.searchsorted(first_sentences).tolist(), len(uses.keys)]
    firsts: list[int] = []
    for start, end in pairwise(edges):
        seen: dict[str, int] = {}
        firsts += map(seen.setdefault, uses.keys[start:end].tolist(), count(start))
    first = np.array(firsts, dtype=np.intp)
    is_first = first == np.arange(len(first))
    terms_before = totals(is_first)
    terms = terms_before[first]

    def fold(how: np.ufunc, values: Integers) -> Integers:
        folded: Integers = values[is_first]
        how.at(folded, terms, values)
        return folded

    ranks, spellings = _rank(uses.traits), uses.spellings[is_first]
    _elect(spellings, terms, uses)
    columns = (
        uses.keys[is_first],
        spellings,
        fold(np.minimum, uses.rarities),
        fold(np.maximum, uses.traits & FORM)
        | fold(np.maximum, uses.traits & SENSITIVE)
        | INFLECTED * (fold(np.maximum, ranks) % 2 == 0),
        np.bincount(terms),
    )
    for start, end in pairwise(edges):
        low, high = terms_before[start], terms_before[end]
        own = [column[low:high] for column in columns]
        yield TermCounts._make([*own, terms[start:end] - low, uses.sentences[start:end]])


def shortened(terms: TermCounts, most: int) -> TermCounts:
    """To the strongest terms. Long texts give up their chance neighbours before their words."""
    if len(terms.keys) <= most:
        return terms
    *columns, uses, sentences = terms
    by_chance = (terms.times == 1) & np.array([" " in key for key in terms.keys])
    weakness = -(1 + np.log(terms.times)) * terms.rarities
    kept = np.sort(np.lexsort((weakness, by_chance))[:most])
    counts = np.isin(uses, kept)
    own = [column[kept] for column in columns]
    return TermCounts._make([*own, kept.searchsorted(uses[counts]), sentences[counts]])


def as_reading(terms: TermCounts, body: int) -> Reading:
    """Of the terms alone. `body` is the first sentence after the headline."""
    return NOTHING._replace(
        keys=SEPARATOR.join(terms.keys.tolist()),
        spellings=SEPARATOR.join(terms.spellings.tolist()),
        rarities=terms.rarities.astype(NUMBERS).tobytes(),
        traits=terms.traits.astype(np.uint8).tobytes(),
        headline_terms=len(set(terms.uses[terms.sentences < body].tolist())),
        uses=terms.uses.astype(NUMBERS).tobytes(),
    )


def _rank(traits: Traits) -> Traits:
    """A noun goes before a verb, and then a dictionary form before another."""
    rank: Traits = 2 * (traits & FORM != Form.VERB) + (traits & INFLECTED == 0)
    return rank


def best_spelling(uses: Iterable[tuple[str, int, int]]) -> str:
    """Each comes as a spelling, its traits and its times. Rank decides, and then the times.

    Ties go to lower case: a headline's capitals are not the word's own.
    """
    votes: defaultdict[tuple[int, str], int] = defaultdict(int)
    for spelling, traits, times in uses:
        votes[_rank(traits), spelling] += times
    return max(votes, key=lambda ballot: (ballot[0], votes[ballot], ballot[1]))[1]


def _elect(chosen: Texts, terms: Integers, uses: Uses) -> None:
    """Change `chosen` for the terms whose uses are not all spelled so."""
    rows = np.isin(terms, terms[uses.spellings != chosen[terms]], kind="table")
    voters = [column[rows].tolist() for column in (terms, uses.spellings, uses.traits)]
    contested = defaultdict(list)
    for (term, spelling, traits), times in Counter(zip(*voters, strict=True)).items():
        contested[term].append((spelling, traits, times))
    for term, own in contested.items():
        chosen[term] = best_spelling(own)
