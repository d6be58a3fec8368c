"""Fits the threshold below which the lists' score spares a long page the model's reading.

usage: python -m fitting.first_stage FOLDER [--cache FOLDER]

It needs no labels, since the answer is what the model would say. Run it after fitting.sensitive.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from platformdirs import user_cache_path

from clustering.meaning.subjects import SubjectNetwork
from clustering.privacy.first_stage import THRESHOLD_FILE, may_be_cleared
from clustering.privacy.scores import shipped_scores
from clustering.privacy.sensitive import judge_page
from fitting.corpora import rows_of
from fitting.reading import SampleReader
from streams.settings import load_settings
from streams.stages.page_judge import title_evidence
from streams.stages.pipeline import Pipeline

# These files of the folder have long pages.
_SETS = """categories/en categories/en-fine categories/ja-goods categories/ru
days/en days/ja days/ko days/ru days/zh
documents/news-ja documents/posts-en documents/topics-en documents/topics-zh
sensitive/en sensitive/ja sensitive/ru sensitive/zh web-days/en-articles""".split()
# A text with no more characters is hardly ever a long page, and is not analysed.
_SHORT_TEXT_CHARS = 300
# Of the pages that the model alone would withhold, the first stage may clear this share.
_MAX_MISSED = 0.005


class LongPage(NamedTuple):
    """A long page that the lists pass."""

    source: str
    list_score: float
    is_withheld: bool
    """Whether the model would withhold it."""


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=Path, default=user_cache_path("ashiato") / "fitting")
def main(folder: Path, cache: Path) -> None:
    reader = SampleReader(Pipeline.load(load_settings(None, [])), cache)
    pages = list(long_pages(reader, folder))
    print_figures(pages)
    Path(str(THRESHOLD_FILE)).write_text(json.dumps({"threshold": fit_threshold(pages)}) + "\n")


def long_pages(reader: SampleReader, folder: Path) -> Iterator[LongPage]:
    """Yield the pages that the first stage may clear. One that several sets have comes once."""
    rows = {
        row["text"]: (name, row.get("title", ""))
        for name in _SETS
        for row in rows_of(folder / name)
        if len(row["text"]) > _SHORT_TEXT_CHARS
    }
    readings = reader.read([(title, text) for text, (_, title) in rows.items()])
    passed = []
    for (name, _), read in zip(rows.values(), readings, strict=True):
        if read:
            evidence = [*filter(None, (read.evidence, title_evidence(read.page, read.evidence)))]
            by_lists = judge_page(shipped_scores(with_model=False), read.evidence, ())
            if may_be_cleared(evidence, by_lists):
                passed.append((name, by_lists.score, read.evidence))
    all_odds = SubjectNetwork.load().odds(reader.states([whole.gist for *_, whole in passed]))
    for (name, score, whole), odds in zip(passed, all_odds, strict=True):
        verdict = judge_page(shipped_scores(with_model=True), whole._replace(gist_odds=odds), ())
        yield LongPage(name, score, verdict.reason is not None)


def fit_threshold(pages: Sequence[LongPage]) -> float:
    scores = [page.list_score for page in pages if page.is_withheld]
    return float(np.quantile(scores, _MAX_MISSED, method="lower"))


def print_figures(pages: Sequence[LongPage]) -> None:
    """Print how many pages are cleared, each by a threshold that was fitted without its set."""
    thresholds = {name: fit_threshold([p for p in pages if p.source != name]) for name in _SETS}
    for is_withheld, kind in ((True, "withhold"), (False, "pass")):
        own = [page for page in pages if page.is_withheld == is_withheld]
        cleared = sum(page.list_score < thresholds[page.source] for page in own)
        print(f"Cleared of the pages that the model would {kind}: {cleared} of {len(own)}")


if __name__ == "__main__":
    main()
