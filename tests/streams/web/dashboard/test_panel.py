import csv
import random
import re
from html import unescape
from urllib.parse import quote

import pytest

from clustering.interests.theme_keys import theme_key
from streams.results.counting import as_interest
from tests import panel
from tests.web import serving

ICE = "アイス バニラ 牛乳 コーン"
ICE_CREAM = "アイスクリーム バニラ 牧場 牛乳"
FRUIT, COMPANY = (
    "apple orchard cider harvest pear blossom",
    "iPhone MacBook keynote chip iPad",
)
KAYAK, SECRET = "kayak paddle rudder", "violin rosin bow"
DAYS = {
    1: {"a": [ICE, FRUIT], "b": [ICE_CREAM, FRUIT], "c": [FRUIT], "d": [COMPANY]},
    2: {"a": [ICE_CREAM, KAYAK], "b": [KAYAK, SECRET], "c": [ICE, KAYAK], "d": [ICE, SECRET]},
}


def recommendation(user, day, interests):
    return panel.recommendation(user, day, interests, items={ICE: ["c1"], ICE_CREAM: ["c1"]})


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    records = [recommendation(user, day, DAYS[day][user]) for day in DAYS for user in DAYS[day]]
    with serving(tmp_path_factory.mktemp("panel"), [records]) as client:
        yield client


def page_of(interest):
    (public,) = recommendation("a", 1, [interest]).interests
    return f"/audience?interest={theme_key(as_interest(public))}"


def rows(client, path):
    text = client.text(f"{path}{'&' if '?' in path else '?'}format=csv")
    return [tuple(row[:2]) for row in csv.reader(text.splitlines()[1:])]


def test_interests_are_matched_by_keywords_and_not_by_label(client):
    assert rows(client, "/interests/top") == [("アイス", "4"), ("apple", "3"), ("kayak", "3")]


def test_a_range_counts_only_its_own_days(client):
    assert rows(client, "/interests/top?to=2026-04-01") == [("apple", "3")]
    assert rows(client, "/interests/top?from=2027-01-01") == []


def test_rising_unmatched_and_reach(client):
    assert rows(client, "/interests/rising") == [("kayak", "3"), ("アイス", "3")]
    assert rows(client, "/interests/unmatched") == [("apple", "3"), ("kayak", "3")]
    assert client.text("/items?format=csv").splitlines()[1] == '"c1","Scoop",4,"",1,""'


def test_a_search_finds_a_shared_keyword_and_leads_to_its_users(client):
    assert rows(client, f"/search?q={quote('バニ 牛乳')}") == [("アイス", "4")]
    assert rows(client, f"/search?q={quote('牧場')}") == []
    assert rows(client, "/audience?keyword=PADDLE") == [("a", "1"), ("b", "1"), ("c", "1")]


@pytest.mark.parametrize("path", ["/search?q=rosin", "/audience?keyword=rosin", "/search?q=%25"])
def test_an_interest_of_too_few_users_is_shown_nowhere(client, path):
    assert rows(client, path) == []
    pages = "".join(client.text(page_of(each)) for each in (KAYAK, SECRET))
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
            paths = ["/?", "/interests/top?format=csv&", "/search?q=k&"]
            paths.append(page_of(" ".join(own["a", 1])) + "&")
            for path in paths:
                shown = set(re.findall(r"w\dx", client.text(path + days)))
                assert shown == shared if path == paths[1] else shown <= shared, (path, days)
            for path in ("/search?q=", "/audience?keyword="):
                assert {w for w in words if rows(client, f"{path}{w}&{days}")} == shared


def test_an_interest_whose_users_share_no_keyword_has_no_name(tmp_path):
    own = {"a": "kayak paddle", "b": "paddle rudder", "c": "rudder kayak"}
    with serving(tmp_path, [[recommendation(u, 1, [own[u]]) for u in own]]) as client:
        assert rows(client, "/interests/top") == [("", "3")]
        for page in map(client.text, ("/", page_of(own["a"]))):
            assert "no keyword in common" in page
            assert not re.search(KAYAK.replace(" ", "|"), page)


def test_an_erased_user_is_no_longer_counted(tmp_path):
    records = [recommendation(user, 1, [KAYAK]) for user in ("a", "b", "c", "leaver")]
    with serving(tmp_path, [records]) as client:
        assert rows(client, "/interests/top") == [("kayak", "4")]
        client.call("DELETE", "/v1/users/leaver")
        assert rows(client, "/interests/top") == [("kayak", "3")]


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
        for path in ("/", "/users", "/items", "/interests/rising", "/search?q=a", "/audience"):
            assert "ashiato demo" in client.text(path)


