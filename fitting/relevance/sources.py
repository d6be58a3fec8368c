"""Reads the public sets of readers and catalogs, as the product would."""

import json
import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clustering.batches import batched
from clustering.interests.interest import Interest
from clustering.matching.item_tags import ItemText
from clustering.matching.matcher import Matcher
from clustering.meaning.spaces import Vectors
from fitting.corpora import Row, rows_of
from storage.window.pages import DayKey
from streams.catalog.reading import read_items
from streams.model.loading import item_vectors, load_model
from streams.records.event import Arrived, parse_event
from streams.records.page import Page
from streams.records.results import DayInterests
from streams.stages.day import Day
from streams.stages.merge import merge_days
from streams.stages.pipeline import Pipeline
from streams.stages.preprocess import preprocess
from streams.stages.profile import profile_day

WEEK = "week/events"
SCENARIOS = "scenarios"
"""The one set that is our own, in scenarios.txt."""
PAIRS = ":pairs"
"""After the name of a set of shelves, this names a set whose days are two items of one shelf."""
DAYS = ":days"
"""After the name of a set of documents, this names a set whose days are runs of them."""
_DOCUMENTS_OF_A_DAY = 20
# Only a shelf of so many items gives pairs, so that some are left to be found.
_MIN_SHELF_ITEMS = 5
_SLOGANS = "training/ads-en"
# Of the slogans, every third makes up a catalog.
_SLOGAN_STEP = 3
# All events count as having arrived at this time, which is after the last of them.
_ARRIVAL = 1.9e9


class Read(NamedTuple):
    """An interest of one person, on one day or merged over several."""

    person: str
    subject: str
    """What most of its pages were judged as: a row's number, a lasting interest, or one event."""
    interest: Interest
    """A `MergedInterest` if it is merged."""


class Sources:
    """The sets in a folder. Empty the cache after a change to how interests are made."""

    def __init__(self, folder: Path, pipeline: Pipeline, cache_folder: Path) -> None:
        self.pipeline = pipeline
        self._folder, self._cache_folder = folder, cache_folder
        self.interests = cache(self._kept_interests)
        """Gives the interests of a set's people."""
        self.items = cache(self._items)
        """Gives the items of a set's catalog, by their ids."""
        self.catalog_matcher = cache(self._catalog_matcher)
        """Gives the matcher of a set's catalog, with its items in the order of `item_rows`."""

    def rows(self, name: str) -> list[Row]:
        if name.endswith(PAIRS):
            return list(_pairs(self.item_rows(name)))
        if name.endswith(DAYS):
            documents = self.rows(name.removesuffix(DAYS))
            return [{"pages": day} for day in batched(documents, lambda _: 1, _DOCUMENTS_OF_A_DAY)]
        return list(_scenarios()) if name == SCENARIOS else rows_of(self._folder / name)

    def item_rows(self, name: str) -> list[Row]:
        if name == _SLOGANS:
            return [row | {"id": str(n)} for n, row in enumerate(self.rows(name))][::_SLOGAN_STEP]
        return self.rows(f"{name.removesuffix(PAIRS)}.catalog")

    def matcher(self, items: Sequence[ItemText]) -> Matcher:
        vectors = item_vectors(self.pipeline.settings, [item.gist for item in items])
        return Matcher(items, self.pipeline.reader.analyser, vectors)

    def vectors(self, texts: Sequence[str], are_pages: Sequence[bool]) -> Vectors:
        """Return the vector that each text would have as an interest's page, or as an item."""
        model = load_model(self.pipeline.settings.meaning)
        of_items = [text for text, is_page in zip(texts, are_pages, strict=True) if not is_page]
        item_rows = item_vectors(self.pipeline.settings, of_items)
        if model is None or item_rows is None:
            raise ValueError("the fit needs the model")
        latents, rows = model.latents(compress(texts, are_pages)), iter(item_rows)
        pairs = zip(texts, are_pages, strict=True)
        return np.array(
            [
                model.interest_vectors(latents[t][None])[0] if page else next(rows)
                for t, page in pairs
            ]
        )

    def _catalog_matcher(self, name: str) -> Matcher:
        return self.matcher([self.items(name)[row["id"]] for row in self.item_rows(name)])

    def _items(self, name: str) -> dict[str, ItemText]:
        content = json.dumps(self.item_rows(name)).encode()
        items, _ = read_items(content, f"{name}.json", self.pipeline.settings)
        return {item.id: ItemText(item.title, item.description, item.keywords) for item in items}

    def _kept_interests(self, name: str) -> list[Read]:
        path = self._cache_folder / f"{re.sub('[/:]', '-', name)}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(list(self._interests(name))))
        return list(pickle.loads(path.read_bytes()))

    def _interests(self, name: str) -> Iterator[Read]:
        events = self.rows(name) if name == WEEK else _as_events(self.rows(name))
        subjects = {event["event_id"]: _subject(event) for event in events}
        for person, days in self._days(events).items():
            made: list[DayInterests] = []
            pages: dict[tuple[str, str], list[str]] = {}
            for day in days:
                profile, interests = profile_day(self.pipeline.clusterer, day)
                made.append(interests)
                for cluster in profile.clusters:
                    own = [subjects[page.event_id] for page in cluster.pages]
                    pages[day.key.day, cluster.label] = own
                for each in interests.interests:
                    yield Read(person, _majority(pages[day.key.day, each.label]), each)
            for merged in merge_days(made):
                own = [
                    s for each in merged.occurrences for s in pages[each.day, each.interest.label]
                ]
                yield Read(person, _majority(own), merged)

    def _days(self, events: list[Row]) -> dict[str, list[Day]]:
        zone = self.pipeline.settings.day.timezone
        parsed = (parse_event(json.dumps(each).encode(), zone, _ARRIVAL) for each in events)
        pages: defaultdict[DayKey, list[Page]] = defaultdict(list)
        for visit in preprocess(self.pipeline.reader, [Arrived(each, _ARRIVAL) for each in parsed]):
            pages[DayKey(visit.user_id, str(visit.day))].append(visit.page)
        days = defaultdict(list)
        for key, own in pages.items():
            own.sort(key=lambda page: (page.timestamp, page.event_id))
            days[key.user_id].append(Day(key, [page.encode() for page in own], 0))
        return days


