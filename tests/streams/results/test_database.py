import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from storage.errors import StorageError
from storage.window.pages import DayKey
from streams.records.kinds import RECOMMENDATION
from streams.records.results import PublicInterest
from streams.results.database import ResultsDatabase
from tests.support import ICE, SHOES, day_of, files_holding, results


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def store(path, events):
    with closing(ResultsDatabase.open(path)) as database:
        for record in (record for result in results(events) for record in result):
            database.put(record)


def test_the_last_record_of_a_day_is_kept_and_survives_reopening(tmp_path):
    path = tmp_path / "results.db"
    for texts in (SHOES, ICE):
        store(path, day_of(*texts, user="u'1"))
    assert query(path, "select user_id, revision from recommendations") == [("u'1", 3)]
    assert query(path, "select rank, label, pages from interests") == [(1, "アイスクリーム", 3)]
    assert query(path, "select users, pages from panel_parts") == [(1, 3)]
    assert path.stat().st_mode & 0o077 == 0


def test_a_recommendation_tells_its_days_interests_while_it_has_no_record_of_them(tmp_path):
    """Release 0.1 wrote no such record, nor a tombstone for one."""
    ((_, recommendation, interests),) = results(day_of(*ICE))
    with closing(ResultsDatabase.open(tmp_path / "results.db")) as database:
        database.put(recommendation := recommendation.model_copy(update={"unmatched": None}))
        (day,) = database.day_interests("u1", "2026-04-01")
        assert (day.pages, day.newest) == (
            3,
            datetime.fromisoformat("2026-04-01T23:59:59.999999+09"),
        )
        assert list(map(PublicInterest.model_validate, day.interests)) == recommendation.interests
        assert day.interests[0].keywords[0].stems == interests.interests[0].keywords[0].stems
        database.delete([DayKey("u1", "2026-04-01")], [RECOMMENDATION])
        assert database.day_interests("u1", "2026-04-01") == []
        database.put(interests)
        database.put(recommendation)
        assert database.day_interests("u1", "2026-04-01") == [interests]


def test_a_forgotten_user_leaves_no_byte_in_the_file(tmp_path):
    path = tmp_path / "results.db"
    own = day_of(*(f"薄荷と薄荷の{text}" for text in ICE), user="leaver")
    store(path, own + [each for n in range(30) for each in day_of(*ICE, user=f"u{n}")])
    with closing(
        ResultsDatabase.open(path)
    ) as database:  # While it is open, so that the WAL stays.
        assert files_holding(tmp_path, "leaver") == files_holding(tmp_path, "薄荷") == [path]
        assert database.forget("leaver") == ["2026-04-01"]
        assert files_holding(tmp_path, "leaver") == files_holding(tmp_path, "薄荷") == []
    assert query(path, "select count(*) from profiles") == [(30,)]


def test_results_expire_by_when_they_were_stored(tmp_path):
    store(path := tmp_path / "results.db", day_of(*ICE))
    with closing(ResultsDatabase.open(path)) as database:
        for days, expired in ((1, 0), (0, 1)):
            database.results.set_retention(days)
            assert database.expire() == expired
    for name in ("recommendations", "panel_rows", "panel_parts", "panel_users"):
        assert query(path, f"select * from {name}") == []


def test_a_database_from_a_later_release_is_refused(tmp_path):
    path = tmp_path / "results.db"
    ResultsDatabase.open(path).close()
    query(
        path,
        "insert into _sqlite_migrations (migration_set, name) values ('ashiato.results', '999')",
    )
    with pytest.raises(StorageError, match="newer ashiato"):
        ResultsDatabase.open(path)


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 50)
    with pytest.raises(StorageError, match="not a database"):
        ResultsDatabase.open(path)
    assert path.read_text() == "my notes\n" * 50
