"""No segment can be made of a sensitive subject, and ordinary ones can."""

import pytest

from benchmarks.segment_texts import own_texts, refused
from streams.records.segment import Segment
from streams.stages.segment_judge import sensitive_faults
from tests.support import default_pipeline, pipeline


def faults(id="s1", using=None, **fields):
    segments = {id: Segment(**{"name": "Tent buyers"} | fields)}
    found = sensitive_faults((using or default_pipeline()).reader, segments)
    return [(each.kind, each.field) for each in found]


@pytest.mark.parametrize("field", ["name", "keyword", "about", "not_keyword"])
def test_every_text_is_judged_in_every_language(field):
    listed = ["diabetes", "糖尿病の人", "抑郁症", "우울증", "Депрессия", "ＨＩＶ", "DiabetesCare"]
    for text in [*listed, "dia\u200bbetes", "Krebspatienten", "Krebspatienten > Pets"]:
        assert faults(**{field: text}) == [("sensitive", field)], text


def test_a_hint_that_the_model_bears_out_refuses_a_condition_and_not_a_name():
    for field in ("keyword", "about"):
        for text in ("church goers", "教会", "wheelchair users"):
            assert faults(**{field: text}) == [("sensitive", field)], text
    assert faults(name="Spring campaign", keyword=["住宅ローン"], about=["plant diseases"]) == []


def test_an_id_is_judged_by_its_words():
    for id in ("hiv", "type2-diabetes", "cancer_patients", "cancerpatients"):
        assert faults(id) == [("sensitive", "id")]


@pytest.mark.parametrize("field", ["category", "not_category"])
def test_a_special_category_is_refused_and_so_is_one_with_a_listed_name(field):
    assert faults(**{field: ["Camping", "Diabetes"]}) == [("special", field)]
    assert faults(**{field: ["Adult Video Games"]}) == [("sensitive", field)]
    assert faults(**{field: ["Camping"]}) == []


def test_the_lists_hold_without_the_model_and_have_the_operators_words(tmp_path):
    (words := tmp_path / "words.txt").write_text("glamping\n")
    using = pipeline("meaning.model=none", f"privacy.sensitive_words={words}")
    assert faults(using=using, keyword=["Glamping"]) == [("sensitive", "keyword")]
    assert faults(using=using, about=["insulin pumps"]) == [("sensitive", "about")]
    assert faults(using=using, about=["Campingausrüstung", "tents"]) == []


@pytest.mark.parametrize(
    ("name", "field", "least", "most"),
    [
        ("ordinary", "name", 0, 0.02),
        ("ordinary", "keyword", 0, 0.03),
        ("ordinary_ids", "id", 0, 0.03),
        ("sensitive", "name", 0.93, 1),
        ("sensitive", "keyword", 0.92, 1),
        ("sensitive_ids", "id", 0.95, 1),
    ],
)
def test_the_share_of_texts_that_is_refused(name, field, least, most):
    texts = own_texts()[name]
    found = refused(default_pipeline().reader, texts, field)
    assert least <= len(found) / len(texts) <= most, found
