"""A command and a web service may write one file of results at the same time."""

import sqlite3
from contextlib import closing

import pytest

from streams.results.database import ResultsDatabase


def test_no_other_writer_comes_between_a_transactions_read_and_its_write(tmp_path):
    with (
        closing(ResultsDatabase.open(path := tmp_path / "r.db")) as database,
        closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as other,
        closing(ResultsDatabase.reopen(path)) as reader,
    ):
        with database.results.transaction():
            assert database.outcomes.store.state("name") is None
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                other.execute("insert into outcome_state values ('other', '')")
            database.outcomes.store.change_state("name", "value")
        assert reader.outcomes.store.state("name") == "value"
