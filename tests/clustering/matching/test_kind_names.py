"""An interest is called by the name of its kind, and not by a feature or a material."""

import pytest

from clustering.interests.interest import Keyword
from clustering.matching.kind_names import name_chances
from tests.clustering.matching.test_matcher import interests_of


def chances_of(page, *stems):
    (interest,) = interests_of(page)
    keywords = [Keyword(term=each, weight=1, stems=each) for each in stems]
    return name_chances([interest.model_copy(update={"keywords": keywords})])[0].tolist()


@pytest.mark.parametrize(
    ("page", "name", "longer", "feature", "other"),
    [
        (
            "圧力IHの炊飯器を比べる。内釜と保温、早炊きの味。",
            "炊飯 器",
            "小型 炊飯 器",
            "保温",
            "冷蔵庫",
        ),
        (
            "Which kayak to buy: hull, paddle and cockpit of a touring kayak.",
            "kayak",
            "inflat kayak",
            "hull",
            "tent",
        ),
    ],
)
def test_only_the_names_of_an_interests_own_kind_have_a_chance(page, name, longer, feature, other):
    of_name, of_longer, of_feature, of_other = chances_of(page, name, longer, feature, other)
    assert of_longer >= of_name > 0.5
    assert of_feature == 0 < of_other < 0.05


def test_a_latin_word_that_merely_ends_in_a_name_is_none():
    page = "Which tent to buy: poles, flysheet and pegs of a dome tent."
    of_name, of_other = chances_of(page, "tent", "content")
    assert of_other == 0 < of_name
