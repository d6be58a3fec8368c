"""The ids that have been read, in a temporary file, so that ten million take no memory."""

import sqlite3


class SeenIds:
    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.execute("pragma cache_size = -65536")
        self._connection.execute("create table ids (id text primary key, place text) without rowid")

    def earlier_place(self, id: str, place: str) -> str | None:
        """Where the id stood before, if it did."""
        execute = self._connection.execute
        if execute("insert or ignore into ids values (?, ?)", (id, place)).rowcount:
            return None
        return str(execute("select place from ids where id = ?", (id,)).fetchone()[0])

    def close(self) -> None:
        self._connection.close()
