"""Works out what a cluster means, going by its keywords and a few of its pages."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers, blocks
from clustering.interests.interest import Interest
from clustering.meaning.gists import Gists
from clustering.meaning.purposes import CHORE, SHOPPING
from clustering.meaning.spaces import Latents, blend

MAIN_WORDS = 60
"""An interest keeps this many of its pages' words."""
# A word in a page's headline weighs this many times as much.
_IN_HEADLINE = 1.5


class Summary(NamedTuple):
    """What a cluster is about, as the model and as its words say."""

    latent: Latents
    spellings: dict[str, float]
    """Its main words as they are spelled, with their weights."""
    stems: dict[str, float]
    """The same words as stems."""


def with_meanings(
    gists: Gists, clusters: Sequence[tuple[Sequence[int], Interest]], are_offers: Sequence[bool]
) -> tuple[list[Interest], Floats]:
    """Give each cluster's interest its categories, vector, words and purpose, from these pages.

    The caller leaves out sensitive pages, since none may shape an ad. `are_offers` says for each
    page of the gists' table whether it is a shop's. There must be a cluster. The interests come
    with a row each: the probabilities of the classes from which its categories were chosen.
    """
    samples = (page for pages, _ in clusters for page in gists.sample(pages))
    gists.prepare(samples, (text for each in clusters for text in _keyword_texts(*each)))
    model, summaries = gists.model, [summary_of(gists, *each) for each in clusters]
    latents = np.array([each.latent for each in summaries])
    probabilities = model.categories.probabilities(latents, [each.spellings for each in summaries])
    all_categories = map(model.categories.chosen, model.categories.chances(probabilities))
    vectors = [
        vector
        for block in blocks(len(latents))
        for vector in model.interest_vectors(latents[block]).tolist()
    ]
    all_counts = _purpose_counts(gists, [pages for pages, _ in clusters], latents, are_offers)
    interests = []
    for (pages, interest), summary, categories, vector, counts in zip(
        clusters, summaries, all_categories, vectors, all_counts, strict=True
    ):
        meaning = {
            "categories": categories,
            "vector": vector,
            "words": summary.stems,
            "shopping_share": round(counts[SHOPPING] / max(1, len(pages)), 3),
            "is_chore": counts[CHORE] > len(pages) / 2,
        }
        interests.append(interest.model_copy(update=meaning))
    return interests, probabilities


def _purpose_counts(
    gists: Gists, clusters: Sequence[Sequence[int]], latents: Latents, are_offers: Sequence[bool]
) -> list[list[int]]:
    """Return for each cluster, which has its row of `latents`, how many pages have each purpose."""
    pages, sizes = [page for own in clusters for page in own], list(map(len, clusters))
    headlines, offers = list(map(gists.headline, pages)), [are_offers[page] for page in pages]
    verdicts = gists.model.purposes.of(np.repeat(latents, sizes, axis=0), headlines, offers)
    return [own.sum(axis=0).tolist() for own in np.split(verdicts, np.cumsum(sizes)[:-1])]


def summary_of(gists: Gists, pages: Sequence[int], interest: Interest) -> Summary:
    """Sum up these pages of a cluster, whose interest has its keywords."""
    sample = gists.sample(pages)
    latents = [gists.latent(sample)] if sample else []
    latents += [gists.latents[text] for text in _keyword_texts(pages, interest)]
    rows, weights = _main_words(gists, pages, interest.avoided)
    stems = map(gists.table.keys.__getitem__, gists.table.column[rows].tolist())
    return Summary(
        blend(latents),
        dict(zip(gists.table.spellings(rows), weights, strict=True)),
        dict(zip(stems, weights, strict=True)),
    )


def _keyword_texts(pages: Sequence[int], interest: Interest) -> list[str]:
    """Return the keywords as one text, or none for a single page, whose gist says as much."""
    terms = (keyword.term for keyword in interest.matching_keywords)
    return [] if len(pages) == 1 else [", ".join(terms)]


def _main_words(
    gists: Gists, pages: Sequence[int], avoided: list[str]
) -> tuple[Integers, list[float]]:
    """Return a row of the table for each main word, and its weight. Each page has an equal say."""
    table = gists.table
    rows = np.concatenate([np.array([], dtype=np.intp), *map(gists.word_rows, pages)])
    rows = rows[~np.isin(table.column[rows], list(map(table.keys.index, avoided)))]
    weights = (1 + np.log(table.times[rows])) * gists.rarity[rows]
    weights *= np.where(table.in_headline[rows], _IN_HEADLINE, 1)
    weights /= np.sqrt(np.bincount(table.page[rows], weights**2))[table.page[rows]]
    _, firsts, words = np.unique(table.column[rows], return_index=True, return_inverse=True)
    totals = np.bincount(words, weights).round(9)
    main = np.lexsort((firsts, -totals))[:MAIN_WORDS]
    return rows[firsts[main]], (totals[main] / (hypot(*totals[main]) or 1)).round(3).tolist()
