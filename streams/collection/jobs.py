"""Reads documents in the pool's processes. HTML that ends its process rejects only its document."""

import re
from collections.abc import Callable, Iterable, Iterator

from clustering.html.content import read_html
from clustering.text.analyser import Text
from clustering.text.clean import clean, one_line
from clustering.text.reading import Reading
from streams.collection.documents import MAX_TITLE_CHARS, Document
from streams.errors import JobKilledError, Reject, RejectedError
from streams.pool.pool import Pool
from streams.stages.limits import cpu_limit, memory_limit
from streams.stages.pipeline import Pipeline

HtmlJob = Callable[[Pipeline, Document], Document]
"""A job that replaces a document's HTML with what a method needs of it."""

# What one document's HTML may cost. Real pages take a small fraction of either.
_HTML_CPU_SECONDS = 10
_HTML_MEMORY_BYTES = 2**30
# Links are left out. Their pieces would be the keywords of all that comes from one site.
_URL = re.compile(r"https?://[!-~]+")


def without_html(
    pool: Pool, job: HtmlJob, documents: Iterable[Document], reject: Reject
) -> Iterator[Document]:
    """Yield the documents in order, after `job` has read each one that is HTML."""
    submitted = (
        (document, pool.submit(_within_limits, job, document) if document.is_html else None)
        for document in documents
    )
    for document, future in pool.ahead(submitted):
        try:
            yield future.result() if future else document
        except JobKilledError as error:
            reject(document.place, RejectedError("unreadable_page", f"reading the HTML {error}"))


def main_text(pipeline: Pipeline, document: Document) -> Document:
    """Return an HTML document as its main text. Without a title, it gets the page's."""
    content = read_html(document.text, main_text=pipeline.settings.text.main_text)
    title = document.title or one_line(content.title[:MAX_TITLE_CHARS])
    return document._replace(title=title, text=content.text or content.surroundings, is_html=False)


def readings_of(pipeline: Pipeline, texts: Iterable[tuple[str, str]]) -> list[Reading]:
    """Return the terms of documents, each of which is given as its title and its text."""
    cleaned = (Text(_URL.sub(" ", clean(text)), clean(title)) for title, text in texts)
    return pipeline.reader.document_analyser.read_all(cleaned)


def _within_limits(pipeline: Pipeline, job: HtmlJob, document: Document) -> Document:
    with cpu_limit(_HTML_CPU_SECONDS), memory_limit(_HTML_MEMORY_BYTES):
        return job(pipeline, document)
