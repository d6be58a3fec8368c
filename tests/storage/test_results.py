import sqlite3
from contextlib import closing

import pytest

from storage.errors import StorageError
from storage.results import ResultStore

PROFILE = """{"clusters": [{"label": "温泉", "weight": 1.0,
    "keywords": [{"term": "温泉"}, {"term": "箱根"}], "pages": [{}, {}]}]}"""


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def test_the_last_record_of_a_day_is_kept_and_survives_reopening(tmp_path):
    path = tmp_path / "results.db"
    for revision in (1, 2):
        with closing(ResultStore(path)) as store:
            store.put("u'1", "2026-04-01", revision, PROFILE, "{}")
    assert query(path, "select user_id, revision from recommendations") == [("u'1", 2)]
    assert query(path, "select rank, label, pages, keywords from interests") == [
        (1, "温泉", 2, '["温泉","箱根"]')
    ]
    assert path.stat().st_mode & 0o077 == 0


def test_a_database_from_a_later_release_is_refused(tmp_path):
    path = tmp_path / "results.db"
    ResultStore(path).close()
    query(
        path,
        "insert into _sqlite_migrations (migration_set, name) values ('ashiato.results', '999')",
    )
    with pytest.raises(StorageError, match="newer ashiato"):
        ResultStore(path)


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 50)
    with pytest.raises(StorageError, match="not a database"):
        ResultStore(path)
    assert path.read_text() == "my notes\n" * 50
