from zoneinfo import ZoneInfo

import pytest

from streams.catalog import read_catalog
from streams.errors import AshiatoError

CLEAN = 'id,title,keywords,end\nc1,箱根の温泉旅館,"箱根,温泉",2026-04-01\nc2,牧場のアイス,アイス,\n'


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
