"""Scores the panel's themes against labelled days: python -m benchmarks.themes FOLDER

FOLDER is as for `benchmarks.accuracy`. Each set of days is one panel, and an interest has the
commonest label of its pages. "Keys" is what equal labels alone would give.
"""

import gzip
import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy import precision_and_recall, print_row
from clustering.interests.theme_keys import theme_key
from streams.results.database import ResultsDatabase
from streams.results.panel.panel import Memory
from tests.support import results


def theme_of_keys(days):
    with (
        TemporaryDirectory() as folder,
        closing(ResultsDatabase.open(Path(folder, "results.db"))) as database,
    ):
        for day in days:
            database.put_day(day)
        return Memory(is_kept_up=False).themes.renewed(database).of_key


def labelled_keys(days, labels):
    """Yield each interest's true label and its key."""
    for day in days:
        pages = {cluster.label: cluster.pages for cluster in day.profile.clusters}
        for interest in day.interests.interests:
            if votes := Counter(labels[e.event_id] for e in pages.get(interest.label, ())):
                yield votes.most_common(1)[0][0], theme_key(interest)


def main(folder):
    print_row("Name", "Interests", "Keys: precision", "Recall", "Themes: precision", "Recall")
    for path in sorted(Path(folder).glob("*.jsonl.gz")):
        name = path.name.removesuffix(".jsonl.gz")
        with gzip.open(path) as file:
            days = results(map(json.loads, file))
        labels = json.loads(path.with_name(f"{name}.labels.json").read_bytes())
        truth, keys = zip(*labelled_keys(days, labels), strict=True)
        of_key = theme_of_keys(days)
        themes = [of_key.get(key, -number) for number, key in enumerate(keys)]
        scores = *precision_and_recall(truth, keys), *precision_and_recall(truth, themes)
        print_row(name, str(len(keys)), *scores)


if __name__ == "__main__":
    main(*sys.argv[1:])
