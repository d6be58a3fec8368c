"""Fits the classifier of categories, writes its weights, and prints how well it does.

usage: python -m fitting.categories FOLDER [--cache FOLDER]

1. Each class gets a direction among the latents, and counts of words, from our own examples.
2. The few weights of that evidence are fitted on the pages of FOLDER/categories, so that the
   probability of a page's label is as high as can be.
3. The least chance that is given is the lowest at which enough of their categories are right.

For the figures, steps 2 and 3 are done on each half of the pages, and the other half is scored.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from scipy.optimize import minimize
from sklearn.preprocessing import normalize

from clustering.arrays import Floats, Integers
from clustering.interests.meaning import Summary
from clustering.meaning.categories import (
    CALIBRATION_FILE,
    CLASSES_FILE,
    Calibration,
    Categories,
    Classes,
    Evidence,
)
from clustering.meaning.spaces import LATENT_LENGTH, Latents
from clustering.meaning.taxonomy import Category, lineage
from clustering.meaning.word_pieces import pieces_of
from fitting.corpora import rows_of
from fitting.labelled_examples import Class, labelled_examples
from fitting.page_meanings import MeaningReader

# A class's direction has this much of that of its category's second-level branch.
_FROM_BRANCH = 0.7
# Added to the variances within classes, whose mean is 1, before they are evened out.
_SHRINKAGE = 1
# Publishers' labels are noisy, so a page is taken to have at least this chance of its label.
_LABEL_NOISE = 0.001
_TARGET_PRECISION = 0.8
_START = Calibration(
    latent=5,
    latent_by_length=2,
    words=5,
    words_by_length=0,
    latent_alone=10,
    log_examples=0,
    log_branch_size=0,
    min_chance=0,
)
_WITH_WORDS = (
    "latent",
    "latent_by_length",
    "words",
    "words_by_length",
    "log_examples",
    "log_branch_size",
)


class LabelledPage(NamedTuple):
    corpus: str
    summary: Summary
    right_ids: set[str]

    def is_right(self, id: str) -> bool:
        return not self.right_ids.isdisjoint(lineage(id))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=Path, default=user_cache_path("ashiato") / "fitting")
def main(folder: Path, cache: Path) -> None:
    reader = MeaningReader(cache)
    examples = [(each.text, each.label) for each in labelled_examples() if each.label]
    texts = [text for text, _ in examples]
    classes = fit_classes(texts, reader.latents(texts), [label for _, label in examples])
    print(f"{len(classes.names)} classes, from {len(texts)} examples")

    pages = labelled_pages(reader, folder)
    halves = pages[::2], pages[1::2]
    unseen = [
        first
        for tested, seen in (halves, halves[::-1])
        for first in _first_categories(Categories(classes, calibrate(classes, seen)), tested)
    ]
    print_figures([*halves[0], *halves[1]], unseen)
    calibration = calibrate(classes, pages)
    np.savez_compressed(str(CLASSES_FILE), **asdict(classes))
    Path(str(CALIBRATION_FILE)).write_text(calibration.model_dump_json(indent=2) + "\n")


def labelled_pages(reader: MeaningReader, folder: Path) -> list[LabelledPage]:
    pages = []
    for path in sorted((folder / "categories").glob("*.jsonl.gz")):
        corpus = path.name.partition(".")[0]
        rows = rows_of(path.with_name(corpus))
        for row, page in zip(rows, reader.pages(rows), strict=True):
            if page:
                pages.append(LabelledPage(corpus, page.summary, set(row["label"])))
    if not pages:
        raise click.UsageError(f"{folder / 'categories'} holds no labelled pages")
    return pages


def fit_classes(texts: Sequence[str], latents: Latents, labels: Sequence[Class]) -> Classes:
    classes = sorted(set(labels))
    owners = np.array([classes.index(label) for label in labels])
    counts = Counter(
        (piece, owner)
        for text, owner in zip(texts, owners.tolist(), strict=True)
        for piece in set(pieces_of(text))
    )
    pieces = {piece: number for number, piece in enumerate(sorted({each for each, _ in counts}))}
    triples = sorted((pieces[piece], owner, count) for (piece, owner), count in counts.items())
    return Classes(
        names=np.array([each.name for each in classes]),
        category_ids=np.array([" ".join(each.category_ids) for each in classes]),
        examples=np.bincount(owners),
        branch_sizes=_share_a_branch(classes, depth=1).sum(axis=1).astype(int),
        directions=_directions(latents, owners, _share_a_branch(classes, depth=2)),
        pieces=np.array(list(pieces)),
        piece_counts=np.array(triples, np.int32).T.copy(),
    )


def _share_a_branch(classes: Sequence[Class], depth: int) -> Floats:
    """Return 1 for each pair of classes whose first categories are the same down to this depth."""
    branches = np.array(
        [
            lineage(each.category_ids[0])[-depth:][0] if each.category_ids else each.name
            for each in classes
        ]
    )
    return np.asarray(branches[:, None] == branches, np.float64)


def _directions(latents: Latents, owners: Integers, share_a_branch: Floats) -> NDArray[np.int16]:
    """Return the classes' centres, as in linear discriminant analysis.

    Directions in which the examples of one class differ, such as their style, count for less.
    """
    is_member = np.eye(owners.max() + 1)[owners].T
    residuals = latents - (normalize(is_member, "l1") @ latents)[owners]
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    whitening = axes / np.sqrt(variances / variances.mean() + _SHRINKAGE)
    sums = is_member @ normalize(latents @ whitening)
    centres = normalize(sums) + _FROM_BRANCH * normalize(share_a_branch @ sums)
    directions = centres @ whitening.T
    longest = np.linalg.norm(directions, axis=1).max()
    return np.asarray(np.rint(directions * LATENT_LENGTH / longest), np.int16)


def calibrate(classes: Classes, pages: Sequence[LabelledPage]) -> Calibration:
    return with_min_chance(classes, fit_weights(classes, pages), pages)


def fit_weights(classes: Classes, pages: Sequence[LabelledPage]) -> Calibration:
    """Maximise the likelihood of the pages' labels. Each corpus has an equal say."""
    categories = Categories(classes, _START)
    all_ids = [ids.split() for ids in classes.category_ids.tolist()]
    is_right = np.array([[any(map(page.is_right, ids)) for ids in all_ids] for page in pages])
    sizes = Counter(page.corpus for page in pages)
    page_weights = [1 / sizes[page.corpus] for page in pages]

    def fit(names: Sequence[str], evidence: Evidence) -> None:
        def loss(values: Floats) -> float:
            update = dict(zip(names, values.round(6).tolist(), strict=True))
            categories.calibration = categories.calibration.model_copy(update=update)
            chances = (categories.weighed(evidence) * is_right).sum(axis=1)
            return -float(np.average(np.log(chances + _LABEL_NOISE), weights=page_weights))

        start = [getattr(_START, name) for name in names]
        best = minimize(loss, start, options={"eps": 1e-3, "gtol": 1e-3}).x
        loss(best.round(2))  # This leaves the rounded weights in place.

    latents = np.array([page.summary.latent for page in pages])
    fit(_WITH_WORDS, categories.evidence(latents, [page.summary.spellings for page in pages]))
    fit(["latent_alone"], categories.evidence(latents, None))
    return categories.calibration


