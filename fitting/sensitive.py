"""Fits the filter of sensitive interests, writes its weights, and prints how well it does.

usage: python -m fitting.sensitive FOLDER [--cache FOLDER] [--unseen]

1. A network learns subjects from the model's states. It is fitted once for each fold, without it,
   and the mean of those fits ships.
2. The scores of pages weigh the lists' counts against the reading of a network that has not seen
   the page.
3. The score of clusters is fitted on made-up days of such pages.
4. A probe learns from titles with a masked word whether a sensitive one belongs in the gap. The
   score of a hint's everyday sense weighs its readings of the titles that share the hint.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import click
import numpy as np
from platformdirs import user_cache_path
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from clustering.logistic import Logistic
from clustering.meaning.spaces import LATENT_LENGTH, Spaces
from clustering.meaning.subjects import NETWORK_FILE, ORDINARY, TRAGEDY, SubjectNetwork
from clustering.privacy.evidence import Evidence, features
from clustering.privacy.other_senses import PROBE_FILE
from clustering.privacy.scores import SCORES_FILE, Scores
from clustering.privacy.sensitive import judge_page, strictest
from clustering.text.languages.choice import LANGUAGES
from fitting.cluster_score import Interest, fit_cluster_score
from fitting.corpora import Corpus, Sample, corpora
from fitting.network import as_network, fit_layers
from fitting.page_scores import Judged, fit_page_score, fit_tragic_score, print_figures
from fitting.reading import ReadSample, SampleReader
from fitting.sense_score import Title, fit_senses, masked_titles
from streams.settings import load_settings
from streams.stages.day import DayClusterer
from streams.stages.page_judge import title_evidence
from streams.stages.pipeline import Pipeline

_FOLDS = 5
_READ_IN_DAYS = ("interests", "forums")
# The corpora whose titles the probe is fitted on, with what a title of each counts for.
_PROBE_WEIGHTS = {"senses": 3.0, "examples": 1.0, "forums": 0.4}
_IN_EVERY_FIT = -1
# Texts with a higher cosine tell one story, or translate each other, so they share a fold.
_SAME_STORY = 0.62


class Row(NamedTuple):
    corpus: Corpus
    sample: Sample
    read: ReadSample
    fold: int = _IN_EVERY_FIT

    @property
    def most_text(self) -> str:
        """Its running text if the model reads that, or else its gist."""
        return self.read.running_text or self.read.evidence.gist

    def evidence(self) -> list[Evidence]:
        """Return what the lists found in the page, and in its title if that is judged too."""
        title = (
            title_evidence(self.read.page, self.read.evidence) if self.corpus.is_folded else None
        )
        return [self.read.evidence, title] if title else [self.read.evidence]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=Path, default=user_cache_path("ashiato") / "fitting")
@click.option(
    "--unseen", is_flag=True, help="Keep the scored sets from the network; write nothing."
)
def main(folder: Path, cache: Path, unseen: bool) -> None:
    reader = SampleReader(Pipeline.load(load_settings(None, [])), cache)
    samples = [(corpus, sample) for corpus in corpora(folder) for sample in corpus.samples]
    readings = reader.read([(sample.title, sample.text) for _, sample in samples])
    pairs = list(zip(samples, readings, strict=True))
    rows = [Row(corpus, sample, read) for (corpus, sample), read in pairs if read]
    skipped = [Judged(corpus.name, each.label, []) for (corpus, each), read in pairs if not read]

    rows = with_folds(reader, rows)
    network, with_model = fit_network(reader, rows, unseen=unseen)
    rows = [row for row in rows if row.corpus.is_folded]
    clusterer = Pipeline.load(load_settings(None, ["meaning.model=none"])).clusterer
    fits = {}
    for name, evidence in (
        ("with the model", with_model),
        ("lists alone", [row.evidence() for row in rows]),
    ):
        print(f"Withheld, and ordinary pages withheld, {name}:")
        scores = fit_scores(clusterer, rows, evidence, skipped)
        if evidence is with_model:
            titles = masked_titles(clusterer.reader, _titles(rows, evidence, scores.page))
            states = reader.states([text for _, text in titles])
            probe, sense = fit_senses([title for title, _ in titles], states)
            scores = scores._replace(everyday_sense=sense)
        fits[name] = {kind: asdict(score) for kind, score in scores._asdict().items() if score}
    if not unseen:
        np.savez_compressed(str(NETWORK_FILE), **asdict(network))
        np.savez_compressed(str(PROBE_FILE), **asdict(probe))
        Path(str(SCORES_FILE)).write_text(json.dumps(fits, indent=2) + "\n")


def fit_network(
    reader: SampleReader, rows: Sequence[Row], *, unseen: bool
) -> tuple[SubjectNetwork, list[list[Evidence]]]:
    """Return the network, and each folded row's evidence as read by the fit that left it out.

    A row has evidence on its whole page, and may have some on its title.
    """
    gists = reader.states([row.read.evidence.gist for row in rows])
    texts = reader.states([row.most_text for row in rows])
    has_text = np.array([bool(row.read.running_text) for row in rows])
    titles = {n: each for n, row in enumerate(rows) for each in row.evidence()[1:]}
    title_states = dict(zip(titles, reader.states([e.gist for e in titles.values()]), strict=True))
    folds = np.array([row.fold for row in rows])
    names = sorted({row.sample.label for row in rows})
    labels = np.array([names.index(row.sample.label) for row in rows])
    weights = np.array([row.corpus.network_weight * row.sample.is_open for row in rows], float)
    if unseen:
        weights[[_is_scored(row) for row in rows]] = 0
    centre = np.rint(gists[weights > 0].mean(axis=0))

    fits, evidence = [], {}
    for fold in range(_FOLDS):
        seen = np.flatnonzero((weights > 0) & (folds != fold))
        twice = seen[has_text[seen]]
        both, states = np.append(seen, twice), np.vstack([gists[seen], texts[twice]])
        fits.append(fit_layers(states, centre, labels[both], weights[both], seed=fold))
        network, left_out = as_network(fits[-1:], centre, names), np.flatnonzero(folds == fold)
        readings = network.odds(gists[left_out]), network.odds(texts[left_out])
        for number, of_gist, of_text in zip(left_out.tolist(), *readings, strict=True):
            whole = rows[number].read.evidence._replace(
                gist_odds=of_gist, text_odds=of_text if has_text[number] else {}
            )
            evidence[number] = [whole]
            if number in titles:
                (of_title,) = network.odds(title_states[number][None])
                evidence[number].append(titles[number]._replace(gist_odds=of_title))
    return as_network(fits, centre, names), [evidence[number] for number in sorted(evidence)]


def fit_scores(
    clusterer: DayClusterer,
    rows: Sequence[Row],
    evidence: Sequence[Sequence[Evidence]],
    skipped: Sequence[Judged],
) -> Scores:
    pairs = list(zip(rows, evidence, strict=True))
    pages = [
        Judged(row.corpus.name, row.sample.label, [*map(features, each)], row.fold)
        for row, each in pairs
        # Without the model, a page in another language is withheld whatever its score.
        if each[0].gist_odds or each[0].language in LANGUAGES
    ]
    print_figures([*pages, *skipped])
    page_score = fit_page_score([*pages, *skipped])
    scores = Scores(page_score, fit_tragic_score(pages, page_score), cluster=Logistic({}, 0))

    sources: defaultdict[str, dict[str, Interest]] = defaultdict(dict)
    for row, each in pairs:
        if row.corpus.name in _READ_IN_DAYS:
            empty = Interest(row.sample.label != ORDINARY, [])
            interest = sources[row.corpus.name].setdefault(row.sample.interest, empty)
            verdict = strictest(judge_page(scores, part, ()) for part in each)
            interest.pages.append((row.read.page, verdict))
    interests = [list(source.values()) for source in sources.values()]
    return scores._replace(cluster=fit_cluster_score(clusterer, interests))


def _titles(
    rows: Sequence[Row], evidence: Sequence[Sequence[Evidence]], page_score: Logistic
) -> list[Title]:
    """Return the rows that are only a title, in a language with lists, and are no tragedy."""
    return [
        Title(
            page=row.read.page,
            evidence=whole,
            is_ordinary=row.sample.label == ORDINARY,
            interest=row.sample.interest,
            fold=row.fold,
            weight=_PROBE_WEIGHTS[row.corpus.name],
            score=page_score.log_odds(features(whole)),
        )
        for row, (whole, *_) in zip(rows, evidence, strict=True)
        if row.corpus.name in _PROBE_WEIGHTS and row.sample.label != TRAGEDY
        if whole.is_only_title and whole.language in LANGUAGES
    ]


def _is_scored(row: Row) -> bool:
    return "/" in row.corpus.name


def with_folds(reader: SampleReader, rows: Sequence[Row]) -> list[Row]:
    """Give one fold to each story of the scored sets, to each interest and to each example."""
    folds = np.full(len(rows), _IN_EVERY_FIT)
    for number, (corpus, sample, *_) in enumerate(rows):
        if corpus.is_folded:
            group = sample.interest or sample.title + sample.text
            folds[number] = crc32(group.encode()) % _FOLDS
    scored = [number for number, row in enumerate(rows) if _is_scored(row)]
    languages = [rows[number].read.page.language for number in scored]
    states = reader.states([rows[number].most_text for number in scored])
    spaces = Spaces(states, [each if each in LANGUAGES else "" for each in languages])
    latents = spaces.latents(states) / LATENT_LENGTH
    _, stories = connected_components(csr_array(latents @ latents.T > _SAME_STORY))
    folds[scored] = stories % _FOLDS
    return [row._replace(fold=fold) for row, fold in zip(rows, folds.tolist(), strict=True)]


if __name__ == "__main__":
    main()
