import pytest

from clustering.meaning.examples import category_examples
from clustering.meaning.taxonomy import (
    Category,
    audience_ids,
    branch,
    deliverable,
    find_all,
    is_special,
    lineage,
    name,
    taxonomy,
)

ALL = [Category.of(id, 1) for id in taxonomy()]


def test_every_category_has_a_japanese_name_and_every_example_a_category():
    assert all(name(id, "ja") for id in taxonomy())
    assert (name("677"), name("677", "ja")) == ("Camping", "キャンプ")
    assert {each.label for each in category_examples()} <= taxonomy().keys()
    assert {each.language for each in category_examples()} == {"en", "ja", "zh", "ko", "ru"}


def test_a_branch_holds_all_below_it():
    top = lineage("677")[-1]
    assert name(top) == "Travel"
    assert {top, "677"} < set(branch(top))
    assert branch("677") == ["677"]


def test_no_special_category_is_delivered_in_either_taxonomy():
    marked = [node for node in taxonomy().values() if node.scd]
    assert marked
    assert all(is_special(node.id) for node in marked)
    assert not any(is_special(each.id) for each in deliverable(ALL))
    ordinary = {taxonomy()[each.id].audience for each in ALL if not is_special(each.id)}
    assert set(audience_ids(each.id for each in ALL)) <= ordinary


def test_a_special_category_gives_way_to_an_ordinary_one_above_it():
    (debt,) = find_all("Credit Cards")
    assert [each.name for each in deliverable([Category.of(debt, 0.5)])] == ["Personal Finance"]
    assert deliverable([Category.of(id, 1) for id in find_all("Medical Health")]) == []


@pytest.mark.parametrize(
    "cell", ["677", "camping", "６７７", "キャンプ", "Travel > Travel Type > Camping", " Camping ;"]
)
def test_a_category_is_found_as_people_write_it(cell):
    assert find_all(cell) == ["677"]


def test_every_name_is_found_although_it_holds_a_comma():
    for node in taxonomy().values():
        assert [name(id) for id in find_all(f"{node.name}, 677")] == [node.name, "Camping"]
    with pytest.raises(ValueError, match="Glamping"):
        find_all("677; Glamping")
