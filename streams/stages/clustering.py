"""Clusters some of a day's pages, once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from clustering.arrays import Matrix
from clustering.meaning.gists import Gists
from clustering.methods.phases import grouped, two_phases
from clustering.privacy.headings import title_sentences
from clustering.privacy.urls import split_url
from clustering.vectors.repeats import Provenance, without_boilerplate, without_copies
from clustering.vectors.similarity import similarities
from clustering.vectors.term_table import TermTable
from streams.model.loading import load_model
from streams.records.page import Page
from streams.records.results import Role
from streams.stages.day import DayClusterer


@dataclass(frozen=True)
class DistinctPages:
    """Pages without their copies and reloads, so that reloading makes no interest."""

    table: TermTable
    """A row for each distinct page, without its site's boilerplate."""
    row_of: list[int]
    """For each page given, its row in `table`."""


@dataclass(frozen=True)
class Clustering:
    """Pages and their clusters. It depends on these pages alone, not on the rest of their day."""

    pages: Sequence[Page]
    """In the order in which they were read."""
    distinct: DistinctPages
    first_pages: list[Page]
    """For each row of the distinct pages, the first page that it stands for."""
    clusters: list[list[int]]
    """The rows of each cluster, the largest cluster first."""
    roles: Sequence[Role]
    """For each row."""
    similarity: Matrix
    gists: Gists | None
    """None if the model is not used."""


def cluster_pages(clusterer: DayClusterer, pages: Sequence[Page]) -> Clustering:
    """Cluster pages, of which there is at least one and none is skipped."""
    distinct, settings = _distinct_pages(pages), clusterer.settings
    similarity = similarities(distinct.table, settings.weighting, settings.order_weight)
    options = settings.model_dump(exclude={"weighting", "order_weight"})
    labels, roles = two_phases(similarity, **options)
    clusters = grouped(labels)

    first_pages: dict[int, Page] = {}
    for page, row in zip(pages, distinct.row_of, strict=True):
        first_pages.setdefault(row, page)
    gists = None
    if model := load_model(clusterer.reader.settings.meaning):
        titles = [title_sentences(page.title) for page in first_pages.values()]
        gists = Gists(model, distinct.table, titles, clusters, similarity)
    return Clustering(pages, distinct, [*first_pages.values()], clusters, roles, similarity, gists)


def _distinct_pages(pages: Sequence[Page]) -> DistinctPages:
    # The digest leaves out the title, whose words are among the terms and mentions.
    numbers: dict[Hashable, int] = {}
    versions: list[Page] = []
    version_of = []
    for page in pages:
        key = page.text_digest, page.reading.keys, *page.reading.mentions
        if key not in numbers:
            numbers[key] = len(versions)
            versions.append(page)
        version_of.append(numbers[key])
    sources = [
        Provenance(
            split_url(page.url).host.removeprefix("www."), page.url, page.title, page.text_digest
        )
        for page in versions
    ]
    whole = TermTable.of([page.reading for page in versions])
    bare = without_boilerplate(whole, sources)
    table, rows = without_copies(bare, sources)
    return DistinctPages(table, [rows[version] for version in version_of])