def named_lines(name: str) -> list[tuple[str, str]]:
    """Return the lines of one of our own files, each as its parts before and after the colon."""
    lines = (files("fitting.relevance") / name).read_text(encoding="utf-8").splitlines()
    parts = (line.partition(": ") for line in lines if not line.startswith("#"))
    return [(before, after) for before, _, after in parts]


def _pairs(items: list[Row]) -> Iterator[Row]:
    """Yield days whose two pages are items of one shelf. No item is on two days."""
    shelves = defaultdict(list)
    for item in items:
        shelves[item["shelf"]].append(item)
    for shelf, own in shelves.items():
        if len(own) >= _MIN_SHELF_ITEMS:
            for pair in zip(own[::2], own[1::2], strict=False):
                yield {"pages": [each | {"text": each["title"]} for each in pair], "shelf": shelf}


def _scenarios() -> Iterator[Row]:
    """Yield each scenario with its searches as one page, as they might not cluster."""
    text = (files("fitting.relevance") / "scenarios.txt").read_text(encoding="utf-8")
    for scenario in re.split(r"\n(?![+-])", text.strip())[1:]:
        titles, *verdicts = scenario.splitlines()
        yield {
            "pages": [{"title": titles.split(" / ")[0], "text": titles.replace(" / ", "\n")}],
            "items": {t: line[0] == "+" for line in verdicts for t in line[2:].split(" / ")},
        }


def _as_events(rows: list[Row]) -> list[Row]:
    """Make each row's pages the day of a person, whose id is the row's number."""
    return [
        {
            "event_id": f"{person}-{number}",
            "user_id": str(person),
            "timestamp": f"2026-04-01T10:{number:02}:00",
            "url": f"https://site{number}.example/page",
            "title": page["title"],
            "text": page["text"],
        }
        for person, row in enumerate(rows)
        for number, page in enumerate(row["pages"])
    ]


def _subject(event: Row) -> str:
    if "truth" not in event:
        return str(event["user_id"])
    is_lasting = event["truth"] not in ("news", "oneoff")
    return f"{event['user_id']}/{event['truth']}" if is_lasting else str(event["event_id"])


def _majority(subjects: list[str]) -> str:
    """Return the subject that more than half of the pages have, or nothing."""
    ((subject, pages),) = Counter(subjects).most_common(1)
    return subject if 2 * pages > len(subjects) else ""
