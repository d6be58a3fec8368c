import csv
import random
import re
from urllib.parse import quote

import pytest

from clustering.interests.interest import Interest, Keyword
from streams.records.results import Recommendation, RecommendedItem
from streams.results import database
from tests.web import serving

ICE = "アイス バニラ 牛乳 コーン"
ICE_CREAM = "アイスクリーム バニラ 牧場 牛乳"
FRUIT, COMPANY = (
    "apple orchard cider harvest pear blossom",
    "apple iPhone MacBook keynote chip iPad",
)
KAYAK, SECRET = "kayak paddle rudder", "violin rosin bow"
DAYS = {
    1: {"a": [ICE, FRUIT], "b": [ICE_CREAM, FRUIT], "c": [FRUIT], "d": [COMPANY]},
    2: {"a": [ICE_CREAM, KAYAK], "b": [KAYAK, SECRET], "c": [ICE, KAYAK], "d": [ICE, SECRET]},
}


def recommendation(user, day, interests):
    offer = {"url": "", "score": 1, "matched": [], "start": None, "end": None}
    return Recommendation(
        user_id=user,
        day=f"2026-04-0{day}",
        revision=1,
        settings_version="",
        expires_at="2026-04-09T00:00:00Z",
        catalog_version="",
        interests=[
            Interest(
                label=terms[0],
                weight=0.5,
                keywords=[Keyword(term=term, weight=0.8**n) for n, term in enumerate(terms)],
            )
            for terms in map(str.split, interests)
        ],
        items=[
            RecommendedItem(id="c1", title="Scoop", interest=each.split()[0], **offer)
            for each in interests
            if each in (ICE, ICE_CREAM)
        ],
    )


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [recommendation(user, day, DAYS[day][user]) for day in DAYS for user in DAYS[day]]
    with serving(tmp_path_factory.mktemp("panel"), [records]) as client:
        yield client


def rows(client, path):
    text = client.text(f"{path}{'&' if '?' in path else '?'}format=csv")
    return [tuple(row[:2]) for row in csv.reader(text.splitlines()[1:])]


def test_interests_are_matched_by_keywords_and_not_by_label(client):
    assert rows(client, "/interests/top") == [("アイス", "4"), ("apple", "3"), ("kayak", "3")]


def test_a_range_counts_only_its_own_days(client):
    assert rows(client, "/interests/top?to=2026-04-01") == [("apple", "3")]
    assert rows(client, "/interests/top?from=2027-01-01") == []


def test_rising_unmatched_and_reach(client):
    assert rows(client, "/interests/rising") == [("kayak", "3"), ("アイス", "4")]
    assert rows(client, "/interests/unmatched") == [("apple", "3"), ("kayak", "3")]
    assert client.text("/items?format=csv").splitlines()[1] == '"c1","Scoop",4'


def test_a_search_finds_a_shared_keyword_and_leads_to_its_users(client):
    assert rows(client, f"/search?q={quote('バニ 牛乳')}") == [("アイス", "4")]
    assert rows(client, f"/search?q={quote('牧場')}") == []
    assert rows(client, "/readers?keyword=PADDLE") == [("a", "1"), ("b", "1"), ("c", "1")]


@pytest.mark.parametrize("path", ["/search?q=rosin", "/readers?keyword=rosin", "/search?q=%25"])
def test_an_interest_of_too_few_users_is_shown_nowhere(client, path):
    assert rows(client, path) == []
    pages = "".join(client.text(f"/readers?theme={theme}") for theme in range(1, 9))
    assert ("kayak" in pages, "violin" in pages) == (True, False)


def test_just_the_words_of_enough_users_in_the_range_are_shown_and_found(tmp_path):
    rng, words = random.Random(0), [f"w{n}x" for n in range(7)]
    own = {
        (user, day): [*rng.sample(words, 2), "kayak", "paddle", "rudder"]
        for user in "abcde"
        for day in (1, 2, 3)
    }
    records = [recommendation(*key, [" ".join(terms)]) for key, terms in own.items()]
    with serving(tmp_path, [records]) as client:
        for first, last in ((1, 1), (2, 2), (3, 3), (1, 2), (2, 3), (1, 3)):
            days = f"from=2026-04-0{first}&to=2026-04-0{last}"
            held = [(user, terms) for (user, day), terms in own.items() if first <= day <= last]
            shared = {w for w in words if len({user for user, terms in held if w in terms}) >= 3}
            paths = ["/?", "/interests/top?format=csv&", "/search?q=k&", "/readers?theme=1&"]
            for path in paths:
                shown = set(re.findall(r"w\dx", client.text(path + days)))
                assert shown <= shared if path in paths[::2] else shown == shared, (path, days)
            for path in ("/search?q=", "/readers?keyword="):
                assert {w for w in words if rows(client, f"{path}{w}&{days}")} == shared


def test_an_interest_whose_users_share_no_keyword_has_no_name(tmp_path):
    own = {"a": "kayak paddle", "b": "paddle rudder", "c": "rudder kayak"}
    with serving(tmp_path, [[recommendation(u, 1, [own[u]]) for u in own]]) as client:
        assert rows(client, "/interests/top") == [("", "3")]
        for page in map(client.text, ("/", "/readers?theme=1")):
            assert "no keyword in common" in page
            assert not re.search(KAYAK.replace(" ", "|"), page)


def test_an_erased_user_does_not_stay_in_memory(tmp_path):
    records = [recommendation(user, 1, [KAYAK]) for user in ("a", "b", "c", "leaver")]
    with serving(tmp_path, [records]) as client:
        assert rows(client, "/interests/top") == [("kayak", "4")]
        client.call("DELETE", "/v1/users/leaver")
        assert rows(client, "/interests/top") == [("kayak", "3")]
        assert "leaver" not in repr(vars(client.state.counts))
        assert database._vector.cache_info().currsize == 0


@pytest.mark.parametrize(
    ("accepted", "heading"),
    [
        ("ja,en;q=0.8", "人気の興味"),
        ("de, ja;q=0.2, en-GB;q=0.7", "Top interests"),
        ("", "Top interests"),
    ],
)
def test_the_language_is_the_browsers(client, accepted, heading):
    assert heading in client.text("/", Accept_Language=accepted)


def test_an_empty_database_says_what_to_do(tmp_path):
    with serving(tmp_path, []) as client:
        for path in ("/", "/users", "/items", "/interests/rising", "/search?q=a", "/readers"):
            assert "ashiato demo" in client.text(path)
