"""The catalog that a file of results goes by."""

from sqlite_utils import Database


class CatalogStore:
    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute

    def put(self, head: str, published_at: float, packed: bytes) -> None:
        self._execute("replace into catalog values (1, ?, ?, ?)", [head, published_at, packed])

    def head(self) -> tuple[str, float] | None:
        row = self._execute("select head, published_at from catalog").fetchone()
        return (row[0], row[1]) if row else None

    def packed(self) -> bytes:
        return bytes(self._execute("select packed from catalog").fetchone()[0])
