"""What an ad server gets from a look-up, and what it cannot tell from one."""

import re
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from clustering.interests.interest import Interest, Keyword
from clustering.meaning.taxonomy import Category
from streams.results.database import ResultsDatabase
from streams.web.api.key_values import item_value
from tests import panel
from tests.support import ICE, SHOES, current_of, day_of, pipeline, results, yesterday
from tests.web import serving

# Google Ad Manager's help lists these as reserved. A comma parts values, and & pairs, in an ad tag.
RESERVED = set("\"'=!+#*~;^()<>[],& ")


def day_with(user, interest):
    (day,) = results(day_of(*ICE, user=user, day=yesterday()))
    update = {"interests": [interest]}
    return day.profile, *(record.model_copy(update=update) for record in day[1:])


def test_openrtb_2_5_has_the_same_keywords_in_one_text_and_no_array(tmp_path):
    weights = {"テント": 1, "1,000円": 0.8, "tarp": 0.6}
    keywords = [Keyword(term=term, weight=weight) for term, weight in weights.items()]
    interest = Interest(label="テント", weight=0.5, keywords=keywords)
    with serving(tmp_path, [day_with("u1", interest)]) as client:
        new, old, nobody = (
            client.json(f"/v1/users/{user}/recommendations?format={form}", role="ads")
            for user, form in [("u1", "openrtb"), ("u1", "openrtb2.5"), ("u2", "openrtb2.5")]
        )
    assert new.keys() == {"kwarray", "data"}
    assert new["kwarray"] == ["テント", "1,000円", "tarp"]
    assert old == {"keywords": "テント,1000円,tarp", "data": new["data"]}
    assert nobody == {"keywords": "", "data": []}


def test_a_user_with_only_hidden_pages_is_answered_as_an_unknown_one(tmp_path):
    events = day_of("Insulin doses for diabetes", user="u1", day=yesterday())
    with serving(tmp_path, results(events)) as client:
        assert client.json("/v1/users")["users"][0]["user_id"] == "u1"
        for form in ("json", "openrtb", "openrtb2.5", "keyvalues"):
            hidden, unknown = (
                client.text(f"/v1/users/{user}/recommendations?format={form}", role="ads")
                for user in ("u1", "u2")
            )
            assert hidden == unknown.replace("u2", "u1")


def test_an_interest_without_keywords_is_looked_up_and_counts_for_its_category(tmp_path):
    camping = Category.of(panel.CAMPING, 1)
    interest = Interest(label="Camping", weight=0.5, keywords=[], categories=[camping])
    with serving(tmp_path, [day_with(user, interest) for user in "abc"]) as client:
        assert client.json("/v1/audience?category=Camping")["count"] == 3
        assert '"Camping",3' in client.text("/interests/top?format=csv")
        user = client.json("/v1/users/a/recommendations?format=openrtb")
    assert (user["kwarray"], user["data"][0]["segment"][0]["name"]) == ([], "Camping")


def test_shopping_shows_in_the_look_up_and_on_the_members_page(tmp_path):
    shares = {"buyer": 0.5, "reader": 0.2}
    days = [
        day_with(user, Interest(label="tents", weight=1, shopping_share=share))
        for user, share in shares.items()
    ]
    with serving(tmp_path, days) as client:
        for user, intent in (("buyer", "shopping"), ("reader", "reading")):
            (interest,) = client.json(f"/v1/users/{user}/recommendations")["interests"]
            assert interest["intent"] == intent
            link = re.search(r"/view/[\w.-]+", client.text(f"/user?id={user}"))[0]
            assert (">Shopping<" in client.text(link)) == (intent == "shopping")


def test_segments_are_in_every_format_and_lapse_while_no_worker_runs(tmp_path):
    (catalog := tmp_path / "items.csv").write_text("id,title\nshoes (red),running shoes\n")
    record = current_of(day_of(*SHOES, day=yesterday()), pipeline(f"catalog={catalog}"))
    now, hour = datetime.now(UTC), timedelta(hours=1)
    ends = {"lapsed": now, "runners": now + hour}
    update = {"segments": ["all", "lapsed", "runners"], "segments_until": ends}
    with closing(ResultsDatabase.open(tmp_path / "web.db")) as database:
        database.put_followed_current(record.model_copy(update=update), time.time())
    with serving(tmp_path, []) as client:
        plain, new, old, pairs = (
            client.json(f"/v1/users/u1/recommendations?limit=1&format={form}", role="ads")
            for form in ("json", "openrtb", "openrtb2.5", "keyvalues")
        )
    assert plain["segments"] == ["all", "runners"]
    assert "segments_until" not in plain
    assert old["data"] == new["data"]
    interests, categories, segments = new["data"]
    assert (interests["id"], categories["ext"]) == ("ashiato", {"segtax": 4})
    assert segments == {
        "id": "ashiato-segments",
        "name": "Ashiato segments",
        "segment": [{"id": "all"}, {"id": "runners"}],
    }
    assert pairs == {
        "ashiato_seg": ["all", "runners"],
        "ashiato_cat": [record.categories[0].id],
        "ashiato_item": ["shoes-red_" + sha256(b"shoes (red)").hexdigest()[:12]],
    }


def test_any_id_gives_a_value_of_its_own_that_ad_manager_takes():
    kept = ["c17", "SKU-1_a.2", "towel/white", "x" * 40]
    odd = [
        "テント",
        "寝袋",
        "x" * 41,
        "x" * 500,
        "\n",
        "😀",
        "a\x00",
        "٣",
        *(f"a{c}b" for c in RESERVED),
    ]
    values = list(map(item_value, kept + odd))
    assert values[: len(kept)] == kept
    assert len({value.lower() for value in values}) == len(values)
    for value in values:
        assert 0 < len(value) <= 40
        assert re.fullmatch("[!-~]+", value)
        assert not RESERVED.intersection(value)
