import gzip
import json

import pytest
from openpyxl import Workbook

from streams.collection.documents import Columns
from streams.collection.files import DocumentFiles
from streams.errors import AshiatoError

TEXT = "新感覚のアイスクリームが登場した。\n口どけは軽い, とても。"
RECORDS = [{"id": 1, "title": "新商品", "text": TEXT}, {"id": "b", "title": None, "text": ""}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
CSV = f'id,title,text\n1,新商品,"{TEXT}"\nb,,\n'


def read(*paths, columns=Columns(), **options):  # noqa: B008
    rejected = []

    def reject(place, error):
        rejected.append(f"{place.rpartition('/')[2]}: {error}")

    files = DocumentFiles(list(map(str, paths)), columns, reject, **options)
    return [(each.id, each.title, each.text) for each in files], rejected


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        ("\n" + LINES.replace("\n", "\r\n\r\n").replace('"text"', '"Text"')).encode("utf-8-sig"),
        gzip.compress(LINES.encode()),
        json.dumps(RECORDS, indent=2).encode(),
        CSV.encode(),
        CSV.encode("cp932"),
        gzip.compress(CSV.encode("utf-8-sig")),
        f'ID\tTitle\tText\r\n1\t新商品\t"{TEXT}"\r\nb\t\r\n'.encode("utf-16"),
        f'Papers;;\n\n Text ;ID;title\n"{TEXT}";1;新商品\n;;\nText;ID;title\n;b;\n'.encode(),
    ],
    ids=range(9),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "documents").write_bytes(content)
    assert read(path) == ([("1", "新商品", TEXT), ("b", "", "")], [])


def test_a_spreadsheet_is_read(tmp_path):
    book = Workbook()
    for row in (["Id", "Title", "Abstract"], [1, "新商品", TEXT], ["b"]):
        book.active.append(row)
    book.save(path := tmp_path / "papers.xlsx")
    found, _ = read(path, columns=Columns(text="abstract"))
    assert found == [("1", "新商品", TEXT), ("b", "", "")]


def test_a_folder_gives_a_document_for_each_file(tmp_path):
    (folder := tmp_path / "papers" / "old").mkdir(parents=True)
    (folder / "a.txt").write_bytes(TEXT.encode("cp932"))
    (folder / "b.HTML").write_text("<p>Lava</p>")
    (folder / "c.txt").write_bytes(b"\0\1\2" * 9)
    (folder / "d.csv").write_text("x,y\n1,2")
    (folder / ".hidden.txt").write_text("no")
    (folder / "picture.png").write_text("no")
    found, rejected = read(folder.parent)
    assert found == [("papers/old/a.txt", "", TEXT), ("papers/old/b.HTML", "", "<p>Lava</p>")]
    assert [line.partition(":")[0] for line in rejected] == ["c.txt", "d.csv"]


def test_bad_records_are_named_and_the_rest_kept(tmp_path):
    lines = ['{"id": "a", "text": "x"}', "{oops", '{"id": "a", "text": "y"}', '{"text": "z"}', "7"]
    (first := tmp_path / "a.jsonl").write_text("\n".join(lines))
    (second := tmp_path / "b.csv").write_text('id,text\nb,one,two\nc,"x"y\nd,fine\na,again')
    found, rejected = read(first, second)
    assert found == [("a", "", "x"), ("d", "", "fine")]
    causes = {line.partition(": ")[0]: line for line in rejected}
    assert sorted(causes) == [f"a.jsonl:{n}" for n in (2, 3, 4, 5)] + [
        f"b.csv:{n}" for n in (2, 3, 5)
    ]
    assert f"the id 'a' is repeated: {first}:1 has it" in causes["a.jsonl:3"]
    assert read(first, second, files_replace=True)[0][-1] == ("a", "", "again")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,title,body\n1,a,b", "columns id and text, and starts with 'id,title,body'"),
        ('{"id": 1, "title": "a", "body": "b"}', "no field text: its fields are id, title, body"),
        ('{"key": 1, "text": "b"}', "no field id"),
        ("id,text,Text\n1,a,b", "two columns named text"),
    ],
)
def test_a_missing_column_is_named(tmp_path, content, message):
    (path := tmp_path / "documents").write_text(content)
    with pytest.raises(AshiatoError, match=message):
        read(path)
