"""Stores the rules that a file's results go by: segments, rejections and learned weights."""

from collections.abc import Mapping

from sqlite_utils import Database


class RuleStore:
    """Each rule as JSON, under its kind and id. Callers put their changes in a transaction."""

    def __init__(self, database: Database) -> None:
        self._connection = database.conn

    def versions(self) -> dict[str, str]:
        """Return the version of each kind that has rules, which is quicker than reading them."""
        return dict(self._connection.execute("select kind, version from rule_versions"))

    def texts(self) -> dict[str, dict[str, str]]:
        """Return all rules, by kind and id."""
        texts: dict[str, dict[str, str]] = {}
        for kind, id, text in self._connection.execute("select * from rules order by kind, id"):
            texts.setdefault(kind, {})[id] = text
        return texts

    def change(self, kind: str, changes: Mapping[str, str | None], version: str | None) -> None:
        """Store some rules of one kind, and its new version. None deletes."""
        execute = self._connection.execute
        for id, text in changes.items():
            execute("delete from rules where kind = ? and id = ?", [kind, id])
            if text:
                execute("insert into rules values (?, ?, ?)", [kind, id, text])
        execute("delete from rule_versions where kind = ?", [kind])
        if version:
            execute("insert into rule_versions values (?, ?)", [kind, version])
