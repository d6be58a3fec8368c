"""Who is in a segment, by the function that makes the current record."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from clustering.interests.interest import Interest, Keyword
from clustering.interests.keyword_keys import keyword_keys, wanted_keys
from clustering.meaning.taxonomy import Category, lineage
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.records.results import DayInterests
from streams.records.segment import WANTED, pages_of, segments_of
from streams.stages.current import current_record
from streams.stages.day import expiry
from tests.panel import CAMPING, CATS, PETS
from tests.segments.readers import DESCRIPTIONS, demo_days, random_conditions, with_segments
from tests.support import ICE, SHOES, current_of, day_of, default_pipeline, pipeline, yesterday

AT = datetime(2026, 4, 5, tzinfo=UTC)


def day(number, *interests):
    """Each interest is its keyword, its category, its pages and its intent."""
    total = sum(pages for _, _, pages, _ in interests)
    return DayInterests(
        user_id="u1",
        day=date(2026, 4, number),
        revision=total,
        pages=total,
        newest=datetime(2026, 4, number, tzinfo=UTC),
        interests=[
            Interest(
                label=term,
                weight=pages / total,
                keywords=[Keyword(term=term, weight=1, stems=term)],
                categories=[Category.of(category, 1)],
                shopping_share=intent == "shopping",
            )
            for term, category, pages, intent in interests
        ],
    )


WEEK = [
    day(1, ("tent", CAMPING, 4, "shopping"), ("cat", CATS, 1, "reading")),
    day(2, ("tarp", CAMPING, 2, "reading")),
    day(4, ("tent", CAMPING, 1, "reading"), ("kitten", CATS, 2, "shopping")),
]


@pytest.mark.parametrize(
    ("conditions", "ends_with_day"),
    [
        ({}, 4),
        ({"category": [PETS]}, 4),
        ({"keyword": ["cat", "tarp"]}, 2),
        ({"keyword": ["tarp"], "category": [CATS]}, 2),
        ({"keyword": ["kayak"], "category": [CATS]}, None),
        ({"category": [CAMPING], "min_days": 2}, 2),
        ({"category": [CAMPING], "min_days": 3}, 1),
        ({"category": [CAMPING], "keyword": ["tent"], "min_days": 3}, None),
        ({"category": [CAMPING], "min_pages": 3}, 2),
        ({"category": [CAMPING], "min_pages": 8}, None),
        ({"category": [CATS, PETS], "min_pages": 4}, None),
        ({"keyword": ["tent"], "intent": "shopping"}, 1),
        ({"keyword": ["tarp"], "intent": "shopping"}, None),
        ({"intent": "shopping", "min_days": 2}, 1),
        ({"category": [CAMPING], "not_keyword": ["cat"], "intent": "shopping"}, None),
        ({"not_category": [PETS]}, None),
        ({"not_keyword": ["kayak"]}, 4),
    ],
)
def test_membership_lasts_as_long_as_the_days_that_it_needs(conditions, ends_with_day):
    using = with_segments(default_pipeline(), one=conditions)
    record = current_record(using, WEEK, AT).record
    for first in (1, 2, 3, 4):
        left = [each for each in WEEK if each.day.day >= first]
        if "not_category" not in conditions and conditions.get("not_keyword") != ["cat"]:
            is_member = bool(ends_with_day) and first <= ends_with_day
            assert current_record(using, left, AT).record.segments == ["one"] * is_member
    assert record.segments == ["one"] * bool(ends_with_day)
    ends = expiry(using.settings, date(2026, 4, ends_with_day or 4))
    assert record.segments_until.get("one", record.expires_at) == ends


def test_an_exclusion_ends_when_its_day_expires():
    using = with_segments(default_pipeline(), one={"not_keyword": ["cat"]})
    before = current_record(using, WEEK, AT)
    assert before.record.segments == []
    assert before.holds_until == expiry(using.settings, WEEK[0].day).timestamp()
    assert current_record(using, WEEK[1:], AT).record.segments == ["one"]


def test_a_new_segment_leaves_the_records_of_others_as_they_were():
    using = with_segments(default_pipeline(), zoo={"category": [PETS]}, all={})
    before = current_record(using, WEEK, AT)
    assert before.record.segments == ["all", "zoo"]
    assert current_record(with_segments(using, boats={"keyword": ["kayak"]}), WEEK, AT) == before


def naive_members(using, segment):
    """Check every value on every interest, and match each text as the only item of a catalog."""
    reader, floor = using.reader, using.settings.matching.min_strength

    def meets(name, value, interest):
        if name.endswith("category"):
            return any(value in lineage(each.id) for each in interest.categories)
        if name.endswith("keyword"):
            wanted = wanted_keys(value, reader.word_keys(value))
            return any(keys <= keyword_keys(interest) for keys in wanted)
        if (key := (value, id(interest))) not in matches:
            matcher = CATALOGS[value].matcher(reader.analyser, using.settings)
            matches[key] = next(matcher.match(interest), None)
        return matches[key] and matches[key].strength >= floor

    def holds(name, read):
        values = getattr(segment, name) if name else ()
        met = [
            (each.day, pages_of(interest, each))
            for each, interest in read
            if segment.intent in (None, interest.intent)
            and (not name or any(meets(name, value, interest) for value in values))
        ]
        days, pages = {each for each, _ in met}, sum(pages for _, pages in met)
        return len(days) >= segment.min_days and pages >= segment.min_pages

    for user_id, days in demo_days().items():
        read = [(each, interest) for each in days for interest in each.interests]
        unwanted = [pair for pair in segment.pairs() if pair[0] not in WANTED]
        names = [name for name in WANTED if getattr(segment, name)] or [None]
        is_excluded = any(meets(*pair, interest) for pair in unwanted for _, interest in read)
        if not is_excluded and all(holds(name, read) for name in names):
            yield user_id


CATALOGS = {text: Catalog([Item(id="only", title=text)]) for text in DESCRIPTIONS}
matches = {}


def test_the_index_agrees_with_a_naive_check_whatever_the_catalog_holds():
    shoes = Catalog(Item(id=f"i{n}", title=f"Running shoes, size {n}") for n in range(400))
    using = with_segments(replace(default_pipeline(), catalog=shoes), **random_conditions(150))
    now = datetime.now(UTC)
    records = [current_record(using, days, now).record for days in demo_days().values()]
    sizes = {}
    for id, segment in segments_of(using.rules).items():
        members = [record.user_id for record in records if id in record.segments]
        assert members == list(naive_members(using, segment)), segment
        sizes[id] = len(members) if segment.about else None
    assert sum(0 < size < len(records) for size in sizes.values() if size is not None) >= 10


@pytest.mark.parametrize("model", [(), ("meaning.model=none",)])
def test_a_description_finds_its_readers_with_the_model_and_without(model):
    conditions = {"shoes": {"about": "running shoes"}, "ice": {"about": "アイスクリーム"}}
    using = with_segments(pipeline(*model), **conditions)
    assert current_of(day_of(*SHOES, day=yesterday()), using).segments == ["shoes"]
    assert current_of(day_of(*ICE, day=yesterday()), using).segments == ["ice"]


def test_hidden_pages_change_no_membership():
    health = ["Insulin doses for diabetes", "Blood sugar after meals with type 2 diabetes"]
    conditions = {
        "meals": {"keyword": ["meals", "doses"]},
        "keen": {"min_pages": len(SHOES) + 1},
        "not-meals": {"not_keyword": ["meals"]},
    }
    using = with_segments(default_pipeline(), **conditions)
    assert current_of(day_of(*SHOES, *health, day=yesterday()), using).segments == ["not-meals"]
    assert current_of(day_of(*health, day=yesterday()), using) is None


def test_a_stored_segment_loses_its_members_when_its_word_is_listed(tmp_path):
    (words := tmp_path / "words.txt").write_text("glamping\n")
    conditions = {"a": {"name": "Glamping fans"}, "b": {}, "c": {"not_category": ["Diabetes"]}}
    for assignments, ids in (([], ["a", "b"]), ([f"privacy.sensitive_words={words}"], ["b"])):
        using = with_segments(pipeline(*assignments), **conditions)
        assert current_record(using, WEEK, AT).record.segments == ids


def test_a_rule_that_cannot_be_read_costs_only_its_own_members():
    using = with_segments(default_pipeline(), good={})
    rules = using.rules.changed("segment", {"bad": "{", "Bad Id": '{"name": "x"}'})
    assert current_record(using.with_inputs(rules=rules), WEEK, AT).record.segments == ["good"]
