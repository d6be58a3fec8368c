"""The whole job without a broker: the stream's own stages, chained."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from storage.days import DayStore
from streams.errors import Reject, RejectedError
from streams.ingest.files import Line
from streams.pool import Pool
from streams.recipe import Recipe
from streams.records.event import Event, parse_event
from streams.records.log import Visit
from streams.records.results import DayResult
from streams.stages.preprocess import PAGE_CPU_SECONDS, blaming_the_page, visit
from streams.stages.profile import DAY_CPU_SECONDS, profile_day
from streams.stages.window import Window


@dataclass(frozen=True)
class Selection:
    user_id: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    def __contains__(self, event: Event) -> bool:
        in_range = (
            (self.first_day or date.min) <= event.timestamp.date() <= (self.last_day or date.max)
        )
        return in_range and self.user_id in (None, event.user_id)


class Run:
    """Read all events, then draw the results. Days wait in a temporary database, not in memory."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._window = Window(DayStore())

    def read(
        self,
        lines: Iterable[Line],
        selection: Selection,
        reject: Reject,
    ) -> int:
        """Buffer the selected events, and return the number of days that they make up."""
        jobs = (
            (place, self._pool.submit(PAGE_CPU_SECONDS, _select, raw, time.time(), selection))
            for place, raw in lines
        )
        for place, job in self._pool.ahead(jobs):
            try:
                with blaming_the_page():
                    selected = job.result()
            except RejectedError as rejection:
                reject(place, rejection)
            else:
                if selected:
                    self._window.add(selected)
        return len(self._window.store.day_keys())

    def results(self) -> Iterator[DayResult]:
        """In order of user and day."""
        days = map(self._window.day, self._window.store.day_keys())
        jobs = (self._pool.submit(DAY_CPU_SECONDS, profile_day, day) for day in days)
        return (job.result() for job in self._pool.ahead(jobs))

    def close(self) -> None:
        self._window.store.close()


def _select(recipe: Recipe, raw: bytes, arrival: float, selection: Selection) -> Visit | None:
    event = parse_event(raw, recipe.settings.day.timezone, arrival)
    return visit(recipe, event, arrival) if event in selection else None
