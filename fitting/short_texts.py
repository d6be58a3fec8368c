"""Fits the scores above which a segment's text is sensitive: python -m fitting.short_texts

Each threshold refuses a set share of the names, in English and Japanese, of the categories that
ad delivery may see. Those with a listed word are left out. Run it after `fitting.sensitive`.
"""

import json
from pathlib import Path

import numpy as np

from clustering.meaning.taxonomy import is_special, taxonomy
from streams.settings import Settings
from streams.stages.pipeline import Pipeline
from streams.stages.segment_judge import THRESHOLDS_FILE, verdicts, with_listed_words

# A keyword finds only words that ad delivery sees anyway, so it gets more benefit of the doubt.
REFUSED_SHARES = {"keyword": 0.01, "description": 0.02}


def main() -> None:
    reader = Pipeline.of(Settings()).reader
    ordinary = [node for node in taxonomy().values() if not is_special(node.id)]
    names = sorted({name for node in ordinary for name in (node.name, node.japanese)})
    unlisted = sorted(set(names) - with_listed_words(reader, names))
    scores = [verdict.score for verdict in verdicts(reader, unlisted)]
    thresholds = {
        kind: round(float(np.quantile(scores, 1 - share)), 2)
        for kind, share in REFUSED_SHARES.items()
    }
    Path(str(THRESHOLDS_FILE)).write_text(json.dumps(thresholds) + "\n")
    print(f"The thresholds are {thresholds}, from {len(unlisted):,} names.")


if __name__ == "__main__":
    main()
