"""How many texts are refused as a segment's: python -m benchmarks.segment_texts [FILE...]

Without a file it takes the model-written sets of tests/segments/texts.toml. A file has a text on
each line, all ordinary or all sensitive.
"""

import sys
import tomllib
from pathlib import Path

from streams.records.segment import MAX_NAME_CHARS, Segment
from streams.stages.segment_judge import sensitive_faults
from tests.support import ROOT, default_pipeline


def own_texts():
    sets = tomllib.loads((ROOT / "tests/segments/texts.toml").read_text(encoding="utf-8"))
    return {name: [text.strip() for text in texts.split(",")] for name, texts in sets.items()}


def refused(reader, texts, field):
    """Those of the texts that are refused in this field of an otherwise ordinary segment."""
    if field == "id":
        segments = {text: Segment(name="Tents") for text in texts}
    else:
        fields = ({"name": "Tents", field: text[:MAX_NAME_CHARS]} for text in texts)
        segments = {str(number): Segment(**each) for number, each in enumerate(fields)}
    return [fault.value for fault in sensitive_faults(reader, segments) if fault.field == field]


def main(*paths):
    lines = {path: Path(path).read_text(encoding="utf-8").split("\n") for path in paths}
    sets = {path: list(filter(str.strip, own)) for path, own in lines.items()} or own_texts()
    for name, texts in sets.items():
        for field in ["id"] if name.endswith("_ids") else ["name", "keyword", "about"]:
            count = len(refused(default_pipeline().reader, texts, field))
            print(f"{name}, as {field}: {count} of {len(texts)} refused ({count / len(texts):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
