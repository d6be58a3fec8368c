"""The option with which `run` and `rank` are given an installation's rejections."""

from dataclasses import replace
from pathlib import Path

import click

from streams.files.rejections import read_rejections
from streams.records.rejection import with_rejections
from streams.stages.pipeline import Pipeline

rejections_option = click.option(
    "--rejections",
    "rejections_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Analysts' rejections, as GET /v1/rejections gives them.",
)


def with_rejections_of(pipeline: Pipeline, path: Path | None) -> Pipeline:
    """Return the pipeline with the rejections in this file, if one is given."""
    if path is None:
        return pipeline
    # `with_inputs` would pass over an empty file, which must undo the rejections of a database.
    return replace(pipeline, rules=with_rejections(pipeline.rules, read_rejections(path)))
