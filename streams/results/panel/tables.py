"""Runs SQL on the panel's columns, over a range of days.

A query names the tables of `storage.results.column_tables` as if they were DuckDB's own. Users'
text enters it only through `Tables.value`.
"""

import json
import logging
import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from glob import escape
from itertools import count
from operator import add
from pathlib import Path
from threading import BoundedSemaphore, Lock
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4
from weakref import finalize

import numpy as np

from storage.errors import BusyError
from storage.results.column_tables import TABLES, connect, empty_table, quiet
from storage.results.columns import QUICK_ROWS, is_intact, recheck
from storage.results.panel import SHARD_USERS
from streams.results.database import ResultsDatabase

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")
Row = tuple[Any, ...]
Values = dict[str, object]
Arrays = Mapping[str, np.ndarray]

IN_SHARD = f"user // {SHARD_USERS} = $shard"
"""The condition for the users of the shard on which a query is being run."""
# Each query uses all cores, so more at once would only take more memory.
_QUERIES_AT_ONCE = 2
# A range of days has about ten answers. Those of 28 days take up to 130 MB for each shard, and only
# once if they can be taken from those of all days.
_ANSWERS_KEPT = 64
# A query is run again this often if its files were replaced or damaged meanwhile.
_RETRIES = 3
_TABLE = re.compile(rf"\b(?:from|join) ({'|'.join(TABLES)})\b")
_VALUE = re.compile(r"\$(v\d+)")


class Engine:
    """A process's DuckDB, and the answers that it remembers while the files stay the same."""

    def __init__(self, *, is_kept_up: bool) -> None:
        """`is_kept_up` says that a task writes outdated parts, so that no reader need wait."""
        self.is_kept_up = is_kept_up
        self.turns = BoundedSemaphore(_QUERIES_AT_ONCE)
        self._lock = Lock()
        self._state: Hashable = None
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()

    @cached_property
    def _connection(self) -> "DuckDBPyConnection":
        return connect()

    def cursor(self) -> "DuckDBPyConnection":
        with self._lock:
            return quiet(self._connection.cursor())

    def settle(self, state: Hashable) -> None:
        """Forget all answers if the files, or the users who are left out, have changed."""
        with self._lock:
            if state != self._state:
                self._state, self._answers = state, OrderedDict()

    def known(self, state: Hashable, question: Hashable) -> Any:
        """Return the answer that is remembered for this question in this state, or else None."""
        with self._lock:
            if state != self._state or question not in self._answers:
                return None
            self._answers.move_to_end(question)
            return self._answers[question]

    def remembered(self, state: Hashable, question: Hashable, work: Callable[[], Answer]) -> Answer:
        """Return what `work` gave for this question in this state, or else call it."""
        with self._lock:
            answers = self._answers if state == self._state else OrderedDict()
            if question in answers:
                answers.move_to_end(question)
                known: Answer = answers[question]
                return known
        answer = work()
        with self._lock:
            answers[question] = answer
            if len(answers) > _ANSWERS_KEPT:
                answers.popitem(last=False)
        return answer


class SharedTable:
    """The name of a table in memory, which is dropped when nothing refers to this any more."""

    def __init__(self, engine: Engine) -> None:
        self.name = f"shared_{uuid4().hex}"
        finalize(self, engine.cursor().execute, f"drop table if exists {self.name}").atexit = False


