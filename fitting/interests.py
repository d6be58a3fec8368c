"""Fits the scores that name and merge interests, writes them, and prints how well they do.

usage: python -m fitting.interests FOLDER

The figures are cross-validated: by subject for labels, and by reader for merging.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from zlib import crc32

import click

from clustering.interests.naming import MEANING_FEATURES, shares
from clustering.interests.scores import SCORES_FILE
from clustering.logistic import Logistic
from fitting.naming import Choice, choice_of, fit_naming
from fitting.readers import Reader, readers
from fitting.sameness import WITHOUT_MODEL, Case, figures, fit_sameness
from storage.window.pages import DayKey
from streams.settings import load_settings
from streams.stages.day import Day
from streams.stages.merge import occurrences_of
from streams.stages.pipeline import Pipeline
from streams.stages.profile import profile_day
from streams.stages.withholding import group_pages

_FOLDS = 3
# Labels are learned from each reader's first days only, since later ones repeat their pages.
_NAMED_DAYS = 7


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Fit the scores of interests on the labelled browsing in FOLDER."""
    pipeline = Pipeline.load(load_settings(None, ()))
    cases, choices = [], []
    for reader in readers(folder):
        case, of_reader = _read(pipeline, reader)
        cases.append(case)
        choices += of_reader
    features = list(choices[0].features)
    scores = {
        "naming": {
            "with the model": _naming(choices, features),
            "words alone": _naming(
                choices, [name for name in features if name not in MEANING_FEATURES]
            ),
        },
        "sameness": {
            "with the model": _sameness(cases, None),
            "words alone": _sameness([case.without_model() for case in cases], WITHOUT_MODEL),
        },
    }
    fits = {
        name: {kind: asdict(fit) for kind, fit in both.items()} for name, both in scores.items()
    }
    Path(str(SCORES_FILE)).write_text(json.dumps(fits, indent=1) + "\n")


def _read(pipeline: Pipeline, reader: Reader) -> tuple[Case, list[Choice]]:
    """Cluster a reader's days, and return what each score learns from."""
    truths, days, held, choices = reader.truths(), [], {}, []
    for number, (day, pages) in enumerate(reader.days(pipeline)):
        stored = Day(DayKey("reader", day), [page.encode() for page in pages], dropped=0)
        profile, interests = profile_day(pipeline.clusterer, stored)
        days.append(interests)
        for cluster in profile.clusters:
            held[day, cluster.label] = Counter(truths[p.event_id] for p in cluster.pages if p.url)
        if number < _NAMED_DAYS and not reader.is_bilingual:
            groups = group_pages(pipeline.clusterer, [p for p in pages if not p.skipped], ())
            choices += [choice_of(reader.corpus, group, truths) for group in groups]
    occurrences = list(occurrences_of(days))
    case = Case(reader.corpus, occurrences, [held[o.day, o.interest.label] for o in occurrences])
    return case, list(filter(None, choices))


def _naming(choices: Sequence[Choice], features: Sequence[str]) -> Logistic:
    """Print the share of good labels in each corpus, and return the fit on all of them."""
    results = defaultdict(list)
    for fold in range(_FOLDS):
        unseen = {c.subject for c in choices if crc32(c.subject.encode()) % _FOLDS == fold}
        score = fit_naming([each for each in choices if each.subject not in unseen], features)
        for corpus, subject, values, is_good in choices:
            if subject in unseen:
                results[corpus].append((is_good[0], is_good[shares(score, values).argmax()]))
    print(f"Good labels, with {len(features)} features: the first keyword, the score")
    for corpus, pairs in results.items():
        first, chosen = (mean(map(float, column)) for column in zip(*pairs, strict=True))
        print(f"  {corpus:24} {first:.2f} {chosen:.2f}  ({len(pairs)} clusters)")
    return fit_naming(choices, features)


def _sameness(cases: Sequence[Case], features: Sequence[str] | None) -> Logistic:
    """Print how well each corpus is merged, and return the fit on all of them."""
    merged = []
    for fold in range(_FOLDS):
        score = fit_sameness([c for n, c in enumerate(cases) if n % _FOLDS != fold], features)
        merged += [(case, case.merged_by(score)) for case in cases[fold::_FOLDS]]
    print(f"Merging, {'by words alone' if features else 'with the model'}: precision, recall")
    for corpus, (precision, recall) in figures(merged).items():
        print(f"  {corpus:24} {precision:.2f} {recall:.2f}")
    return fit_sameness(cases, features)


if __name__ == "__main__":
    main()
