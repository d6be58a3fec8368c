"""Fits the kinds of goods, the strength of a match and a ranking's score.

usage: python -m fitting.relevance FOLDER [--cache FOLDER]

README.txt, beside this file, names the corpora that the folder must hold.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from clustering.matching.kinds import KINDS_FILE
from clustering.matching.scores import SCORES_FILE, shipped_scores
from fitting.relevance.choice import fit_choice
from fitting.relevance.judged import verdicts
from fitting.relevance.kinds import fit_kinds, with_sharpness
from fitting.relevance.listed_names import write_names
from fitting.relevance.passing import fit_passing
from fitting.relevance.sources import Sources
from fitting.relevance.strength import fit_strengths
from streams.settings import load_settings
from streams.stages.pipeline import Pipeline


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=Path, help="Keep interests and items' vectors here between runs.")
def main(folder: Path, cache: Path | None) -> None:
    with TemporaryDirectory() as temporary:
        (cache := cache or Path(temporary)).mkdir(parents=True, exist_ok=True)
        sources = Sources(folder, Pipeline.load(load_settings(None, [f"data_dir={cache}"])), cache)
        write_names(sources.pipeline.reader.analyser)
        judged = list(verdicts(sources))
        kinds = with_sharpness(fit_kinds(sources), sources, judged)
        np.savez_compressed(str(KINDS_FILE), **asdict(kinds))
        scores = fit_strengths(sources, judged, shipped_scores())
        scores = replace(scores, passing=fit_passing(sources, scores))
        scores = replace(scores, choice=fit_choice(sources, scores))
    Path(str(SCORES_FILE)).write_text(json.dumps(asdict(scores), indent=2) + "\n")


if __name__ == "__main__":
    main()
