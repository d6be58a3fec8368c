import gzip
import json
import subprocess
import sys

import pytest

from benchmarks.accuracy import b_cubed
from tests.support import ROOT, SHOES, VOLCANO, day_of, encode


@pytest.mark.parametrize(
    ("clusters", "f1"), [("xxyy", 1), ("xxxx", 2 / 3), ("wxyz", 2 / 3), ("xxxy", 12 / 17)]
)
def test_b_cubed(clusters, f1):
    assert b_cubed("aabb", clusters) == pytest.approx(f1)


def test_each_day_is_scored_alone_and_skipped_pages_stand_alone(tmp_path):
    days = {"whole": ([*SHOES, VOLCANO], "aab"), "skipped": (["", ""], "aa")}
    events, labels = [], {}
    for user, (texts, own) in days.items():
        for event, label in zip(day_of(*texts, user=user), own, strict=True):
            events.append(event | {"event_id": user + event["event_id"]})
            labels[events[-1]["event_id"]] = label
    (tmp_path / "en.jsonl.gz").write_bytes(gzip.compress(b"\n".join(map(encode, events))))
    (tmp_path / "en.labels.json").write_text(json.dumps(labels))
    command = [sys.executable, "-m", "benchmarks.accuracy", tmp_path]
    *_, row, mean = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    # The days score 1 and 2/3. The patent's settings leave the shoes apart: 4/5 and 2/3.
    assert (row, mean) == ("| en | 2 | 5 | 0.833 | 0.733 |", "| Mean |  |  | 0.833 | 0.733 |")
