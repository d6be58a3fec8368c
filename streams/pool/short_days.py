"""Has the pages of many short days judged in one job, before each day gets its own.

The model and the filters have a fixed cost for each call, which is most of what one page costs.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from itertools import chain, pairwise

from clustering.batches import batched
from streams.pool.day_jobs import judge_together
from streams.pool.pool import Pool
from streams.stages.day import Day

# A day of more pages than this has enough to share that cost, and is left to its own job.
_SHORT_DAY_PAGES = 4
# Days are gathered until they have this many pages.
_BATCH_PAGES = 64


def judged_ahead(pool: Pool, days: Iterable[Day]) -> Iterator[Day]:
    """Yield the days, each short one once the pool remembers the verdicts on its pages.

    If that job fails, nothing is lost: the day's own job does the work, and reports any error.
    """

    def submitted(batch: list[Day]) -> tuple[list[Day], list[Future[None]]]:
        short = [day for day in batch if len(day.pages) <= _SHORT_DAY_PAGES]
        pages = [page for day in short for page in day.pages]
        return batch, [pool.submit(judge_together, pages)] if len(short) > 1 else []

    batches = map(submitted, batched(days, lambda day: len(day.pages), _BATCH_PAGES))
    # Looking at pairs submits each batch's job before the days of the batch before it.
    for (batch, jobs), _ in pairwise(chain(batches, [submitted([])])):
        wait(jobs)
        yield from batch