class Tables:
    """The columns of some days, as one request sees them. One thread at a time may use it."""

    def __init__(self, database: ResultsDatabase, engine: Engine, days: Collection[str]) -> None:
        self._database, self._engine, self._days = database, engine, frozenset(days)
        self._values: Values = {}
        self._names = (f"t{number}" for number in count())
        self._look()

    def _look(self) -> None:
        """Find the parts' folders, and first write those that are missing or quick to renew.

        A large part may stay outdated for a while. Users who have gone are then left out by number.
        """
        columns = self._database.columns
        outdated, written = columns.outdated(), columns.written()
        needed = {part: rows for part, rows in outdated.items() if part.day in self._days}
        may_lag = self._engine.is_kept_up and sum(needed.values()) > QUICK_ROWS
        for part in needed:
            if not (may_lag and part in written):
                columns.write(part)
        with self._database.panel.reading():
            self._departed = tuple(self._database.panel.departed())
            outdated, written = columns.outdated(), columns.written()
        self.folders = {part: path for part, path in written.items() if part.day in self._days}
        is_lagging = bool(written.keys() & outdated.keys())
        self._all = frozenset(part.day for part in written), self._departed if is_lagging else ()
        if not self.folders.keys() & outdated.keys():
            self._departed = ()
        self._state = hash(tuple(written.values()))
        self._engine.settle(self._state)

    @cached_property
    def cursor(self) -> "DuckDBPyConnection":
        """The connection that has this request's temporary tables."""
        return self._engine.cursor()

    @property
    def days(self) -> list[str]:
        return sorted(self._days)

    @property
    def shards(self) -> list[int]:
        return sorted({part.shard for part in self.folders})

    def without_departed(self, users: str) -> str:
        """Return an expression for a list of users without those who have gone."""
        if not self._departed:
            return users
        departed = self.listed(self._departed, "integer")
        return f"list_filter({users}, lambda each: not list_contains({departed}, each))"

    def value(self, value: object) -> str:
        """Return the name by which a query can use a value."""
        self._values[name := f"v{len(self._values)}"] = value
        return f"${name}"

    def listed(self, values: Iterable[object], kind: str) -> str:
        """Return an expression for a long list of a type in SQL. As JSON it is passed quickly."""
        return f"from_json({self.value(json.dumps(list(values)))}, '[\"{kind}\"]')"

    def table_of(self, arrays: Arrays) -> str:
        """Return the name of a table that has these columns."""
        self.cursor.register(name := next(self._names), dict(arrays))
        return name

    def keep(self, query: str) -> str:
        """Store a query's rows for this request, and return the name of their table."""
        create = f"create temporary table {(name := next(self._names))} as "
        self.run(query, lambda sql, values: self.cursor.execute(create + sql, values))
        return name

    def rows(self, query: str, shard: int | None = None) -> list[Row]:
        return self.run(query, lambda *given: self.cursor.execute(*given).fetchall(), shard)

    def number(self, query: str) -> int:
        return int(self.rows(query)[0][0] or 0)

    def arrays(self, query: str, shard: int | None = None) -> Arrays:
        return self.run(query, lambda *given: dict(self.cursor.execute(*given).fetchnumpy()), shard)

    def added_up(self, query: str) -> dict[Any, list[int]]:
        """Run a query on each shard, and add up its other columns by its first.

        No user is in two shards, so counts of distinct users add up, and memory stays bounded.
        """
        sums: dict[Any, list[int]] = {}
        for _, (key, *counts) in self._by_shard(query):
            sums[key] = list(map(add, sums[key], counts)) if key in sums else counts
        return sums

    def bitmaps(self, query: str) -> dict[Any, int]:
        """Run a query for a key and a `BITMAP` on each shard, and join each key's into a number.

        It has a bit for each user. Python's integers combine and count those quickly.
        """
        joined = defaultdict[Any, int](int)
        for shard, (key, bits) in self._by_shard(f"select #1, #2::blob from ({query})"):
            joined[key] |= int.from_bytes(bits or b"") << shard * SHARD_USERS
        # A shard's first user has its highest bit.
        staying = ~sum(1 << (user ^ SHARD_USERS - 1) for user in self._departed)
        return {key: users & staying for key, users in joined.items()}

    def _by_shard(self, query: str) -> Iterator[tuple[int, Row]]:
        """Yield a query's rows for each shard. `IN_SHARD` narrows its other tables to that one."""
        for shard in self.shards:
            rows = self.rows(query.replace("$shard", str(shard)), shard)
            yield from ((shard, row) for row in rows)

    def remembered(self, question: Hashable, work: Callable[[], Answer]) -> Answer:
        """Return what `work` gives for these days, which many requests ask alike."""
        return self._engine.remembered(self._state, (self._days, self._departed, question), work)

    def of_all_days(self, question: Hashable) -> Any:
        """Return what the tables of all days have remembered for a question, or else None."""
        return self._engine.known(self._state, (*self._all, question))

    def of_these_or_all_days(self, question: Hashable, work: Callable[[], Answer]) -> Answer:
        """Return an answer that holds each day apart. That of all days serves, if it is there."""
        known: Answer | None = self.of_all_days(question)
        return self.remembered(question, work) if known is None else known

    def keep_for_all(self, query: str) -> SharedTable:
        """Store a query's rows in memory for all requests, for as long as the result is held."""
        table = SharedTable(self._engine)
        create = f"create table {table.name} as "
        self.run(query, lambda sql, values: self.cursor.execute(create + sql, values))
        return table

    def _statement(self, query: str, shard: int | None) -> tuple[str, Values]:
        """Return a query with the definitions of the tables that it names, and its values."""
        definitions = [
            f"{table} as not materialized ({self._definition(table, shard)})"
            for table in dict.fromkeys(_TABLE.findall(query))
        ]
        whole = f"with {', '.join(definitions)} {query}" if definitions else query
        return whole, {name: self._values[name] for name in _VALUE.findall(whole)}

    def run(
        self, query: str, execute: Callable[[str, Values], Answer], shard: int | None = None
    ) -> Answer:
        """Call `execute` with a query as DuckDB takes it, and again if its files have changed."""
        import duckdb  # Most commands never need it, and it is slow to import.

        def run() -> Answer:
            statement = self._statement(query, shard)
            with self._engine.turns:
                return execute(*statement)

        for _ in range(_RETRIES):
            try:
                return run()
            except (duckdb.Error, BusyError) as error:
                if isinstance(error, duckdb.Error) and all(map(Path.exists, self.folders.values())):
                    recheck()  # A failing disk changes bytes, and not the time of a file.
                # A part that was missing may be back by now.
                if not (self._discard_unusable() or isinstance(error, BusyError)):
                    raise
                self._look()
        return run()

    def check(self) -> None:
        """Check all files against their checksums, which a query would otherwise wait for."""
        if self._discard_unusable():
            self._look()

    def _discard_unusable(self) -> bool:
        """Delete the damaged parts, and tell whether any part is now gone."""
        unusable = [
            folder
            for folder in self.folders.values()
            if not all(is_intact(folder / f"{table}.parquet") for table in TABLES)
        ]
        for folder in unusable:
            if folder.exists():
                log.warning("A part of the panel's columns is damaged, and is written anew")
                self._database.columns.discard(folder)
        return bool(unusable)

    def _definition(self, table: str, shard: int | None) -> str:
        """Return the query that reads a table's files, without the users who have gone."""
        parts = [part for part in self.folders if shard in (None, part.shard)]
        paths = [self.folders[part] / f"{table}.parquet" for part in parts]
        if not paths:
            return empty_table(table)
        if not all(map(is_intact, paths)):
            raise BusyError("the panel's columns are being written anew")
        names = self.value([escape(str(path.absolute())) for path in paths])
        files = f"from read_parquet({names}, hive_partitioning = false)"
        if table == "readers":  # `bitmaps` clears their bits.
            return f"select * replace (users::bit as users) {files}"
        if self._departed and table not in ("terms", "keys"):
            departed = f"select unnest({self.listed(self._departed, 'integer')}) as user"
            return f"{files} anti join ({departed}) using (user)"
        return files
