import csv
import random
from contextlib import closing
from urllib.parse import quote, urlencode

import pytest

from clustering.meaning.taxonomy import lineage
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.results.database import ResultsDatabase
from streams.stages.holdout import group_of
from tests import panel
from tests.panel import CAMPING, CATS, FRUIT, ICE, KAYAK, PETS, VIOLIN
from tests.support import SHOES, ashiato, day_of, json_lines, results
from tests.web import printed, serving

ITEMS = {ICE: ["c1", "c2"], KAYAK: ["c2"], VIOLIN: ["c3"]}
CATEGORIES = {KAYAK: [CAMPING], FRUIT: [CATS, CAMPING], VIOLIN: [PETS]}
VALUES = {
    "category": [CAMPING, CATS, PETS, lineage(CAMPING)[-1]],
    "keyword": ["kayak", "rudder paddle", "kayak violin", "バニラ", "cider"],
    "item": ["c1", "c2", "c3"],
}
_rng = random.Random(0)
DAYS = {
    (f"u{user:02}", day): _rng.sample([ICE, KAYAK, FRUIT, VIOLIN], _rng.randint(0, 2))
    for user in range(30)
    for day in _rng.sample(range(1, 9), 3)
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    own = {"items": ITEMS, "categories": CATEGORIES}
    records = [panel.recommendation(*key, DAYS[key], **own) for key in DAYS]
    with serving(tmp_path_factory.mktemp("audience"), [records]) as client:
        yield client


def holds(name, value, interest):
    if name == "category":
        return any(value in lineage(id) for id in CATEGORIES.get(interest, ()))
    if name == "item":
        return value in ITEMS.get(interest, ())
    return set(value.split()) <= set(interest.split())


def naive(query, first, last, min_days):
    found = []
    for user in sorted({user for user, _ in DAYS}):
        own = [DAYS[key] for key in DAYS if key[0] == user and first <= key[1] <= last]
        days = {
            name: sum(
                any(holds(name.removeprefix("not_"), v, each) for v in values for each in day)
                for day in own
            )
            for name, values in query.items()
        }
        fits = (n == 0 if name[:4] == "not_" else n >= min_days for name, n in days.items())
        counted = [day for day in own if day or not (query or min_days > 1)]
        found += [user] * (len(counted) >= min_days and all(fits))
    return found


def test_an_audience_is_what_a_plain_count_gives(client):
    sizes = set()
    for rng in map(random.Random, range(150)):
        names = rng.sample([*VALUES, *(f"not_{name}" for name in VALUES)], rng.randint(0, 3))
        query = {n: rng.sample(VALUES[n.removeprefix("not_")], rng.randint(1, 2)) for n in names}
        first, last, min_days = rng.randint(1, 3), rng.randint(3, 8), rng.choice([1, 1, 2])
        more = {"from": f"2026-04-0{first}", "to": f"2026-04-0{last}", "min_days": min_days}
        found = client.json(f"/v1/audience?{urlencode(query | more, doseq=True)}")
        expected = naive(query, first, last, min_days)
        assert ([u["user_id"] for u in found["users"]], found["count"]) == (expected, len(expected))
        sizes.add(len(expected))
    assert len(sizes) > 15


def test_pages_csv_and_the_command_give_the_same_users_and_say_why(client):
    path = "/v1/audience?category=Pets&keyword=cider&keyword=kayak&last_days=6"
    whole, users, after = client.json(path), [], ""
    while after is not None:
        page = client.json(f"{path}&limit=2&after={after}")
        users, after = users + page["users"], page["next"]
    assert users == whole["users"]
    assert (whole["first_day"], len(users) > 4) == ("2026-04-03", True)
    for user in users:
        read = [i for key in DAYS if key[0] == user["user_id"] and key[1] >= 3 for i in DAYS[key]]
        keywords = [word for word in ("cider", "kayak") if any(word in each for each in read)]
        assert user["why"] == {"category": [PETS], "keyword": keywords}
    rows = list(csv.DictReader(client.text(f"{path}&format=csv")[1:].splitlines()))
    assert [row["user_id"] for row in rows] == [user["user_id"] for user in users]
    options = ["--category=pets", "--keyword=cider", "--keyword=kayak", "--last-days=6", "--json"]
    assert json_lines(printed("audience", *options, "--db", client.state.path)) == users


def test_a_keyword_goes_by_words_in_any_spelling(tmp_path):
    kyoto, tokyo = "京都の寺と京都の庭を歩く。", "東京都の地下鉄と東京都のバスに乗る。"
    texts = {"a": SHOES, "b": [kyoto], "c": [tokyo], "d": ["バニラとバニラの香り。"]}
    events = [each for user in texts for each in day_of(*texts[user], user=user)]
    wanted = {
        "Running SHOE": "a",
        "shoes": "a",
        "running map": "",
        "京都": "b",
        "ﾊﾞﾆﾗ": "d",
        "ばにら": "d",
    }
    with serving(tmp_path, results(events)) as client:
        for keyword, expected in wanted.items():
            found = client.json(f"/v1/audience?{urlencode({'keyword': keyword})}")["users"]
            assert "".join(user["user_id"] for user in found) == expected, keyword


def test_what_is_wrong_is_refused_and_what_is_odd_is_named(client):
    for query in ("category=Campng", "from=2026-04-02&to=2026-04-01", "min_days=0"):
        assert client.call("GET", f"/v1/audience?{query}").status == 400
    notes = client.json("/v1/audience?category=286&keyword=the&not_item=c9")["notes"]
    assert [note.split()[1] for note in notes] == ["category", "keyword", "catalog"]
    assert "no database" in ashiato("audience", status=2).stderr


@pytest.mark.parametrize(
    "query",
    [
        *("keywords=kayak", "not-item=c1", "Keyword=kayak", "keyword[]=kayak", "kayak"),
        *("keyword=", "keyword=+", "keyword=%E3%80%80", "not_item=", "category=", "min_days="),
        *("from=", "last_days=", "keyword=kayak&keyword=", "keyword=&not_item=c1"),
    ],
)
def test_an_unknown_or_empty_parameter_selects_nobody(client, query):
    for path in (
        "/v1/audience?",
        "/v1/audience?format=csv&",
        "/audience?",
        "/audience?format=csv&",
    ):
        answer = client.call("GET", path + query)
        assert (answer.status, b"u01" in answer.body) == (400, False), path
        assert query.split("=")[0].encode() in answer.body


def test_the_same_holds_for_drafts_the_export_and_the_command(client):
    assert b"did you mean keyword?" in client.call("GET", "/v1/audience?keywords=a").body
    paths = ["/v1/audience?interest=1", "/v1/catalog/try?title=a&keyword=b"]
    paths += ["/v1/export.csv?user=", "/v1/export.csv?user_id=u01", "/audience?keyword=,"]
    assert [client.call("GET", path).status for path in paths] == [400] * len(paths)
    refusal = ashiato("audience", "--keyword=", "--db", client.state.path, status=2)
    assert (refusal.stdout, "keyword is empty" in refusal.stderr) == (b"", True)


def test_the_forms_untouched_fields_are_no_mistake(client):
    form = "/audience?category=&keyword={}&item=&not_category=&not_keyword=&not_item=&last_days="
    assert client.text(form.format("kayak")) == client.text("/audience?keyword=kayak")
    assert "No condition is set" in client.text(form.format(""))
    for path in (form.format("+"), form.format("") + "&format=csv"):
        assert client.call("GET", path).status == 400


def test_no_breakdown_tells_of_fewer_than_min_users(tmp_path):
    read = {"a": [KAYAK, VIOLIN], "b": [KAYAK, VIOLIN], "c": [KAYAK], "d": [VIOLIN]}
    records = [panel.recommendation(u, 1, read[u], categories=CATEGORIES) for u in read]
    records.append(panel.recommendation("a", 2, [KAYAK]))
    with serving(tmp_path, [records]) as client:
        results_part = client.text("/audience?keyword=kayak").partition('class="headline"')[2]
    assert "3 users" in results_part
    assert "2026-04-02: fewer than 3 users" in results_part
    assert ("violin" in results_part, "Pets" in results_part) == (False, False)


def test_words_whose_bytes_agree_in_different_encodings_are_not_one(tmp_path):
    assert "水".encode("utf-16-le") == b"4l"
    records = [panel.recommendation(user, 1, [f"{user} kayak"]) for user in ("水", "4l")]
    with serving(tmp_path, [records]) as client:
        assert client.json("/v1/audience?keyword=4L")["count"] == 1


def test_parts_of_words_intent_pages_and_descriptions(tmp_path):
    texts = {
        "camera": ["ミラーレスカメラのレンズを比べる。", "ミラーレスカメラの価格とレンズ。"],
        "party": ["A birthday party at home: party games, and a cake for the party."],
        "runner": SHOES,
    }
    days = results([each for user in texts for each in day_of(*texts[user], user=user)])
    intent = days[2].interests.interests[0].intent
    other = {"shopping": "reading", "reading": "shopping"}[intent]
    wanted = {
        "keyword=カメラ": ["camera"],
        "keyword=art": [],
        f"min_pages={len(SHOES)}": ["camera", "runner"],
        f"keyword=shoes&keyword=running&min_pages={len(SHOES) + 1}": [],
        f"keyword=shoes&intent={intent}": ["runner"],
        f"keyword=shoes&intent={other}": [],
        "about=Trail running shoes": ["runner"],
    }
    with serving(tmp_path, days) as client:
        for query, expected in wanted.items():
            found = client.json(f"/v1/audience?{quote(query, safe='=&')}")["users"]
            assert [user["user_id"] for user in found] == expected, query
        for query in ("intent=buying", "min_pages=0", "segment=nothing", "about="):
            assert client.call("GET", f"/v1/audience?{query}").status == 400, query
    found = ashiato(
        "audience", "--about=Trail running shoes", "--json", "--db", tmp_path / "web.db"
    )
    assert [each["why"] for each in json_lines(found.stdout)] == [
        {"about": ["Trail running shoes"]}
    ]


def test_an_item_may_be_given_by_its_title(tmp_path):
    records = [panel.recommendation("a", 1, [KAYAK], items={KAYAK: ["c1"]})]
    records.append(panel.recommendation("b", 1, [ICE]))
    titles = {"c1": "Sea Kayak", "c2": "Scoop", "c3": "scoop"}
    with closing(ResultsDatabase.open(tmp_path / "web.db")) as database:
        database.put_catalog(Catalog(Item(id=id, title=titles[id]) for id in titles), renews=False)
    with serving(tmp_path, [records]) as client:
        found = client.json("/v1/audience?item=sea+kayak")
        assert ([each["why"] for each in found["users"]], found["notes"]) == (
            [{"item": ["c1"]}],
            [],
        )
        assert client.json("/v1/audience?not_item=Sea+Kayak")["users"][0]["user_id"] == "b"
        assert b"several items" in client.call("GET", "/v1/audience?item=Scoop").body


def test_lists_lack_those_who_are_held_out_and_counts_keep_them(tmp_path):
    users = [f"u{n}" for n in range(10)]
    listed = [user for user in users if group_of(user, 0.5) == "treatment"]
    records = [panel.recommendation(user, 1, [KAYAK]) for user in users]
    with serving(tmp_path, [records], "experiment.holdout=0.5") as client:
        found, rows = client.json("/v1/audience"), client.text("/audience?format=csv").split()[1:]
    assert [user["user_id"] for user in found["users"]] == [row[1:3] for row in rows] == listed
    assert (found["count"], found["held_out"], 0 < len(listed) < 10) == (10, 10 - len(listed), True)
