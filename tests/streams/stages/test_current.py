"""From days to one record."""

import random
from datetime import datetime

import pytest

from streams.stages.current import current_record
from streams.stages.merge import merge_days
from tests.support import (
    ICE,
    SHOES,
    VOLCANO,
    ashiato,
    current_of,
    day_of,
    json_lines,
    pipeline,
    results,
    write_events,
)

ICE_IN_ENGLISH = [
    "Vanilla ice cream made with fresh milk melts softly. This ice cream has a new flavour.",
    "Make ice cream at home from milk and cream, and add vanilla or matcha for flavour.",
]


def moment(text):
    return datetime.fromisoformat(f"2026-04-{text}+09:00")


def days(*texts_by_day):
    return [
        event
        for number, texts in enumerate(texts_by_day, start=1)
        for event in day_of(*texts, day=f"2026-04-{number:02}")
    ]


def spans(record):
    return [(each.first_day.day, each.last_day.day, each.days) for each in record.interests]


@pytest.mark.parametrize("model", ["", "none"])
def test_an_interest_is_one_across_days_and_others_stay_apart(model):
    events = days([*ICE[:2], *SHOES], [VOLCANO], ICE[1:])
    record = current_of(events, pipeline(f"meaning.model={model}"), moment("03 23:00"))
    assert spans(record) == [(1, 3, 2), (1, 1, 1), (2, 2, 1)]
    assert "アイスクリーム" in [keyword.term for keyword in record.interests[0].keywords]
    assert 0.5 < sum(each.weight for each in record.interests) < 1
    assert (record.as_of, record.expires_at) == (moment("03 12:01"), moment("11 00:00"))


def test_an_interest_is_one_across_languages():
    record = current_of(days(ICE, [*ICE_IN_ENGLISH, *SHOES]), at=moment("02 23:00"))
    assert spans(record) == [(1, 2, 2), (2, 2, 1)]


def test_one_page_today_does_not_outrank_yesterday_but_as_many_do():
    at = moment("02 23:00")
    assert spans(current_of(days(ICE, [VOLCANO]), at=at))[0] == (1, 1, 1)
    assert spans(current_of(days(ICE[:2], SHOES), at=at))[0] == (2, 2, 1)


def test_neither_the_order_of_days_nor_a_day_without_interests_changes_the_interests():
    found = [each.interests for each in results(days(ICE, SHOES, [VOLCANO, ICE[0]], [""]))]
    expected = merge_days(found[:3])
    assert len(expected) == 3
    for seed in range(5):
        assert merge_days(random.Random(seed).sample(found, len(found))) == expected


def test_two_interests_never_have_one_label():
    first, second = (each.interests for each in results(days(SHOES, [VOLCANO])))
    label = first.interests[0].label
    namesake = second.interests[0].model_copy(update={"label": label.upper()})
    merged = merge_days([first, second.model_copy(update={"interests": [namesake]})])
    assert [each.label for each in merged] == [label, namesake.keywords[0].term]


def test_campaigns_count_while_they_run_and_the_record_says_when_that_changes(tmp_path):
    (catalog := tmp_path / "items.csv").write_text(
        "id,title,start,end\n"
        "today,running shoes,,2026-04-01\n"
        "evening,running shoes,2026-04-01 18:00,\n"
        "over,running shoes,,2026-03-31\n"
    )
    using = pipeline(f"catalog={catalog}")
    found = [each.interests for each in results(days(SHOES), using)]
    timeline = {
        "01 13:00": (["today"], "01 18:00"),
        "01 18:00": (["evening", "today"], "02 00:00"),
        "02 00:00": (["evening"], "09 00:00"),
    }
    for at, (ids, until) in timeline.items():
        record, _, holds_until = current_record(using, found, moment(at))
        assert ([item.id for item in record.items], holds_until) == (ids, moment(until).timestamp())


def test_later_pages_retract_an_interest_that_they_show_to_be_sensitive():
    first = "Our office in Shinjuku has new opening hours, and a waiting room with magazines."
    later = [
        f"{first} We treat depression, and prescribe antidepressants for anxiety disorder.",
        "The Shinjuku clinic: waiting room and opening hours. Psychiatrist for bipolar disorder.",
    ]
    using, at = pipeline("meaning.model=none"), moment("01 23:00")
    assert b"hinjuku" in current_of(days([first]), using, at).encode()
    assert current_of(days([first, *later]), using, at) is None


def test_run_gives_each_user_as_of_any_time(tmp_path):
    events = days(ICE, SHOES) + day_of(VOLCANO, user="u2", day="2026-03-27")
    command = "run", write_events(tmp_path / "events.jsonl", events), "--emit=current"

    def at(*options):
        found = json_lines(ashiato(*command, "--json", *options).stdout)
        return [(each["user_id"], each["as_of"][5:16], len(each["interests"])) for each in found]

    assert at() == [("u1", "04-02T12:01", 2), ("u2", "03-27T12:00", 1)]
    assert at("--at=2026/4/1 12:01", "--user=u1") == [("u1", "04-01T12:01", 1)]
    assert at("--at=2026-04-09T00:00:00+09:00") == [("u1", "04-02T12:01", 1)]
    assert at("--set=live.enabled=false", "--user=u1") == [("u1", "04-01T12:02", 1)]
    for options in ((), ("--at=2026/4/1 12:01",)):
        stored = ashiato(*command, "--json", f"--db={tmp_path / 'results.db'}", *options)
        assert stored.stdout == ashiato(*command, "--json", *options).stdout
    assert "not a time like" in ashiato(*command, "--at=noon", status=2).stderr
    assert "--emit current" in ashiato(*command[:2], "--at=now", status=2).stderr


@pytest.mark.parametrize(("returns", "places"), [(1, 5), (2, 6), (6, 8)])
def test_an_interest_gets_more_places_as_it_comes_back(tmp_path, returns, places):
    catalog = tmp_path / "items.csv"
    catalog.write_text("id,title\n" + "".join(f"i{n},アイスクリーム\n" for n in range(12)))
    record = current_of(days(*[ICE] * returns), pipeline(f"catalog={catalog}"), moment("06T23:00"))
    assert len(record.items) == places


@pytest.mark.parametrize(("returns", "places"), [(1, 5), (2, 1)])
def test_one_page_gets_one_place_beside_an_interest_that_has_lasted(tmp_path, returns, places):
    catalog = tmp_path / "items.csv"
    catalog.write_text("id,title\n" + "".join(f"i{n},running shoes\n" for n in range(12)))
    events = days(SHOES[:1], *[ICE] * returns)
    record = current_of(events, pipeline(f"catalog={catalog}"), moment("06T23:00"))
    assert len(record.items) == places
