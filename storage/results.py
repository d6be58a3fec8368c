"""Published profiles and recommendations, the last of each for a user and day."""

from pathlib import Path

from storage.database import open_database
from storage.migrations import RESULTS


class ResultStore:
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, RESULTS)

    def put(self, user_id: str, day: str, revision: int, profile: str, recommendation: str) -> None:
        """Store both records of a day, as JSON, in place of any earlier ones."""
        with self._database.atomic():
            for table, record in (("profiles", profile), ("recommendations", recommendation)):
                self._database.execute(
                    f"replace into {table} (user_id, day, revision, record) values (?, ?, ?, ?)",
                    [user_id, day, revision, record],
                )

    def clear(self) -> None:
        with self._database.atomic():
            self._database.table("profiles").delete_where()
            self._database.table("recommendations").delete_where()

    def close(self) -> None:
        self._database.close()
