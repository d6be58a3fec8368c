"""The library: documents, their clusters, the index that finds them, and the log of searches."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

from sqlite_utils import Database

from storage.collection.migrations import LIBRARY
from storage.database import execute_all, open_database, reopen_database
from storage.errors import StorageError
from storage.results.caches import mark_cache

# A list shows so much of the start of a document.
_OPENING_CHARS = 240
# So many queries are named beside a cluster that is searched much.
_QUERIES_SHOWN = 5

SoughtWord = tuple[Sequence[Sequence[str]], Sequence[Sequence[str]], bool]
"""A word of a query, in the forms in which a document may have it.

First come lists of terms, of which one list must be there whole. Then come lists of letter tokens,
of which one must be there in a row. The flag says if the last token may be only the start of one.
"""
NewCluster = tuple[Sequence[str], str, Sequence[tuple[str, float]]]
"""The ids of a cluster's documents, its label, and its keywords with their weights."""


class StoredDocument(NamedTuple):
    """A document with its analysis, and with the tokens by which the index finds it."""

    id: str
    title: str
    text: str
    reader: str
    """A name for the release and the settings that made the fields below."""
    reading: bytes
    title_tokens: str
    term_tokens: str
    letter_tokens: str


class StoredCluster(NamedTuple):
    """A cluster of the library. They are numbered from 1, the largest first."""

    number: int
    label: str
    keywords: list[str]
    size: int


class Card(NamedTuple):
    """A document, as a list shows it."""

    number: int
    id: str
    title: str
    opening: str
    cluster: int
    label: str
    related: list[int]


class Searched(NamedTuple):
    """A cluster, how many searches led to it, and the commonest of their queries."""

    cluster: StoredCluster
    searches: int
    queries: list[str]


