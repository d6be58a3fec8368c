"""Searches the library, for the command line and the web alike."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from clustering.text.clean import clean, one_line
from storage.collection.library import Card, LibraryStore
from streams.errors import AshiatoError
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

MAX_QUERY_CHARS = 300
_RELATED = 10
# A search counts for the clusters of the hits that the searcher sees first.
_LOGGED_HITS = 5


class Hit(NamedTuple):
    card: Card
    related: list[Card]


def find(pipeline: Pipeline, store: LibraryStore, query: str, *, is_new: bool = True) -> list[int]:
    """The documents that have every word, the best first. A new search is logged."""
    from clustering.text.search_tokens import query_words

    if len(query) > MAX_QUERY_CHARS:
        raise AshiatoError(f"the query is over {MAX_QUERY_CHARS} characters: shorten it")
    query = one_line(clean(query))
    words = query_words(query, pipeline.reader.word_keys)
    found = store.find(words)
    if words and is_new:
        store.log_search(_today(pipeline.settings), query.lower(), found[:_LOGGED_HITS])
        days = _retention_days(store, pipeline.settings)
        store.forget_searches(first_logged_day(store, pipeline.settings), days)
    return found


def hits(store: LibraryStore, numbers: Sequence[int], found: Collection[int] = ()) -> list[Hit]:
    """Related documents that are not among the `found` come first: a search alone misses those."""
    cards = store.cards(numbers)
    related = {
        number: sorted(card.related, key=found.__contains__)[:_RELATED]
        for number, card in cards.items()
    }
    others = store.cards({other for own in related.values() for other in own})
    return [Hit(cards[n], [others[other] for other in related[n]]) for n in numbers]


def first_logged_day(store: LibraryStore, settings: Settings) -> date:
    return _today(settings) - timedelta(days=_retention_days(store, settings))


def _retention_days(store: LibraryStore, settings: Settings) -> int:
    """The file keeps the last one that it was given, so that no default shortens it."""
    recorded = None if settings.was_given("retention_days") else store.retention_days()
    return recorded or int(settings.retention_days)


def _today(settings: Settings) -> date:
    return datetime.now(settings.day.timezone).date()
