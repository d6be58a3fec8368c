"""Reads events in the pool, many to a job. What a page breaks rejects that event and no other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, TypeVar

from streams.errors import JobKilledError, RejectedError
from streams.limits import cpu_limit
from streams.pool import Pool, Runner
from streams.recipe import Recipe
from streams.records.event import Event, parse_event
from streams.records.log import Visit
from streams.selection import Selection

PAGE_CPU_SECONDS = 20
BATCH_EVENTS = 32
_BATCH_BYTES = 2**20

Result = TypeVar("Result")
Each = TypeVar("Each")
Work = Callable[[Recipe, Event, float], Result]


class RawEvent(NamedTuple):
    value: bytes
    arrival: float


def submit_pages(
    pool: Pool, work: Work[Result], events: Sequence[RawEvent], selection: Selection | None = None
) -> Future[list[Result | RejectedError | None]]:
    """For each event what `work` made of it, why it was rejected, or None if it is not selected."""
    return pool.submit_with(partial(_read_all, work, events, selection or Selection()))


def batches(values: Iterable[Each], size: Callable[[Each], int]) -> Iterator[list[Each]]:
    batch: list[Each] = []
    total = 0
    for value in values:
        batch.append(value)
        total += size(value)
        if len(batch) == BATCH_EVENTS or total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def visit_of(recipe: Recipe, event: Event, arrival: float) -> Visit:
    # Imported here, so that only the pool's processes wait for the analysers to load.
    from streams.stages.preprocess import preprocess

    return preprocess(recipe, event, arrival)


def _read_all(
    work: Work[Result], events: Sequence[RawEvent], selection: Selection, run: Runner
) -> list[Result | RejectedError | None]:
    """After a death, one at a time, to find the page that caused it."""
    try:
        results: list[Result | RejectedError | None] = run(
            _read, work, events, selection, may_retry=len(events) == 1
        )
    except JobKilledError as error:
        if len(events) == 1:
            return [RejectedError("unreadable_page", f"reading the page {error}")]
        results = [_read_all(work, [event], selection, run)[0] for event in events]
    return results


def _read(
    recipe: Recipe, work: Work[Result], events: Sequence[RawEvent], selection: Selection
) -> list[Result | RejectedError | None]:
    results: list[Result | RejectedError | None] = []
    for value, arrival in events:
        try:
            with cpu_limit(PAGE_CPU_SECONDS):
                event = parse_event(value, recipe.settings.day.timezone, arrival)
                is_selected = selection.includes(event.user_id, event.timestamp.date())
                results.append(work(recipe, event, arrival) if is_selected else None)
        except RejectedError as rejection:
            results.append(rejection)
        except (ImportError, MemoryError, OSError):
            raise  # The machine's fault, which would reject every event.
        except Exception as error:
            cause = f"reading the page raised {type(error).__name__}"
            results.append(RejectedError("unreadable_page", cause))
    return results
