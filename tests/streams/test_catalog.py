from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook

from streams.catalog import read_catalog
from streams.errors import AshiatoError
from tests.support import ashiato

CLEAN = 'id,title,keywords,end\nc1,箱根の温泉旅館,"箱根,温泉",2026-04-01\nc2,牧場のアイス,アイス,\n'
JSON_ROWS = (
    '{"ID": "c1", "title": "箱根の温泉旅館", "keywords": ["箱根", "温泉"], "end": "2026-04-01"}, '
    '{"id": "c2", "title": "牧場のアイス", "keywords": "アイス", "end": null}'
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "items.csv").write_bytes(text.encode(encoding))
        return read_catalog(path, ZoneInfo("Asia/Tokyo"))

    return read


def test_a_clean_file(read):
    first, second = read(CLEAN)
    assert (first.title, first.keywords) == ("箱根の温泉旅館", ("箱根", "温泉"))
    assert (first.end.isoformat(), second.end) == ("2026-04-02T00:00:00+09:00", None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp932"),
        (CLEAN.replace(",", "\t").replace('"箱根\t温泉"', "箱根、温泉"), "utf-16"),
        (CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.replace("id,title", " ID , Title"), "utf-8"),
        ("4月の広告,,,\n\n" + CLEAN.replace("\nc2", "\n,,,\n\nc2"), "utf-8"),
        (JSON_ROWS.replace("}, {", "}\r\n\r\n{"), "utf-8-sig"),
        (f"[\n  {JSON_ROWS}\n]", "utf-8"),
        (CLEAN.replace("2026-04-01", "２０２６/4/1"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, text, encoding):
    assert read(text, encoding) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,price\na,1\n", "columns id and title"),
        ("id,title\nc1,a\nc1,b\n", "row 3, column id: an earlier row"),
        ("id,title\nc1,\n", "row 2, column title: it is empty"),
        ("id,title,start\nc1,a,01/02/2026\n", "row 2, column start: '01/02/2026' should be a date"),
        ("id,title,keywords\nc1,a,b,c\n", "row 2: more cells than columns"),
        ('id,title\nc1,"a\nc2,b\n', "row 2: check the quotes"),
    ],
)
def test_a_bad_file_is_named_by_row_and_column(read, text, message):
    with pytest.raises(AshiatoError, match=message):
        read(text)


def test_a_workbook_reads_the_same(read, tmp_path):
    book = Workbook()
    book.active.append(["メモ"])
    sheet = book.create_sheet()
    for row in [
        ["4月の広告"],
        ["ID", "Title", "Keywords", "End"],
        ["c1", "箱根の温泉旅館", "箱根、温泉", datetime.fromisoformat("2026-04-01")],
        [],
        ["c2", "牧場のアイス", "アイス"],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "items.xlsx")
    assert read_catalog(path, ZoneInfo("Asia/Tokyo")) == read(CLEAN)


def test_check_names_every_mistake_and_what_can_never_match(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text("id,title,start,end\nc1,a\nc1,b\nc2,c,4/1/26\nc3,d,2026-05-01,2026-04-01")
    lines = ashiato("catalog", "check", path, status=1).stderr.splitlines()
    assert [line.removeprefix(f"{path}, ").split(":")[0] for line in lines] == [
        *("row 3, column id", "row 4, column start", "row 5, column end", "3 mistakes")
    ]
    path.write_text("id,title,keywords\nc1,Meter,diabetes;2026;kayak")
    done = ashiato("catalog", "check", path)
    assert b"is valid: 1 item" in done.stdout
    assert [line.split("'")[3] for line in done.stderr.splitlines()] == ["diabetes", "2026"]
