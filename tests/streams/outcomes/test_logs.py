"""Files of outcomes, as ad servers write them and as people save them."""

import gzip
import json
from datetime import datetime

import pytest
from openpyxl import Workbook

from streams.errors import AshiatoError
from streams.files.outcomes import read_outcomes
from tests.outcomes import TOKYO

TIME = datetime(2026, 4, 1, 21, 3, 10, tzinfo=TOKYO).timestamp()
CLICK = ("p01", TIME, "17", "click", "", 0)
AS_JSON = json.dumps({"user_id": "p01", "item_id": 17, "kind": "click", "timestamp": TIME, "a": 1})
HEADER, ROW = "user_id,item_id,kind,timestamp", "p01,17,click,2026-04-01 21:03:10"


def read(path, content=None, **options):
    """The outcomes without their arrivals, and the rejections as text."""
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    named = []

    def reject(place, error):
        named.append(f"{place.removeprefix(str(path))} {error}")

    return [each[:6] for each in read_outcomes([str(path)], TOKYO, reject, **options)], named


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", f"\ufeff{AS_JSON}\r\n\r\n"),
        ("a", f"[{AS_JSON}]"),
        ("a", json.dumps(json.loads(AS_JSON) | {"value": None, "outcome_id": ""}, indent=2)),
        ("a", f"{HEADER}\r{ROW}\r"),
        ("a", f"Delivery log\n\n{HEADER}\n,,,\n{HEADER}\n{ROW},\n"),
        ("a", 'Event Type;Note;User ID;Ad ID;Date;Time\nCLICK;"a\nb;";p01;17;2026/4/1;21:03:10'),
        ("a", f"{HEADER}\n{ROW}\n".replace(",", "\t").encode("utf-16")),
        ("a", "日時,会員ID,広告ID,種別\n2026/4/1 21:03:10,p01,17,クリック\n".encode("cp932")),
        (
            "NetworkClicks_123_20260401_05.gz",
            gzip.compress(
                b"Time,UserId,LineItemId,CreativeId,CustomTargeting,TimeUsec2,EventTimeUsec2\n"
                b"2026-04-01-05:03:01,CAESE,4,17,a=b;ashiato_user=p01,1,%d000000\n" % TIME,
                mtime=0,
            ),
        ),
        ("NetworkClicks.csv", "Time,UserId,CreativeId\n2026-04-01-21:03:10,p01,17\n"),
        (
            "a",
            f"Event Time,User ID,Ad ID,Event Type,Event Sub-Type\n{TIME:.0f}000000,p01,17,CLICK,",
        ),
    ],
)
def test_every_form_gives_the_same_click(tmp_path, name, content):
    assert read(tmp_path / name, content) == ([CLICK], [])


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    sheet = (workbook := Workbook()).create_sheet()
    sheet.append(HEADER.split(","))
    sheet.append(["p01", 17, "click", datetime.fromtimestamp(TIME, TOKYO).replace(tzinfo=None)])
    workbook.save(path := tmp_path / "log.xlsx")
    assert read(path) == ([CLICK], [])


def test_columns_and_the_kind_can_be_named(tmp_path):
    content = f"when,CreativeId,Order,Tags\n{TIME},9,17,x=1;panel=p01\n"
    columns = {"timestamp": "When", "item_id": "order", "user_id": "Tags:panel"}
    assert read(tmp_path / "a", content, columns=columns, kind="click") == ([CLICK], [])


@pytest.mark.parametrize(
    ("columns", "cells", "time_format"),
    [
        ("time", "4/1/2026 9:03:10 PM", "%m/%d/%Y %I:%M:%S %p"),
        ("date,time", "01.04.26,21:03:10", "%d.%m.%y %H:%M:%S"),
        ("time", "01/Apr/2026:12:03:10 +0000", "%d/%b/%Y:%H:%M:%S %z"),
    ],
)
def test_times_are_read_in_the_format_that_is_given(tmp_path, columns, cells, time_format):
    content = f"user,item,kind,{columns}\np01,17,click,{cells}\np01,17,click,1,2"
    outcomes, named = read(tmp_path / "a", content, time_format=time_format)
    assert (outcomes, len(named)) == ([CLICK], 1)


