"""Scores interests against labelled days: python -m benchmarks.accuracy FOLDER

FOLDER has two files for each set of days. NAME.jsonl.gz holds events, each with an `event_id`,
and with a `user_id` for each day. NAME.labels.json maps each `event_id` to its interest.

It prints the table of docs/method.md. Add `--set KEY=VALUE` to try a setting in both columns.
"""

import argparse
import gzip
import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from tests.support import ASHIATO, ROOT

COLUMNS = {"Default": [], "`--config patent.toml`": ["--config", ROOT / "patent.toml"]}


def precision_and_recall(labels, clusters):
    """B-cubed, from each item's label and each item's cluster, in the same order."""
    pairs = list(zip(labels, clusters, strict=True))
    both, by_label, by_cluster = Counter(pairs), Counter(labels), Counter(clusters)
    precision = fmean(both[pair] / by_cluster[pair[1]] for pair in pairs)
    return precision, fmean(both[pair] / by_label[pair[0]] for pair in pairs)


def b_cubed(labels, clusters):
    """Their F1."""
    precision, recall = precision_and_recall(labels, clusters)
    return 2 * precision * recall / (precision + recall)


def days_of(path):
    """The ids of each day's events."""
    days = defaultdict(list)
    with gzip.open(path) as file:
        for event in map(json.loads, filter(bytes.strip, file)):
            days[event["user_id"]].append(event["event_id"])
    return list(days.values())


def score(path, days, labels, options):
    """The mean over days. A page that is skipped counts as a cluster of its own."""
    command = [*ASHIATO, "run", "--json", path, *options]
    profiles = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    clusters = (cluster for line in profiles for cluster in json.loads(line)["clusters"])
    found = {page["event_id"]: n for n, each in enumerate(clusters) for page in each["pages"]}
    return fmean(
        b_cubed([labels[id] for id in day], [found.get(id, id) for id in day]) for day in days
    )


def print_row(*cells):
    print(
        "|", " | ".join(f"{c:.3f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    if not (paths := sorted(given.folder.glob("*.jsonl.gz"))):
        parser.error(f"{given.folder} has no NAME.jsonl.gz")
    settings, rows = [f"--set={each}" for each in given.set], []
    print_row("Name", "Days", "Pages", *COLUMNS)
    print_row(*["---"] * (3 + len(COLUMNS)))
    for path in paths:
        name, days = path.name.removesuffix(".jsonl.gz"), days_of(path)
        labels = json.loads(path.with_name(f"{name}.labels.json").read_bytes())
        rows.append([score(path, days, labels, own + settings) for own in COLUMNS.values()])
        print_row(name, f"{len(days):,}", f"{sum(map(len, days)):,}", *rows[-1])
    print_row("Mean", "", "", *map(fmean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