class LibraryStore:
    """A connection to a library's database. `len` counts its documents."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection = database.conn
        self._execute = database.conn.execute
        self._revision = 0

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open or create the library. A file that holds one is never taken for a mere cache."""
        mark_cache(path, is_one=False)
        return cls(open_database(path, LIBRARY))

    @staticmethod
    def is_in(path: Path) -> bool:
        """Return whether the file holds a library, without creating or changing it."""
        with suppress(sqlite3.DatabaseError), closing(reopen_database(path)) as database:
            return "library_documents" in database.table_names()
        return False

    def close(self) -> None:
        self._connection.close()

    def __len__(self) -> int:
        return int(self._execute("select count(*) from library_places").fetchone()[0])

    # Adding: documents wait in a temporary table, so that searches go on until `commit`.

    def begin(self) -> None:
        """Start to add documents, and note the revision that `commit` must still find."""
        (self._revision,) = self._execute("select revision from library_state").fetchone()
        columns = ", ".join(StoredDocument._fields)
        self._execute(f"create temp table pending ({columns}, primary key (id))")

    def put_pending(self, documents: Iterable[StoredDocument]) -> None:
        """Keep documents until `commit`. They replace any that have their ids."""
        marks = ", ".join("?" * len(StoredDocument._fields))
        with self._connection as connection:
            connection.executemany(f"replace into pending values ({marks})", documents)

    def ids(self) -> set[str]:
        return {id for (id,) in self._execute("select id from library_documents")}

    def read_otherwise(self, reader: str) -> list[tuple[str, str, str]]:
        """Return the id, title and text of the kept documents that another reader analysed."""
        query = (
            "select id, title, text from library_documents"
            " where reader != ? and id not in (select id from pending)"
        )
        return self._execute(query, (reader,)).fetchall()

    def readings(self) -> tuple[list[str], list[bytes]]:
        """Return the ids and readings of the library as it will be after `commit`.

        They are in order of id, so that the order of adding changes nothing.
        """
        query = """
            select id, reading from library_documents where id not in (select id from pending)
            union all select id, reading from pending order by id"""
        rows = self._execute(query).fetchall()
        return [id for id, _ in rows], [reading for _, reading in rows]

    def commit(self, clusters: Iterable[NewCluster], related: Mapping[str, list[str]]) -> None:
        """Put the pending documents into the library, and replace all clusters, in one step.

        `related` has the ids of each document's related documents, by its own id.
        """
        with self._connection:
            claim = "update library_state set revision = revision + 1 where revision = ?"
            if not self._execute(claim, (self._revision,)).rowcount:
                raise StorageError("another `library add` changed the library: run this one again")
            statements = """
                insert into library_documents (id, title, text, reader, reading)
                    select id, title, text, reader, reading from pending order by id
                    on conflict (id) do update set title = excluded.title, text = excluded.text,
                        reader = excluded.reader, reading = excluded.reading;
                replace into library_index (rowid, title, terms, letters)
                    select number, title_tokens, term_tokens, letter_tokens
                    from pending join library_documents using (id);
                delete from library_places;
                delete from library_clusters;
                drop table pending
            """
            execute_all(self._database, statements)
            numbers = dict(self._execute("select id, number from library_documents").fetchall())
            for cluster, (ids, label, keywords) in enumerate(clusters, start=1):
                row = cluster, label, json.dumps([term for term, _ in keywords]), len(ids)
                self._execute("insert into library_clusters values (?, ?, ?, ?)", row)
                for id in ids:
                    others = json.dumps([numbers[other] for other in related[id]])
                    place = numbers[id], cluster, others
                    self._execute("insert into library_places values (?, ?, ?)", place)

    # Searching

    def find(self, words: Sequence[SoughtWord]) -> list[int]:
        """Return the numbers of the documents that have all the words, the best first."""
        if not words:
            return []
        # The weights are those of a match in the title, in the terms and in the letters.
        query = (
            "select rowid from library_index where library_index match ?"
            " order by bm25(library_index, 5, 2, 0.3), rowid"
        )
        return [n for (n,) in self._execute(query, (" AND ".join(map(_expression, words)),))]

    def cards(self, numbers: Iterable[int]) -> dict[int, Card]:
        """Return the cards of these documents, by number and in the order given."""
        query = """
            select p.number, d.id, title, substr(text, 1, ?), cluster, label, related
            from json_each(?) j cross join library_places p on p.number = j.value
            join library_documents d using (number) join library_clusters using (cluster)"""
        rows = self._execute(query, (_OPENING_CHARS, json.dumps(list(numbers))))
        return {row[0]: Card(*row)._replace(related=json.loads(row[-1])) for row in rows}

    def document(self, id: str) -> tuple[int, str] | None:
        """Return a document's number and its text, or None if there is no such id."""
        query = "select number, text from library_documents where id = ?"
        row: tuple[int, str] | None = self._execute(query, (id,)).fetchone()
        return row

    def clusters(self) -> dict[int, StoredCluster]:
        """Return all clusters by their numbers, the largest first."""
        rows = self._execute("select * from library_clusters order by cluster")
        return {
            n: StoredCluster(n, label, json.loads(words), size) for n, label, words, size in rows
        }

    def members(self, cluster: int) -> list[int]:
        """Return the numbers of a cluster's documents."""
        query = "select number from library_places where cluster = ? order by number"
        return [number for (number,) in self._execute(query, (cluster,))]

    # The log of searches

    def log_search(self, day: date, query: str, documents: Sequence[int]) -> None:
        """Log a search with its best hits.

        A library that is read-only, or is being written, loses the entry and not the search.
        """
        self._execute("pragma busy_timeout = 1000")
        with suppress(sqlite3.OperationalError), self._connection:
            entry = str(day), query, json.dumps(documents)
            self._execute("insert into library_searches values (?, ?, ?)", entry)

    def retention_days(self) -> int:
        """Return for how many days the log was last told to keep searches, or 0 if never.

        That stands in the file's header. A column would need a migration, and so a writable file.
        """
        return int(self._execute("pragma user_version").fetchone()[0])

    def forget_searches(self, before: date, retention_days: int) -> None:
        """Delete older searches and record the retention, unless the file cannot be written."""
        with suppress(sqlite3.OperationalError), self._connection:
            self._execute(f"pragma user_version = {retention_days:d}")
            self._execute("delete from library_searches where day < ?", (str(before),))

    def most_searched(self, since: date) -> Iterator[Searched]:
        """Yield the clusters that were searched since that day, the most searched first.

        A search counts once for each cluster that one of its best hits now lies in.
        """
        query = """
            select cluster, query, count(distinct s.rowid) as times
            from library_searches s, json_each(documents) j
            join library_places p on p.number = j.value
            where day >= ? group by cluster, query order by times desc, query"""
        queries: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for cluster, words, times in self._execute(query, (str(since),)):
            queries[cluster][words] = times
        clusters = self.clusters()
        for number, counts in sorted(queries.items(), key=lambda pair: (-pair[1].total(), pair[0])):
            yield Searched(clusters[number], counts.total(), list(counts)[:_QUERIES_SHOWN])

    def unanswered(self, since: date, limit: int) -> list[tuple[str, int]]:
        """Return the commonest queries that found nothing, each with how often it was made."""
        query = (
            "select query, count(*) as times from library_searches where day >= ?"
            " and documents = '[]' group by query order by times desc, query limit ?"
        )
        return self._execute(query, (str(since), limit)).fetchall()


def _expression(word: SoughtWord) -> str:
    """Return a word in FTS5's syntax. What the user typed stands in quotes, where it is text."""
    terms, letters, is_open = word
    ways = [f"letters: {_quoted(' '.join(each))}{' *' * is_open}" for each in letters]
    ways += [f"{{title terms}}: ({' AND '.join(map(_quoted, keys))})" for keys in terms]
    return f"({' OR '.join(ways)})"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
