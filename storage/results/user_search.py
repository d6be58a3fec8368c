"""Finds user ids by a part of them, in any width or letter case."""

import sqlite3
from unicodedata import normalize

ID_CONTAINS = "(:part = '' or instr(folded(user_id), folded(:part)))"
"""A condition in SQL, for a connection that `add_folding` has seen."""


def add_folding(connection: sqlite3.Connection) -> None:
    """Give SQL the function `folded`. SQLite's own `lower` knows only ASCII."""
    connection.create_function("folded", 1, _folded, deterministic=True)


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()
