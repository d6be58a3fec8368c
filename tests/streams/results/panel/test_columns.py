"""The columns are only a cache: they follow erasure, expiry and consent, and damage is mended."""

import json
import random
import shutil
from contextlib import closing

import duckdb
import pytest

from storage.database import columns_folder, delete_database
from storage.results import columns
from storage.results.column_tables import TABLES, connect
from storage.results.panel import SHARD_USERS
from streams.results.database import ResultsDatabase
from streams.results.panel import categories, day_sets, tables, theme_map, upkeep
from streams.web import server
from tests.panel import CAMPING, CATS, ICE, KAYAK, VIOLIN, recommendation
from tests.support import ashiato, files_holding
from tests.web import printed, serving

OWN = "zanzibar quokka"
PAGES = ["/?", "/categories?", "/item?id=c1&", "/audience?keyword=kayak&", "/search?q=pad&"]


def days(users="abc"):
    more = {"items": {KAYAK: ["c1"]}, "categories": {KAYAK: [CAMPING], OWN: [CAMPING]}}
    read = dict.fromkeys(users, (KAYAK,)) | {"leaver": (KAYAK, OWN)}
    return [recommendation(user, day, read[user], **more) for user in read for day in (1, 2)]


def shown(client):
    return [client.text(f"{path}from=2026-04-01") for path in PAGES]


def traces(folder):
    """The files with the leaver's id or words, in their bytes or behind Parquet's compression."""
    found = {path for word in ("leaver", *OWN.split()) for path in files_holding(folder, word)}
    for path in folder.rglob("*.parquet"):
        if "quokka" in str(duckdb.execute("from read_parquet(?)", [str(path)]).fetchall()):
            found.add(path)
    return {path.name for path in found}


async def idle(*_):
    pass


@pytest.fixture
def as_if_large(monkeypatch):
    """No part is quick to write, and no task writes any."""
    for module in (columns, tables):
        monkeypatch.setattr(module, "QUICK_ROWS", 0)
    monkeypatch.setattr(theme_map, "_QUICK_ROWS", 0)
    monkeypatch.setattr(server, "keep_up", idle)


def test_forget_beside_a_running_service_leaves_no_trace(tmp_path):
    with serving(tmp_path, [days()]) as client:
        shown(client)
        assert {"words.parquet", "terms.parquet", "interests.parquet"} <= traces(tmp_path)
        assert "leaver" in printed("audience", "--keyword=quokka", "--db", client.state.path)
        ashiato("forget", "leaver", "--set", f"data_dir={tmp_path}")
        assert (tmp_path / "web.db-wal").exists()  # It is gone if the service has lost its locks.
        assert traces(tmp_path) == set()
        assert client.json("/v1/audience?keyword=kayak")["count"] == 3


def test_an_erasure_writes_large_parts_anew_so_that_no_reader_waits(tmp_path, as_if_large):
    with serving(tmp_path, [days()]) as client:
        shown(client)
    with closing(ResultsDatabase.open(tmp_path / "web.db")) as database:
        database.forget("leaver")
        assert (len(database.columns.written()), database.columns.outdated()) == (2, {})
    assert traces(tmp_path) == set()


def test_expiry_leaves_no_file_and_so_does_deleting_the_database(tmp_path):
    with serving(tmp_path, [days()]) as client:
        shown(client)
    folder = columns_folder(path := tmp_path / "web.db")
    assert {each.stat().st_mode & 0o077 for each in [folder, *folder.rglob("*.parquet")]} == {0}
    with closing(ResultsDatabase.open(path)) as database:
        database.results.set_retention(0)
        assert database.expire() == 8
        database.vacuum()
        assert (traces(tmp_path), list(folder.iterdir())) == (set(), [])
    delete_database(path)
    assert not folder.exists()


def test_a_new_database_deletes_the_columns_that_an_earlier_one_has_left(tmp_path):
    with serving(tmp_path, [days()]) as client:
        shown(client)
    for path in tmp_path.glob("web.db*"):
        if path.is_file():
            path.unlink()
    assert traces(tmp_path)
    ResultsDatabase.open(tmp_path / "web.db").close()
    assert list(columns_folder(tmp_path / "web.db").iterdir()) == []


