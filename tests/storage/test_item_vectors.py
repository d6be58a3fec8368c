import sqlite3
from contextlib import closing

import pytest

from storage.item_vectors import kept_vectors

KEYS = [b"%d" % number for number in range(600)]


def computed(path, keys):
    """The keys whose vectors were not there."""
    asked = []

    def compute(missing):
        asked.extend(missing)
        return [key * 2 for key in missing]

    assert kept_vectors(path, keys, compute) == {key: key * 2 for key in keys}
    return sorted(asked)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_a_vector_is_computed_once_and_kept_while_it_is_in_use(tmp_path):
    path = tmp_path / "vectors.db"
    assert computed(path, KEYS) == sorted(KEYS)
    assert computed(path, [*KEYS[1:], b"new"]) == [b"new"]
    execute(path, "update vectors set last_day = last_day - 91")
    assert computed(path, KEYS[:1]) == []
    assert computed(path, KEYS[:2]) == KEYS[1:2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"x" * 5000),
        lambda path: execute(path, "update vectors set vector = x'00' where rowid = 7"),
    ],
)
def test_a_damaged_file_is_made_anew(tmp_path, damage):
    computed(path := tmp_path / "vectors.db", KEYS)
    damage(path)
    assert computed(path, KEYS) == sorted(KEYS)
