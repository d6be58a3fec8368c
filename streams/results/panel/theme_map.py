"""Keeps the theme of each key, and forms the themes anew when the panel has changed.

They are formed from all days, so a theme is the same in every range. They depend only on what the
days hold, so services with the same days have the same themes under the same numbers.
"""

import json
from contextlib import suppress
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np

from clustering.interests.interest import Interest
from clustering.interests.theme_keys import NO_KEY
from storage.window.pages import DayKey
from streams.records.digest import digest
from streams.results.counting import as_interest
from streams.results.database import ResultsDatabase
from streams.results.panel.tables import Engine, Tables

# The commonest keys are compared by their meaning. That takes about a millisecond for each.
_COMPARED_KEYS = 10_000
# The next join the theme that has their label, or stand alone. Still rarer ones are in no theme.
_KEPT_KEYS = 200_000
# The themes of a panel with so few users' days are formed while a reader waits.
_QUICK_ROWS = 1000


class Formed:
    """The themes of the panel as it was at one time."""

    def __init__(self, source: str, themes: dict[int, int]) -> None:
        self.source = source
        """It names the files from which they were formed."""
        self.of_key = themes

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        keys, themes = self.of_key.keys(), self.of_key.values()
        return {"key": np.fromiter(keys, np.int64), "theme": np.fromiter(themes, np.int64)}

    def pack(self) -> bytes:
        return json.dumps([self.source, list(self.of_key.items())]).encode()

    @staticmethod
    def unpack(packed: bytes) -> "Formed":
        source, pairs = json.loads(packed)
        return Formed(source, dict(pairs))


class _Fullest(NamedTuple):
    """The interest that stands for a key: the one with the most pages."""

    day: str
    rank: int
    user: int


class ThemeMap:
    """The latest themes that a process knows."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._forming = engine, Lock()
        self._latest: Formed | None = None

    def of(self, database: ResultsDatabase) -> Formed:
        """Return the themes. Those of a large panel may lag, if a task keeps them up."""
        rows = sum(state.users for state in database.panel.parts().values())
        if self._engine.is_kept_up and rows > _QUICK_ROWS and (known := self._known(database)):
            return known
        return self.renewed(database)

    def renewed(self, database: ResultsDatabase) -> Formed:
        """Return the themes of the columns as they are now."""
        with self._forming:
            tables = Tables(database, self._engine, database.panel.days())
            folders = list(tables.folders.values())
            source = digest([folder.name for folder in folders])
            known = earlier = self._known(database)
            if not known or known.source != source:
                self._latest = known = Formed(source, _formed(database, tables))
            # A vacuum deletes the stored ones, whether or not it has changed any part.
            if known is not earlier or not database.columns.themes():
                with suppress(OSError):  # They are only stored to save time.
                    database.columns.put_themes(known.pack(), folders)
            return known

    def _known(self, database: ResultsDatabase) -> Formed | None:
        if self._latest is None and (packed := database.columns.themes()):
            self._latest = Formed.unpack(packed)
        return self._latest


def _formed(database: ResultsDatabase, tables: Tables) -> dict[int, int]:
    from clustering.interests.theme_forming import form_themes  # SciPy is slow to import.

    common = tables.keep(
        f"""select key, sum(interests) as interests from keys where key != {NO_KEY}
        group by key order by interests desc, key limit {_KEPT_KEYS}"""
    )
    in_order = f"select key from {common} order by interests desc, key"
    rows = tables.rows(
        f"""select key, best.day::varchar, best.rank, best.user from (
            select key, max(fullest) as best from keys
            semi join ({in_order} limit {_COMPARED_KEYS}) using (key) group by key)"""
    )
    examples = {key: each for key, *rest in rows if (each := _example(database, _Fullest(*rest)))}
    return form_themes(tables.arrays(in_order)["key"].tolist(), examples)


def _example(database: ResultsDatabase, fullest: _Fullest) -> Interest | None:
    """Return an interest as its record has it, unless that has gone since."""
    key = DayKey(database.panel.user_ids([fullest.user]).get(fullest.user, ""), fullest.day)
    interests = [each for day in database.day_interests(*key, key.day) for each in day.interests]
    if not interests:
        days = database.recommendations(*key, key.day)
        interests = [as_interest(each) for day in days for each in day.interests]
    return interests[fullest.rank] if fullest.rank < len(interests) else None
