"""What every method of clustering a collection is given, and what it gives back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import NamedTuple, TypeVar

from clustering.interests.labels import describe
from clustering.vectors.term_table import TermTable
from streams.collection.documents import Document
from streams.collection.jobs import HtmlJob, without_html
from streams.collection.memory import most_documents, too_many
from streams.errors import Reject
from streams.pool.page_jobs import batches
from streams.pool.pool import Pool
from streams.stages.pipeline import Pipeline

Result = TypeVar("Result")
BatchJob = Callable[[Pipeline, Sequence[Document]], list[Result]]
"""A job that gives a result for each document of a batch."""
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
"""`progress(title, total)` shows how far a step is, and yields the function that advances it."""


class DocumentCluster(NamedTuple):
    """The ids of a cluster's documents, its label, and its keywords with their weights."""

    documents: list[str]
    label: str
    keywords: list[tuple[str, float]]


class Run(NamedTuple):
    """One run of a command: its documents, what reads them, and its ways to tell the user."""

    pipeline: Pipeline
    documents: Iterable[Document]
    reject: Reject
    progress: Progress
    note: Callable[[str], None]

    def load(self, method: str, *, in_pairs: bool = True) -> list[Document]:
        """Return all documents. More than the method has memory for are refused unanalysed."""
        limit = most_documents(in_pairs=in_pairs)
        if len(documents := list(islice(self.documents, limit + 1))) > limit:
            raise too_many(method, limit, "split them, or use --method leader, which streams")
        return documents

    def analyse(
        self, documents: Collection[Document], job: BatchJob[Result], html_job: HtmlJob
    ) -> Iterator[tuple[str, Result]]:
        """Yield the id of each document that can be read, with what `job` made of it.

        The pool's processes end after the last one, which leaves the memory to the clustering.
        """
        progress = self.progress("Reading documents", len(documents))
        with Pool(self.pipeline) as pool, progress as advance:
            readable = without_html(pool, html_job, documents, self.reject)
            parts = batches(readable, lambda document: len(document.text))
            for batch, future in pool.ahead((batch, pool.submit(job, batch)) for batch in parts):
                yield from zip((document.id for document in batch), future.result(), strict=True)
                advance(len(batch))


def described(
    table: TermTable, groups: Sequence[Sequence[int]], ids: Sequence[str]
) -> list[DocumentCluster]:
    """Return a labelled cluster for each group of the table's documents."""
    members = [[ids[row] for row in rows] for rows in groups]
    if not table.keys:
        return [DocumentCluster(documents, "", []) for documents in members]
    return [
        DocumentCluster(documents, label, [(word.term, word.weight) for word in keywords])
        for documents, (label, keywords, _) in zip(members, describe(table, groups), strict=True)
    ]
