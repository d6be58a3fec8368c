"""Fits what tells shopping and chores from reading, writes its weights, and prints its figures.

usage: python -m fitting.purposes FOLDER [--cache FOLDER]

1. For each purpose, a logistic regression learns latents and words from our own examples.
2. On half of FOLDER's real pages, four numbers weigh those against the kind of page for shopping.
   The bias of chores is lowered until next to none of those pages is taken for one.
3. The other half gives the figures. A reader's or a site's pages are all in one half.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

import click
import numpy as np
from platformdirs import user_cache_path
from scipy.sparse import hstack
from sklearn.linear_model import LogisticRegression

from clustering.arrays import Flags, Floats
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.purposes import (
    CHORE,
    PURPOSES,
    PURPOSES_FILE,
    SHOPPING,
    WEIGHT_UNIT,
    Purposes,
)
from clustering.meaning.spaces import LATENT_LENGTH, Latents
from clustering.meaning.word_pieces import Vocabulary, pieces_of, words_of
from fitting.corpora import Row, rows_of
from fitting.labelled_examples import LabelledExample, labelled_examples, made_up_searches
from fitting.page_meanings import MeaningReader, PageMeaning

_INVERSE_PENALTY = 10
# Words are this much larger than latents as features, so their weights are penalised less.
_WORD_SCALE = 2
# The share of real pages, of which none is labelled a chore, that may be taken for one.
_MAX_FALSE_CHORES = 0.001
_PEOPLE_A_SET = 150
_PAGES_A_PERSON = 2
_SEARCH_STEP = 2
# Whether each kind of page is shopping. Searches, directories and services may be either.
_KINDS = {
    "shop": True,
    "product": True,
    "collection": True,
    "article": False,
    "news": False,
    "wiki": False,
    "video": False,
    "forum": False,
    "documentation": False,
}


class Sample(NamedTuple):
    corpus: str
    source: str
    """Its reader or its site, or else its own text."""
    row: Row
    is_shopping: bool


Pages = Sequence[tuple[Sample, PageMeaning]]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=Path, default=user_cache_path("ashiato") / "fitting")
def main(folder: Path, cache: Path) -> None:
    reader = MeaningReader(cache)
    examples = [each for each in labelled_examples() if each.tag != "words"]
    examples += made_up_searches(seed=0)
    purposes = fit_on_examples(examples, reader.latents([each.text for each in examples]))

    samples = list(_samples(folder))
    halves: tuple[list[tuple[Sample, PageMeaning]], ...] = [], []
    for sample, page in zip(samples, reader.pages([each.row for each in samples]), strict=True):
        if page:
            halves[crc32(sample.source.encode()) % 2].append((sample, page))
    purposes = calibrated(purposes, halves[0])
    print_figures(purposes, halves[1])
    np.savez_compressed(str(PURPOSES_FILE), **asdict(purposes))


def _samples(folder: Path) -> Iterator[Sample]:
    for row in rows_of(folder / "week/events"):
        if row["kind"] in _KINDS:
            yield Sample("week", row["user_id"], row, _KINDS[row["kind"]])
    for row in rows_of(folder / "html/kinds"):
        if row["label"] in _KINDS:
            yield Sample("html", urlsplit(row["url"]).netloc, row, _KINDS[row["label"]])
    for name in ("electronic", "office", "news"):
        for person in rows_of(folder / f"choices/{name}")[:_PEOPLE_A_SET]:
            for row in person["pages"][:_PAGES_A_PERSON]:
                yield Sample("en titles", str(person["pages"]), row, name != "news")
    for name in ("ja-goods", "ja-news", "ja", "en-fine", "ko", "ru", "zh"):
        for row in rows_of(folder / f"categories/{name}"):
            corpus = name.partition("-")[0] + " without URL"
            yield Sample(corpus, row["title"] + row["text"], row, name == "ja-goods")
    # No corpus has searches with their intent. Without any, their words would count for too little.
    for search in islice(made_up_searches(seed=1), 0, None, _SEARCH_STEP):
        if search.tag != "chore":
            row = {"title": search.text}
            yield Sample("made-up searches", search.text, row, search.tag == "shopping")


def fit_on_examples(examples: Sequence[LabelledExample], latents: Latents) -> Purposes:
    pieces = sorted({piece for each in examples for piece in pieces_of(each.text)})
    words = Vocabulary(pieces).rows([words_of(each.text) for each in examples])
    features = hstack([latents / LATENT_LENGTH, words * _WORD_SCALE], format="csr")
    fits = [
        LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
            features, [each.tag == purpose for each in examples]
        )
        for purpose in PURPOSES
    ]
    weights = np.vstack([fit.coef_ for fit in fits]).T
    return Purposes(
        latent_weights=weights[:DIMENSIONS],
        pieces=np.array(pieces),
        piece_weights=weights[DIMENSIONS:] * _WORD_SCALE,
        offer_weights=np.zeros(len(PURPOSES)),
        biases=np.hstack([fit.intercept_ for fit in fits]),
    )


def calibrated(purposes: Purposes, pages: Pages) -> Purposes:
    latents, headlines, are_offers = _inputs(pages)
    by_latent, by_words = purposes.by_latent(latents), purposes.by_words(headlines)
    features = np.column_stack([by_latent[:, SHOPPING], by_words[:, SHOPPING], are_offers])
    shopping = LogisticRegression(C=_INVERSE_PENALTY).fit(
        features, [sample.is_shopping for sample, _ in pages]
    )
    latent_factor, word_factor, offer_weight = shopping.coef_[0]
    as_chores = np.where(by_words > 0, by_latent + by_words, 0)[:, CHORE]
    too_high = np.quantile(as_chores, 1 - _MAX_FALSE_CHORES)
    print(
        f"Shopping: latent {latent_factor:.2f}, words {word_factor:.2f}, offer {offer_weight:.2f}"
    )
    return replace(
        purposes,
        latent_weights=_rounded(purposes.latent_weights * [latent_factor, 1]),
        piece_weights=_rounded(purposes.piece_weights * [word_factor, 1]),
        offer_weights=np.array([offer_weight, 0]),
        biases=np.array([shopping.intercept_[0], min(purposes.biases[CHORE], -too_high)]),
    )


def _rounded(weights: Floats) -> Floats:
    return np.asarray(np.rint(weights / WEIGHT_UNIT) * WEIGHT_UNIT)


def _inputs(pages: Pages) -> tuple[Latents, list[str], list[bool]]:
    latents = np.array([page.summary.latent for _, page in pages])
    return latents, [page.headline for _, page in pages], [page.is_offer for _, page in pages]


def print_figures(purposes: Purposes, pages: Pages) -> None:
    verdicts: Flags = purposes.of(*_inputs(pages))
    called_shopping: defaultdict[tuple[str, bool], Counter[bool]] = defaultdict(Counter)
    for (sample, _), verdict in zip(pages, verdicts[:, SHOPPING].tolist(), strict=True):
        called_shopping[sample.corpus, sample.is_shopping][verdict] += 1
    print("Unseen pages whose intent is right:")
    for (corpus, is_shopping), counts in sorted(called_shopping.items()):
        intent = "shopping" if is_shopping else "reading"
        print(f"  {corpus:16} {intent:9} {counts[is_shopping]} of {counts.total()}")
    print(f"Taken for a chore: {verdicts[:, CHORE].sum()} of {len(pages)}")


if __name__ == "__main__":
    main()
