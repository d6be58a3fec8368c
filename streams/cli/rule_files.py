"""The options with which `run` and `rank` are given an installation's weights and rejections."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from streams.cli.options import file_option
from streams.errors import AshiatoError
from streams.files.rejections import read_rejections
from streams.files.text import read_text
from streams.records.rejection import with_rejections
from streams.records.rules import MAX_RULE_BYTES
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from clustering.learning.weights import Weights

# A shell may have saved the weights as UTF-16, and a tool may have indented them.
_MAX_FILE_BYTES = 3 * MAX_RULE_BYTES

weights_option = file_option(
    "--weights", "weights_file", "Order items with these weights, from `learn --show`."
)
rejections_option = file_option(
    "--rejections", "rejections_file", "Analysts' rejections, as GET /v1/rejections gives them."
)


def load_pipeline(settings: Settings, weights: Path | None, rejections: Path | None) -> Pipeline:
    """Return the settings' pipeline, with the weights and the rejections of these files."""
    pipeline = Pipeline.load(settings)
    if rejections:
        # `with_inputs` would pass over an empty file, which must undo the rejections of a database.
        rules = with_rejections(pipeline.rules, read_rejections(rejections))
        pipeline = replace(pipeline, rules=rules)
    return with_weights(pipeline, _read_weights(weights)) if weights else pipeline


def _read_weights(path: Path) -> "Weights | None":
    # Importing this here spares the commands that match nothing some 400 ms.
    from clustering.learning.weights import Weights

    text = read_text(path, "--weights", _MAX_FILE_BYTES).strip()
    try:
        return None if text == "null" else Weights.model_validate_json(text)
    except ValidationError:
        advice = "write it with `ashiato learn --show` of this release"
        raise AshiatoError(f"{path} holds no learned weights: {advice}") from None


def with_weights(pipeline: Pipeline, weights: "Weights | None") -> Pipeline:
    """Return the pipeline with these weights in use, or with none."""
    from streams.stages.weights import IN_USE

    text = weights.model_dump_json() if weights else None
    return pipeline.with_inputs(rules=pipeline.rules.changed("weights", {IN_USE: text}))
