import re
from contextlib import closing

import duckdb

from streams.results.database import ResultsDatabase
from tests.support import ICE, ROOT, SHOES, ashiato, day_of, pipeline, results
from tests.web import printed

SENSITIVE = ["Chemotherapy for breast cancer: side effects of chemotherapy, and cancer care."] * 2


def read(folder):
    """Each file's rows, by the names of their columns."""
    files = {path.stem: duckdb.read_parquet(str(path)) for path in folder.iterdir()}
    return {
        name: [dict(zip(file.columns, row, strict=True)) for row in file.fetchall()]
        for name, file in files.items()
    }


def test_the_files_are_as_documented_and_lack_what_is_sensitive_or_withdrawn(tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nshoe,Running shoes\n")
    made_by, path, folder = pipeline(f"catalog={catalog}"), tmp_path / "r.db", tmp_path / "out"
    texts = {"a": [*SHOES, *SENSITIVE], "b": SHOES, "c'\"": SHOES, "leaver": ICE}
    days = results([each for id in texts for each in day_of(*texts[id], user=id)], made_by)
    assert any(cluster.sensitive for cluster in days[0].profile.clusters)
    with closing(ResultsDatabase.open(path)) as database:
        for day in days:
            database.put_day(day)
    printed("dump", folder, "--db", path)
    tables = read(folder)

    expected = [(d.interests.user_id, e.label) for d in days for e in d.interests.interests]
    assert sorted((row["user_id"], row["label"]) for row in tables["interests"]) == expected
    assert not re.search("(?i)chemo|cancer", str(tables["interests"] + tables["themes"]))
    (item,), (theme,) = days[1].recommendation.items, tables["themes"]
    offer = next(row for row in tables["recommendations"] if row["user_id"] == "b")
    assert (offer["item_id"], offer["strength"], offer["grounds"]) == (
        "shoe",
        item.strength,
        item.by,
    )
    assert sum(row["theme"] == theme["theme"] for row in tables["interests"]) == theme["users"] == 3

    page = (ROOT / "docs/panel.md").read_text()
    for name, rows in tables.items():
        section = page.partition(f"### `{name}.parquet`")[2].partition("\n#")[0]
        assert re.findall(r"(?m)^\| `(\w+)`", section) == list(rows[0]), name

    (given := tmp_path / "consent.csv").write_text("user_id,version,purposes\nleaver,1,ads\n")
    ashiato("consent", "import", given, "--db", path)
    printed("dump", folder, "--db", path)
    assert not re.search("leaver|バニラ", str(read(folder)))
    assert re.search("leaver|バニラ", str(tables))

    printed("dump", folder, "--db", path, "--from=2030-01-01")
    assert [name for name, rows in sorted(read(folder).items()) if rows] == ["categories", "items"]
    assert "is a file" in ashiato("dump", catalog, "--db", path, status=2).stderr
