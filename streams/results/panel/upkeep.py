"""Does the panel's slow work before an analyst asks, who would otherwise wait for it."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import DatabaseError

from storage.errors import StorageError
from streams.errors import AshiatoError
from streams.results.connection import Connection
from streams.results.panel.categories import hold_categories, users_by_category
from streams.results.panel.items import reach
from streams.results.panel.panel import Memory, Panel
from streams.results.panel.period import DEFAULT_DAYS, Asked
from streams.results.panel.themes import Themes
from streams.results.writer import Writer

log = logging.getLogger(__name__)

# The least pause between two rounds
_PAUSE_SECONDS = 5
# A pause also lasts this many times as long as the round before it, to leave the follower room.
_PAUSE_RATIO = 2
# The figures are counted ahead for these ranges: the last so many days, and all of them.
# Any other range is then counted from what is kept of all days.
_USUAL_DAYS = (DEFAULT_DAYS, None)
# So many themes at the top of each list are named ahead.
_NAMED_THEMES = 1000
# The terms of so many of the largest themes are held in memory, to name them in any range.
_HELD_THEMES = 1500


async def keep_up(writer: Writer, connection: Connection, memory: Memory) -> None:
    """Write the changed columns, form the themes and count the usual ranges, until cancelled."""
    while not connection.settings.web.only_current:
        started, steps = time.monotonic(), _round(writer, connection, memory)
        try:
            # The writer reports a full disk and damage, and the next round tries again.
            with suppress(DatabaseError, StorageError, AshiatoError, OSError):
                while await asyncio.to_thread(next, steps, False):
                    pass
        except Exception:  # Look-ups must go on, whatever is wrong with the panel.
            log.exception("The panel could not be brought up to date")
        await asyncio.sleep(max(_PAUSE_SECONDS, (time.monotonic() - started) * _PAUSE_RATIO))


def _round(writer: Writer, connection: Connection, memory: Memory) -> Iterator[bool]:
    """Do one round, and yield wherever the service may stop."""
    with writer.reading() as database:
        if database.is_rebuilding:
            return
        for part in reversed(database.columns.outdated()):
            database.columns.write(part)
            yield True
        memory.themes.renewed(database)
        for days in _USUAL_DAYS:
            yield True
            panel = Panel(database, memory, connection.pipeline().reader, Asked(last_days=days))
            if panel.users:
                themes = Themes(panel)
                lists = themes.top(), themes.rising(), themes.unmatched()
                if days is None:
                    panel.terms.hold(lists[0][:_HELD_THEMES])
                    hold_categories(panel.tables)
                panel.terms.describe({theme for each in lists for theme in each[:_NAMED_THEMES]})
                yield True
                reach(panel)
                users_by_category(panel)
                panel.tables.check()
                panel.word_keys("言葉 word")  # The first text loads the dictionaries.
