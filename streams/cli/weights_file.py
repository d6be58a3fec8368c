"""The option `--weights`, which gives a command without a broker what `learn` has fitted."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import ValidationError

from streams.errors import AshiatoError
from streams.records.rules import MAX_RULE_BYTES
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from clustering.learning.weights import Weights

# A shell may have saved the weights as UTF-16, and a tool may have indented them.
_MAX_FILE_BYTES = 3 * MAX_RULE_BYTES

weights_option = click.option(
    "--weights",
    "weights_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Order items with these weights, from `learn --show`.",
)


def with_weights_in(pipeline: Pipeline, path: Path | None) -> Pipeline:
    """Return the pipeline with the weights in a file, or as it is without one."""
    if path is None:
        return pipeline
    # Importing this here spares the commands that match nothing some 400 ms.
    from clustering.learning.weights import Weights

    with path.open("rb") as file:
        raw = file.read(_MAX_FILE_BYTES)
    try:
        text = raw.decode(json.detect_encoding(raw)).strip()
        weights = None if text == "null" else Weights.model_validate_json(text)
    except (ValidationError, UnicodeError):
        advice = "write it with `ashiato learn --show` of this release"
        raise AshiatoError(f"{path} holds no learned weights: {advice}") from None
    return with_weights(pipeline, weights)


def with_weights(pipeline: Pipeline, weights: "Weights | None") -> Pipeline:
    """Return the pipeline with these weights in use, or with none."""
    from streams.stages.weights import IN_USE

    text = weights.model_dump_json() if weights else None
    return pipeline.with_inputs(rules=pipeline.rules.changed("weights", {IN_USE: text}))
