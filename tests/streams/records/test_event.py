from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from streams.errors import RejectedError
from streams.records.event import MAX_EVENT_BYTES, MAX_PAGE_BYTES, parse_event
from tests.support import encode, event

ARRIVAL = datetime.fromisoformat("2026-04-02T00:00:00+09:00").timestamp()


def parse(value):
    return parse_event(encode(value), ZoneInfo("Asia/Tokyo"), ARRIVAL)


@pytest.mark.parametrize(
    "written",
    [
        "2026-04-01T09:03:10+09:00",
        "2026-04-01t00:03:10z",
        "2026-03-31T17:03:10.000-07:00",
        "2026-04-01 09:03:10",
        "2026-04-01 00:03:10 UTC",
        "2026/4/1 9:03:10",
        1775001790,
        1775001790.0,
        1775001790000,
        "1775001790",
    ],
)
def test_every_spelling_of_a_time_is_the_same_event(written):
    parsed = parse(event(at=written))
    assert parsed.timestamp.isoformat() == "2026-04-01T09:03:10+09:00"
    assert parsed.id == parse(event(at=1775001790)).id


def test_what_producers_commonly_write_is_accepted():
    parsed = parse(event("cut \ud83d", user=42, title=None, event_id="", browser="any"))
    assert (parsed.user_id, parsed.text, parsed.title) == ("42", "cut \ufffd", "")
    assert len(parsed.id) == 16


@pytest.mark.parametrize(
    ("value", "reason", "cause"),
    [
        pytest.param(b"secret", "not_json", "character 1", id="text"),
        pytest.param(b"", "not_json", "character 1", id="empty"),
        pytest.param(b'"secret"', "not_json", "object", id="string"),
        pytest.param(b'{"secret": "\x82\xa0"}', "not_json", "UTF-8", id="shift-jis"),
        pytest.param(b"[" * 100_000, "not_json", "nested", id="nested"),
        ({"text": "secret", "url": ""}, "missing_field", "user_id, timestamp"),
        (event(user=None), "missing_field", "user_id"),
        (event(user=""), "bad_field", "user_id should be 1 to 200"),
        (event(user="secret\x1b[2J"), "bad_field", "control"),
        (event(user=True), "bad_field", "user_id should be a string"),
        (event(["secret"]), "bad_field", "text should be a string"),
        (event(at="secret"), "bad_time", "should be like"),
        (event(at="01/04/2026 10:00"), "bad_time", "should be like"),
        (event(at="2026-02-30T10:00:00Z"), "bad_time", "should be like"),
        (event(at="2026-04-01"), "bad_time", "should be like"),
        (event(at="9999-12-31T23:59:59-12:00"), "bad_time", "should be like"),
        (event(at=float("nan")), "bad_time", "should be like"),
        (event(at=10**18), "bad_time", "should be like"),
        (event(at=20260401), "bad_time", "before 1990"),
        (event(at=ARRIVAL + 86401), "bad_time", "future"),
        (event("あ" * (MAX_PAGE_BYTES // 3 + 1)), "too_large", "16 MiB"),
        (event(html="a" * (MAX_PAGE_BYTES + 1)), "too_large", "10 MiB"),
        (event(padding=" " * MAX_EVENT_BYTES), "too_large", "16 MiB"),
    ],
)
def test_a_bad_event_is_named_and_not_quoted(value, reason, cause):
    with pytest.raises(RejectedError, match=cause) as raised:
        parse(value)
    assert raised.value.reason == reason
    assert "secret" not in str(raised.value)
