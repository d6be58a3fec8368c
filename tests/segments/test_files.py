"""Segments from a file: the reader, `run` and the commands."""

import json

import pytest

from streams.errors import AshiatoError
from streams.files.segments import read_segments
from streams.records.segment import MAX_SEGMENTS, Segment
from streams.settings import load_settings
from tests.panel import CAMPING
from tests.support import ICE, SHOES, ashiato, day_of, json_lines, write_events, yesterday
from tests.web import printed, service

TENTS = {"id": "tents", "name": "テント", "category": [CAMPING], "min_days": 2}


def read(tmp_path, content):
    (path := tmp_path / "segments.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )
    return read_segments(path)


@pytest.mark.parametrize(
    "content",
    [
        [TENTS],
        TENTS,
        json.dumps([TENTS], ensure_ascii=False).encode("utf-8-sig"),
        json.dumps([TENTS], ensure_ascii=False, indent=2).encode("utf-16"),
        [TENTS | {"category": "camping", "keyword": None, "intent": None, "min_days": "2"}],
        [TENTS | {"category": [677, "キャンプ"], "name": " テント\n"}],
    ],
)
def test_a_file_as_people_save_it_gives_the_same_segment(tmp_path, content):
    assert read(tmp_path, content) == {
        "tents": Segment(name="テント", category=[CAMPING], min_days=2)
    }


def test_json_lines_are_read_too(tmp_path):
    lines = "\r\n\r\n".join(json.dumps(TENTS | {"id": id}) for id in ("a", 7))
    assert list(read(tmp_path, lines.encode())) == ["a", "7"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not JSON"),
        (b"id,name\ntents,Tents\n", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        ([TENTS, {"name": "x"}], "segment number 2: it should be a JSON object with an id"),
        ([TENTS, TENTS], "segment tents: id: an earlier segment has it too"),
        ([TENTS | {"id": "Tents"}], "segment 'Tents': an id is up to 40"),
        ([TENTS | {"id": "a\n"}], "an id is up to 40"),
        ([{"id": "a"}], "segment a: name: Field required"),
        ([TENTS | {"keywords": ["tent"]}], "keywords: there is no such field"),
        ([TENTS | {"keyword": [" "]}], "keyword: it is empty"),
        ([TENTS | {"about": ["\ud800"]}], "segment tents: about: "),
        ([TENTS | {"category": ["Tents"]}], "category: 'Tents' is no id or name"),
        ([TENTS | {"intent": "buying"}], "intent: Input should be 'shopping' or 'reading'"),
        ([TENTS | {"min_pages": 0}], "min_pages: Input should be greater"),
        ([TENTS | {"keyword": list(map(str, range(100)))}], "it has over 100 values"),
        ([{}] * (MAX_SEGMENTS + 1), "there can be 5,000 segments"),
        ([{"id": n, "name": "x", "about": list(range(99))} for n in range(51)], "5,000 of `about`"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_a_mistake_is_named(tmp_path, content, cause):
    with pytest.raises(AshiatoError, match=cause):
        read(tmp_path, content)


def test_run_stores_a_files_segments_and_publish_changes_them(tmp_path):
    def written(*segments):
        (path := tmp_path / "segments.json").write_text(json.dumps(segments))
        return path

    def members():
        with service(load_settings(None, ["web.port=0"]), db) as client:
            return [client.json(f"/v1/users/{id}/recommendations")["segments"] for id in "ab"]

    db, day = tmp_path / "results.db", yesterday()
    events = day_of(*SHOES, user="a", day=day) + day_of(*ICE, user="b", day=day)
    run = ["run", write_events(tmp_path / "events.jsonl", events), "--db", db, "--emit=current"]
    shoes = {"id": "shoes", "name": "Runners", "about": ["running shoes"]}
    ice = {"id": "ice", "name": "アイス好き", "keyword": ["アイス"]}
    sensitive = {"id": "s1", "name": "Krebspatienten"}

    refused = ashiato(*run, f"--set=segments={written(shoes, sensitive)}", status=2)
    assert "segment s1: name: 'Krebspatienten' is about a sensitive subject" in refused.stderr
    assert not db.exists()
    records = json_lines(ashiato(*run, "--json", f"--set=segments={written(shoes)}").stdout)
    assert [each["segments"] for each in records] == members() == [["shoes"], []]

    publish = ["segments", "publish", "--db", db]
    assert "sensitive" in ashiato(*publish, written(ice, sensitive), status=2).stderr
    planned = ashiato(*publish, written(ice), "--dry-run").stdout.decode()
    assert planned.splitlines() == ["It would publish 1 segment.", "New: ice", "Deleted: shoes"]
    ashiato(*publish, written(ice), "--keep")
    assert members() == [["shoes"], ["ice"]]

    shown = json.loads(printed("segments", "show", "--db", db))
    assert [each["id"] for each in shown] == ["ice", "shoes"]
    assert ashiato(*publish, written(shown[0])).stdout.endswith(b"1 segment.\nDeleted: shoes\n")
    assert members() == [[], ["ice"]]