def test_ad_managers_part_of_a_key_joins_only_outcomes_of_one_time(tmp_path):
    keys = [("a", TIME), ("a", TIME), ("b", TIME), ("a", TIME + 60)]
    rows = "".join(f"p01,17,{part},{time:.0f}000000\n" for part, time in keys)
    outcomes, _ = read(tmp_path / "imps", f"user,item,EventKeyPart,TimeUsec2\n{rows}", kind="click")
    assert len({each[4] for each in outcomes}) == 3


def test_a_row_of_an_impression_may_tell_what_followed(tmp_path):
    content = f"user,item,time,clicked,converted,revenue\np01,17,{TIME},1,1,5\np02,17,{TIME},0,0,\n"
    assert [(each[0], each[3], each[5]) for each in read(tmp_path / "a", content)[0]] == [
        ("p01", "impression", 0),
        ("p01", "click", 0),
        ("p01", "conversion", 5),
        ("p02", "impression", 0),
    ]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12,80", 12.8),
        ("$1,280.50", 1280.5),
        ("1.280,50 €", 1280.5),
        ("1,280円", 1280),
        ("-３", -3),
        ("NULL", 0),
    ],
)
def test_a_value_is_read_as_it_is_spelled(tmp_path, cell, value):
    (only,), _ = read(tmp_path / "a", f'{HEADER},value\n{ROW},"{cell}"')
    assert only[5] == value


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('p01,"17,click,2026-04-01 21:03:10', "check the quotes"),
        (",17,click,2026-04-01 21:03:10", "has no user_id"),
        ("p01,17,hover,2026-04-01 21:03:10", "kind should be"),
        ("p01,17,click,4/1/2026 21:03", "a --time-format"),
        ("p01,17,click,Apr 1 2026 21:03", "a --time-format"),
        ("p01,17,click,2999-04-01 21:03:10", "in the future"),
        ("p01,1.38E+11,click,2026-04-01 21:03:10", "a spreadsheet has rounded item_id"),
        (f'{ROW},"1,280"', "value should be a number"),
        ("Null,17,click,2026-04-01 21:03:10", "has no user_id"),
        (f"{ROW},inf", "value should be a number"),
        (f"{ROW},1,2", "more cells than columns"),
        pytest.param("x" * 200_000, "too long", id="long"),
    ],
)
def test_a_bad_row_is_named_and_costs_no_other(tmp_path, row, cause):
    outcomes, (named,) = read(tmp_path / "a", f'{HEADER},value\n{row}\n{ROW}\n{ROW},"0"\n')
    assert outcomes == [CLICK] * 2
    assert named.startswith(":2 ")
    assert cause in named


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a", "Date,Line item,Impressions\n2026-04-01,17,1200\n", "columns for the user"),
        ("clicks", "user,item,date,impressions\np01,17,2026-04-01,12\n", "sums of impressions"),
        ("NetworkVideoConversions", f"user,item,time\np01,17,{TIME}\n", "add --kind"),
        ("a", f"{HEADER},User ID\n{ROW},p02\n", "two columns"),
        ("a", gzip.compress(f"{HEADER}\n{ROW}\n".encode(), mtime=0)[:30], "gzip"),
    ],
)
def test_a_file_that_leaves_doubt_is_refused_with_the_cause(tmp_path, name, content, cause):
    outcomes, (named,) = read(tmp_path / name, content)
    assert not outcomes
    assert cause in named


def test_a_missing_file_is_refused_before_any_outcome(tmp_path):
    (path := tmp_path / "a").write_text(AS_JSON)
    with pytest.raises(AshiatoError, match="cannot read"):
        next(read_outcomes([str(path), str(tmp_path / "b")], TOKYO, print))