def with_min_chance(
    classes: Classes, weights: Calibration, pages: Sequence[LabelledPage]
) -> Calibration:
    categories = Categories(classes, weights)
    for percent in range(20, 100):
        categories.calibration = weights.model_copy(update={"min_chance": percent / 100})
        figures = _figures(pages, _first_categories(categories, pages))
        if mean(precision for _, precision in figures.values()) >= _TARGET_PRECISION:
            break
    return categories.calibration


def _first_categories(
    categories: Categories, pages: Sequence[LabelledPage]
) -> list[Category | None]:
    latents = np.array([page.summary.latent for page in pages])
    given = categories.of(latents, [page.summary.spellings for page in pages])
    return [each[0] if each else None for each in given]


def _figures(
    pages: Sequence[LabelledPage], firsts: Sequence[Category | None]
) -> dict[str, tuple[float, float]]:
    """Return for each corpus the share that is right of its pages, and of those with a category."""
    pairs = [(page, first) for page, first in zip(pages, firsts, strict=True) if first]
    given = Counter(page.corpus for page, _ in pairs)
    right = Counter(page.corpus for page, first in pairs if page.is_right(first.id))
    return {
        corpus: (right[corpus] / size, right[corpus] / max(1, given[corpus]))
        for corpus, size in Counter(page.corpus for page in pages).items()
    }


def print_figures(pages: Sequence[LabelledPage], firsts: Sequence[Category | None]) -> None:
    figures = _figures(pages, firsts)
    means = tuple(map(mean, zip(*figures.values(), strict=True)))
    print(f"Right, and right of those given, on {len(pages)} unseen pages:")
    for corpus, (right, precision) in (*figures.items(), ("mean", means)):
        print(f"  {corpus:10} {right:.3f} {precision:.3f}")
    print("Pages, their mean weight, and the share that is right:")
    pairs = [
        (first.weight, page.is_right(first.id))
        for page, first in zip(pages, firsts, strict=True)
        if first
    ]
    for part in np.array_split(np.array(sorted(pairs)), 5):
        print(f"  {len(part):4} {part[:, 0].mean():.2f} {part[:, 1].mean():.2f}")


if __name__ == "__main__":
    main()