def test_the_search_minds_neither_width_nor_case_nor_kana(client):
    for query in ("ばにら", "ﾊﾞﾆﾗ", "バにら"):
        assert rows(client, f"/search?q={quote(query)}") == [("アイス", "4")]
    assert rows(client, f"/search?q={quote('ＰＡＤＤＬＥ')}") == [("kayak", "3")]


def test_interests_without_an_item_go_by_the_users_for_whom_nothing_matches(tmp_path):
    def day(user, number, interest, *, is_matched):
        unmatched = [] if is_matched else [interest.split()[0]]
        return panel.recommendation(user, number, [interest], unmatched=unmatched)

    records = [day(f"k{n}", 1, KAYAK, is_matched=n == 0) for n in range(6)]
    records += [day("k1", 2, KAYAK, is_matched=True)]
    records += [day(f"f{n}", 1, FRUIT, is_matched=False) for n in range(5)]
    # Their item was credited to another interest, or had no place.
    records += [day(f"v{n}", 1, SECRET, is_matched=True) for n in range(9)]
    with serving(tmp_path, [records]) as client:
        assert rows(client, "/interests/unmatched") == [("apple", "5"), ("kayak", "4")]


def test_every_count_of_users_leads_to_that_many_users(tmp_path):
    rng, subjects = random.Random(1), [ICE, KAYAK, FRUIT, SECRET]
    items = {ICE: ["c1", "c2"], KAYAK: ["c2"]}
    categories = {KAYAK: [panel.CAMPING], FRUIT: [panel.CATS], SECRET: [panel.PETS]}
    records = [
        panel.recommendation(
            f"u{user}", day, rng.sample(subjects[: day + 1], 1), items=items, categories=categories
        )
        for user in range(25)
        for day in rng.sample(range(1, 5), 2)
    ]
    counted = r'<a href="([^"]+)">(\d+)(?: users)?</a>|href="([^"]+on=[^"]+)" ?><title>.*?: (\d+)'
    starts = ["/", "/categories", f"/categories?id={panel.PETS}", "/item?id=c2"]
    starts += [f"/audience?category={panel.PETS}&not_keyword=kayak", "/audience?min_days=2"]
    with serving(tmp_path, [records]) as client:
        for start in starts:
            links = {tuple(filter(None, each)) for each in re.findall(counted, client.text(start))}
            assert len(links) >= 5, start
            for address, count in links:
                address = unescape(address).partition("#")[0] or start
                assert len(rows(client, address)) == int(count), (start, address)


def test_users_who_browsed_count_also_without_an_interest_and_links_keep_the_range(tmp_path):
    records = [recommendation(user, 1, [KAYAK] * (user != "d")) for user in "abcd"]
    with serving(tmp_path, [records]) as client:
        page = client.text("/?from=2026-03-01&to=2026-04-01")
        assert ">4 users</a> browsed" in page
        links = set(re.findall(r'href="(/[^"]*)"', page)) - {"/catalog"}
        assert [each for each in links if "from=2026-03-01" not in each] == []
        assert "some from 2026-04-01 to 2026-04-01" in client.text("/?to=2026-03-01")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/interests/top?", "top-interests-2026-04-01-to-2026-04-02"),
        ("/audience?keyword=kayak&", "audience-keyword-kayak-2026-04-01-to-2026-04-02"),
        ("/audience?keyword=%22%0D%0A%E7%8C%AB&", "audience-keyword-%E7%8C%AB-2026-04-01"),
    ],
)
def test_a_csv_is_named_for_what_it_holds(client, path, name):
    assert name in client.call("GET", f"{path}format=csv").headers["content-disposition"]


@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("/?from=soon", 400, "正しくありません: from"),
        ("/nowhere", 404, "このページはありません"),
        ("/item?id=x", 404, "カタログになく"),
        ("/audience?category=Campng", 400, "「Campng」というカテゴリー"),
    ],
)
def test_errors_are_in_the_language_of_the_page(client, path, status, text):
    response = client.call("GET", path, Accept_Language="ja")
    assert (response.status, text in response.body.decode()) == (status, True)


def test_a_leaf_categorys_csv_has_its_own_figures_if_enough_users_share_it(tmp_path):
    categories = {KAYAK: [panel.CAMPING], FRUIT: [panel.CATS]}
    records = [panel.recommendation(user, 1, [KAYAK], categories=categories) for user in "abc"]
    records.append(panel.recommendation("d", 1, [FRUIT], categories=categories))
    with serving(tmp_path, [records]) as client:
        camping, cats = (
            client.text(f"/categories?id={id}&format=csv").splitlines()[1:]
            for id in (panel.CAMPING, panel.CATS)
        )
    assert (camping, cats) == (['"677","Camping",3,0,3'], [])