def test_a_user_who_withdraws_is_in_no_figure_while_large_columns_lag(tmp_path, as_if_large):
    with serving(tmp_path / "without", [days()[:-2]]) as client:
        expected = [client.text(f"{path}format=csv") for path in PAGES[1:]]
    with serving(tmp_path / "with", [days()]) as client:
        shown(client)
        written = set(columns_folder(client.state.path).glob("2026*"))
        client.state.writer._next_vacuum = float("inf")
        consent = json.dumps({"version": "1", "purposes": ["ads"]})
        assert client.call("PUT", "/v1/users/leaver/consent", consent).status == 200
        assert [client.text(f"{path}format=csv") for path in PAGES[1:]] == expected
        assert set(columns_folder(client.state.path).glob("2026*")) == written


def test_themes_that_a_vacuum_has_deleted_are_stored_again(tmp_path):
    with serving(tmp_path, [days()]) as client, client.state.writer.reading() as database:
        formed = client.state.memory.themes.renewed(database)
        database.columns.scrub()
        client.state.memory.themes.renewed(database)
        assert database.columns.themes() == formed.pack()


def flip_a_word(path):
    content = path.read_bytes()
    assert b"paddle" in content
    path.write_bytes(content.replace(b"paddle", b"puddle"))


@pytest.mark.parametrize(
    "harm",
    [
        lambda part: flip_a_word(part / "terms.parquet"),
        lambda part: [(part / f"{name}.parquet").write_bytes(b"PAR1") for name in TABLES],
        lambda part: (part / "checksums.json").write_text("["),
        lambda part: (part / "users.parquet").unlink(),
        lambda part: (part.parent / "themes").write_bytes(b"x"),
        lambda part: shutil.rmtree(part.parent),
    ],
)
def test_damage_is_rebuilt(tmp_path, harm):
    folder = tmp_path / "user=1 [a*]"  # DuckDB must read neither a column nor a pattern into it.
    with serving(folder, [days()]) as client:
        before = shown(client)
    harm(min(columns_folder(folder / "web.db").iterdir()))
    columns.recheck()
    with serving(folder, []) as client:
        assert shown(client) == before


def test_two_shards_and_several_lots_of_days_are_counted_as_one(tmp_path, monkeypatch):
    with serving(tmp_path / "one", [days("abcde")]) as client:
        expected = shown(client)
    monkeypatch.setattr(day_sets, "_LOT_DAYS", 1)
    with closing(ResultsDatabase.open(tmp_path / "two/web.db")) as database:
        database.database["sqlite_sequence"].insert({"name": "panel_users", "seq": SHARD_USERS - 3})
    with serving(tmp_path / "two", [days("abcde")]) as client:
        assert shown(client) == expected
        assert len(list(columns_folder(client.state.path).glob("2026*"))) == 4


def test_any_range_is_the_same_from_what_is_held_of_all_days(tmp_path, monkeypatch):
    monkeypatch.setattr(day_sets, "_LOT_DAYS", 4)
    monkeypatch.setattr(categories, "_BLOCK_DAYS", 2)
    monkeypatch.setattr(server, "keep_up", idle)
    rng, subjects = random.Random(0), [KAYAK, OWN, ICE, VIOLIN]
    fields = {"categories": {KAYAK: [CAMPING], ICE: [CATS]}}
    records = [
        recommendation(user, day, rng.sample(subjects, 2), items={item: ["c1"]}, **fields)
        for user in "abcdefgh"
        for day in rng.sample([1, 2, 3, 4, 6, 7, 8, 9], 3)
        for item in [rng.choice(subjects)]
    ]
    ranges = [f"from=2026-04-0{first}&to=2026-04-0{last}" for first, last in ["19", "27", "44"]]
    paths = [path + each for path in PAGES for each in ranges]
    with serving(tmp_path, [records]) as client:
        expected = list(map(client.text, paths))
    with serving(tmp_path, []) as client:
        state = client.state
        list(upkeep._round(state.writer, state.connection, state.memory))
        monkeypatch.delattr(day_sets.DaySets, "_pairs")
        assert list(map(client.text, paths)) == expected


def test_duckdb_neither_spills_nor_loads_an_extension(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(connect()) as engine:
        with pytest.raises(duckdb.CatalogException, match="sqlite_scanner extension"):
            engine.execute("from sqlite_scan('results.db', 'profiles')")
        engine.execute("set memory_limit = '20MB'")
        with pytest.raises(duckdb.OutOfMemoryException):
            engine.execute("create table large as select hash(range) from range(10000000)")
    assert list(tmp_path.iterdir()) == []
