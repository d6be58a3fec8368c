"""Reads from the topic `pages` the days that the workers hold."""

from collections.abc import AsyncIterator
from contextlib import closing
from typing import NamedTuple

from storage.window.days import DayStore, Position
from storage.window.pages import StoredPage
from streams.installation.forgotten import Forgotten
from streams.kafka.broker import Broker
from streams.records.log import decode_entry
from streams.settings import Settings
from streams.stages.window import Window


class HeldDay(NamedTuple):
    """One user's day, as a worker would hold it after reading `pages`."""

    pages: list[StoredPage]
    first_arrival: float
    lacks_pages: bool
    """Whether the day was published with more pages than the topic now has."""


async def held_days(broker: Broker, settings: Settings) -> AsyncIterator[HeldDay]:
    """Rebuild each partition's days from its records, as a worker would, and yield them."""
    expired_until = (await Forgotten(broker).refresh()).expired_until
    for tp, span in (await broker.whole("pages")).items():
        with closing(DayStore()) as store:
            window = Window(store, settings, expired_until)
            async for record in broker.records({tp: span}):
                if entry := decode_entry(record.value or b""):
                    window.fold(entry, Position(record.offset, record.timestamp / 1000))
            for key, state in store.all_days():
                yield HeldDay(store.whole_pages(key), state.first_arrival, store.lacks_pages(key))
