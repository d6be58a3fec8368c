"""Counts pages' uses of terms, and settles on one form and one spelling for each term."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from clustering.arrays import Integers, totals
from clustering.text.reading import FORM, INFLECTED, SENSITIVE, Form
from clustering.text.terms.compounds import Texts, Uses

MAX_TERMS = 600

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

    ranks, spellings = spelling_rank(uses.traits), uses.spellings[is_first]
    _elect(spellings, terms, ranks, uses.spellings)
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


def most_salient(terms: TermCounts) -> TermCounts:
    """At most MAX_TERMS. Long pages give up their chance neighbours before their words."""
    if len(terms.keys) <= MAX_TERMS:
        return terms
    *columns, uses, sentences = terms
    by_chance = (terms.times == 1) & np.array([" " in key for key in terms.keys])
    weakness = -(1 + np.log(terms.times)) * terms.rarities
    kept = np.sort(np.lexsort((weakness, by_chance))[:MAX_TERMS])
    counts = np.isin(uses, kept)
    own = [column[kept] for column in columns]
    return TermCounts._make([*own, kept.searchsorted(uses[counts]), sentences[counts]])


def spelling_rank(traits: Traits) -> Traits:
    """A noun goes before a verb, and then a dictionary form before another."""
    rank: Traits = 2 * (traits & FORM != Form.VERB) + (traits & INFLECTED == 0)
    return rank


def best_spelling(votes: dict[tuple[int, str], int]) -> str:
    """By rank and votes. Ties go to lower case: a headline's capitals are not the word's own."""
    return max(votes, key=lambda ballot: (ballot[0], votes[ballot], ballot[1]))[1]


def _elect(chosen: Texts, terms: Integers, ranks: Integers, spellings: Texts) -> None:
    """Change `chosen` for the terms whose uses are not all spelled so."""
    is_contested = np.zeros(len(chosen), dtype=bool)
    is_contested[terms[spellings != chosen[terms]]] = True
    voters = [column[is_contested[terms]].tolist() for column in (terms, ranks, spellings)]
    votes: defaultdict[int, dict[tuple[int, str], int]] = defaultdict(dict)
    for (term, rank, spelling), times in Counter(zip(*voters, strict=True)).items():
        votes[term][rank, spelling] = times
    for term, own in votes.items():
        chosen[term] = best_spelling(own)
