"""Reads events in the pool, many to a job. What a page breaks rejects that event and no other."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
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

STEP_CPU_SECONDS = 20
BATCH_EVENTS = 32
_BATCH_BYTES = 2**20

Result = TypeVar("Result")
Each = TypeVar("Each")
Steps = Generator[None, None, Result]
"""Work that pauses between its steps, so that the pages of a batch take each step together.

The step's tables then stay in the processor's cache from one page to the next.
"""
Work = Callable[[Recipe, Event, float], Steps[Result]]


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


def visit_of(recipe: Recipe, event: Event, arrival: float) -> Steps[Visit]:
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
    """The pages take turns, a step at a time."""
    results: list[Result | RejectedError | None] = [None] * len(events)
    turns = deque(enumerate(_steps(recipe, work, event, selection) for event in events))
    while turns:
        number, steps = turn = turns.popleft()
        try:
            with cpu_limit(STEP_CPU_SECONDS):
                next(steps)
            turns.append(turn)
        except StopIteration as end:
            results[number] = end.value
    return results


def _steps(
    recipe: Recipe, work: Work[Result], raw: RawEvent, selection: Selection
) -> Steps[Result | RejectedError | None]:
    try:
        event = parse_event(raw.value, recipe.settings.day.timezone, raw.arrival)
        if not selection.includes(event.user_id, event.timestamp.date()):
            return None
        yield
        return (yield from work(recipe, event, raw.arrival))
    except RejectedError as rejection:
        return rejection
    except (ImportError, MemoryError, OSError):
        raise  # The machine's fault, which would reject every event.
    except Exception as error:
        return RejectedError("unreadable_page", f"reading the page raised {type(error).__name__}")
