"""Reads labelled pages as the product reads a cluster of one page, and keeps that in a cache."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clustering.interests.interest import Interest
from clustering.interests.meaning import Summary, summary_of
from clustering.meaning.spaces import Latents
from fitting.cache import cached
from fitting.corpora import Row
from streams.model.loading import load_model
from streams.records.event import parse_event
from streams.settings import load_settings
from streams.stages.clustering import cluster_pages
from streams.stages.pipeline import Pipeline
from streams.stages.preprocess import extract_words

_TIME = 1775000000
_VISIT = {"user_id": "reader", "timestamp": _TIME, "url": "https://site.example/page"}
_PAGE_FIELDS = ("url", "title", "text", "html")


class PageMeaning(NamedTuple):
    summary: Summary
    headline: str
    is_offer: bool


class MeaningReader:
    """Empty the cache after a change to the reading of pages, or to the encoder."""

    def __init__(self, cache: Path) -> None:
        self._pipeline, self._cache = Pipeline.load(load_settings(None, [])), cache
        cache.mkdir(parents=True, exist_ok=True)

    def latents(self, texts: Sequence[str]) -> Latents:
        model = load_model(self._pipeline.settings.meaning)
        assert model is not None
        return np.array(
            cached(
                self._cache / "latents.pickle", texts, lambda new: [*model.latents(new).values()]
            )
        )

    def pages(self, rows: Sequence[Row]) -> list[PageMeaning | None]:
        """Read each row's URL, title, text or HTML. A page that the product skips gives None."""
        events = [
            json.dumps(_VISIT | {key: row[key] for key in _PAGE_FIELDS if key in row})
            for row in rows
        ]
        return cached(
            self._cache / "meanings.pickle", events, lambda new: list(map(self._page, new))
        )

    def _page(self, line: str) -> PageMeaning | None:
        event = parse_event(line.encode(), self._pipeline.settings.day.timezone, _TIME)
        (extract,) = extract_words(self._pipeline.reader, [event])
        if extract.skipped:
            return None
        page = extract.page(event)
        gists = cluster_pages(self._pipeline.clusterer, [page]).gists
        assert gists is not None
        return PageMeaning(summary_of(gists, [0], Interest()), gists.headline(0), page.is_offer)
