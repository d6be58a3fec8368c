"""Reads every interest of a range of days in the pool, for what only the real matcher can tell."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from storage.results.column_tables import HIT
from streams.pool.on_demand import OnDemand
from streams.results.panel.panel import Panel

# One job matches about this many users' days, so that progress shows and other jobs get a turn.
_DAYS_A_JOB = 300
_SCANS_KEPT = 8
# A scan stops when no request has waited for it for this long.
_ABANDONED_SECONDS = 20
# A finished scan is shown for this long even if its days have changed.
_FRESH_SECONDS = 60


class Finding(NamedTuple):
    """An interest that a job has found. The fields after `key` are for the job to fill."""

    reader: int
    """The position among the users that the job was given."""
    day: str
    rank: int
    key: int
    """It tells the interest from one that takes its rank later, as when a member removes it."""
    text: int = 0
    """Which of several texts it is about."""
    score: float = 0
    strength: float = 0
    grounds: int = 0
    has_room: bool = False
    """Whether better items would leave a draft a place under this interest."""


# A `Finding` as it is kept, with the user's number in place of the position.
_FINDING = np.dtype(
    [
        ("user", "i4"),
        ("day", "M8[s]"),
        ("rank", "i4"),
        ("key", "i8"),
        ("text", "i4"),
        ("score", "f8"),
        ("strength", "f8"),
        ("grounds", "u1"),
        ("has_room", "?"),
    ]
)

Job = Callable[[Sequence[str], Sequence[str]], Awaitable[list[Finding]]]
"""Takes some users' ids and the range's days, and returns what it finds there."""


class Scan:
    """One job's run over all users of a range of days, as a task.

    Users are taken in a random order, so those so far are a fair sample.
    """

    def __init__(self, panel: Panel, users: list[tuple[int, str]], job: Job) -> None:
        """Start it. Each user is given by number and id."""
        self.versions = panel.versions
        self.total, self.done, self.seen_at, self.ended_at = len(users), 0, time.monotonic(), 0.0
        self._findings = [np.empty(0, _FINDING)]
        self.task = asyncio.create_task(self._run(users, panel.days, job))

    def found(self, panel: Panel) -> str:
        """Return a query for the interests so far: their `HIT` and the fields of `Finding`.

        It lacks those that the panel has lost since, as by an erasure or a removal.
        """
        rows = np.concatenate(self._findings)
        table = panel.tables.table_of({name: rows[name].copy() for name in _FINDING.names or ()})
        found = f"select * replace (day::date as day) from {table}"
        columns = f"{HIT}, text, score, strength, grounds, has_room"
        query = f"select {columns} from interests join ({found}) using (day, user, rank, key)"
        return f"from {panel.tables.keep(query)}"

    async def whole(self) -> None:
        """Wait until all users have been matched."""
        while not self.task.done():
            await self.wait(1)
        self.task.result()

    async def wait(self, seconds: float) -> None:
        """Wait until the scan ends, or for so many seconds. Raises what the work raised."""
        self.seen_at = time.monotonic()
        await asyncio.wait([self.task], timeout=seconds)
        if self.task.done():
            self.task.result()

    def holds_for(self, panel: Panel) -> bool:
        """Tell whether it is under way, or has ended whole and is not outdated."""
        is_fresh = time.monotonic() - self.ended_at < _FRESH_SECONDS
        is_valid = self.done == self.total and (is_fresh or self.versions == panel.versions)
        return is_valid or not self.task.done()

    async def _run(self, users: list[tuple[int, str]], days: list[str], job: Job) -> None:
        step = max(1, _DAYS_A_JOB // max(1, len(days)))
        while (batch := users[self.done : self.done + step]) and not self._is_abandoned:
            findings = await job([user_id for _, user_id in batch], days)
            rows = [(batch[reader][0], *rest) for reader, *rest in findings]
            self._findings.append(np.array(rows, _FINDING))
            self.done += len(batch)
        self.ended_at = time.monotonic()

    @property
    def _is_abandoned(self) -> bool:
        return time.monotonic() - self.seen_at > _ABANDONED_SECONDS


class Scans:
    """The latest scans, so that another page, floor or CSV of one does not start it again."""

    def __init__(self, path: Path, jobs: OnDemand) -> None:
        self._path, self._jobs = path, jobs
        self._kept: dict[Hashable, Scan] = {}

    async def of(
        self, panel: Panel, job: Callable[..., list[Finding]], question: Hashable, basis: Hashable
    ) -> Scan:
        """Return the scan that is under way or still holds, or else start one.

        The pool calls `job(pipeline, question, path, user_ids, days)`. `basis` is whatever else
        decides its findings.
        """

        def run(user_ids: Sequence[str], days: Sequence[str]) -> Awaitable[list[Finding]]:
            return self._jobs.run(job, question, path, user_ids, days, catalog=catalog)

        key, path, catalog = (job, question, basis, *panel.days), self._path, panel.catalog
        scan = self._kept.pop(key, None)
        if not (scan and scan.holds_for(panel)):
            scan = Scan(panel, await asyncio.to_thread(_shuffled_users, panel), run)
        self._kept[key] = scan
        if len(self._kept) > _SCANS_KEPT:
            del self._kept[next(iter(self._kept))]
        return scan


def _shuffled_users(panel: Panel) -> list[tuple[int, str]]:
    """Return the number and the id of each user who browsed in the range."""
    numbers = panel.tables.arrays("select distinct user from users order by user")["user"]
    users = list(panel.database.panel.user_ids(numbers).items())
    random.Random(0).shuffle(users)
    return users
