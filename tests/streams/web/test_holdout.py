"""Who is held out, and that no way out of Ashiato gives ad delivery anything of them."""

import json
from contextlib import closing

import pytest

from streams.results.database import ResultsDatabase
from streams.settings import load_settings
from streams.stages.holdout import group_of
from streams.stages.selection import Selection
from tests.stream import AT_ONCE
from tests.support import SHOES, ashiato, day_of, eventually, json_lines, write_events, yesterday
from tests.web import ranked, service

HALF = "experiment.holdout=0.5"
IDS = [f"p{number:04}" for number in range(20_000)]
HELD, UNKNOWN_HELD, *_ = (id for id in IDS if group_of(id, 0.5) == "control")
SERVED, UNKNOWN, *_ = (id for id in IDS if group_of(id, 0.5) == "treatment")
EVENTS = [each for id in (HELD, SERVED) for each in day_of(*SHOES, user=id, day=yesterday())]
NOTHING = {"as_of": None, "interests": [], "categories": [], "items": [], "segments": []}


@pytest.fixture
def catalog(tmp_path):
    (path := tmp_path / "items.csv").write_text(
        "id,title,bid\nshoes,running shoes,1\nsofa,sofa,2\n"
    )
    return f"catalog={path}"


def looked_up(client, user_id, form="json"):
    return client.call("GET", f"/v1/users/{user_id}/recommendations?format={form}", role="ads")


def item_ids(client, user_id):
    return [item["id"] for item in json.loads(looked_up(client, user_id).body)["items"]]


def assert_is_held_out(client):
    answer = json.loads(looked_up(client, HELD).body)
    assert answer == {"user_id": HELD, "group": "control", **NOTHING}
    for form in ("openrtb", "openrtb2.5", "keyvalues"):
        held, unknown, served = (looked_up(client, id, form) for id in (HELD, UNKNOWN, SERVED))
        assert held.body == unknown.body != served.body
        assert [each.headers["Ashiato-Group"] for each in (held, served)] == [
            "control",
            "treatment",
        ]


def assert_is_ranked_as_unknown(client):
    held, unknown, served = (
        ranked(client, id, ["shoes", "sofa"]) for id in (HELD, UNKNOWN, SERVED)
    )
    assert (held["group"], served["group"]) == ("control", "treatment")
    assert held["items"] == unknown["items"]
    assert [each["items"][0]["id"] for each in (held, served)] == ["sofa", "shoes"]


def test_the_share_is_met_and_a_larger_one_only_adds_users():
    held = {
        share: {id for id in IDS if group_of(id, share) == "control"} for share in (0, 0.1, 0.3, 1)
    }
    assert set() == held[0] < held[0.1] < held[0.3] < held[1] == set(IDS)
    for share in (0.1, 0.3):
        assert len(held[share]) / len(IDS) == pytest.approx(share, abs=0.01)
    half = list(filter(Selection(share=(1, 2)).has_user, IDS))
    assert len(held[0.3].intersection(half)) / len(half) == pytest.approx(0.3, abs=0.015)


def test_no_release_may_draw_other_groups():
    assert [id for id in IDS[:20] if group_of(id, 0.25) == "control"] == [
        "p0000",
        "p0005",
        "p0007",
        "p0009",
        "p0017",
    ]


def test_a_file_keeps_its_holdout_until_another_is_applied(tmp_path, catalog):
    events, path = write_events(tmp_path / "events.jsonl", EVENTS), tmp_path / "results.db"
    ashiato("run", events, "--db", path, "--set", catalog, "--set", HALF)
    with service(load_settings(None, ["web.port=0"]), path) as client:
        assert_is_held_out(client)
        assert_is_ranked_as_unknown(client)
        unknown = json.loads(looked_up(client, UNKNOWN_HELD).body)
        assert unknown == {"user_id": UNKNOWN_HELD, "group": "control", **NOTHING}
        audience = client.json("/v1/audience")
        assert ([each["user_id"] for each in audience["users"]], audience["count"]) == ([SERVED], 2)
        assert HELD not in client.text("/v1/audience?format=csv")
        ashiato("apply", "--db", path, "--set", "experiment.holdout=0")
        assert item_ids(client, HELD) == ["shoes"]


def test_the_topics_and_every_kind_of_service_follow_the_holdout(stream, tmp_path, catalog):
    stream.set(*AT_ONCE, catalog)
    stream.start_worker()
    stream.produce(EVENTS)
    stream.settles_on(EVENTS, "recommendations")
    before = {topic: stream.run(EVENTS, topic) for topic in ("current", "recommendations")}
    only_current = (f"data_dir={tmp_path / 'ads'}", "web.only_current=true")
    ranking = stream.start_web(*only_current).client
    # This one does not read the shared settings.
    unaware = stream.start_web(
        *only_current, f"data_dir={tmp_path / 'b'}", "web.ranking=never"
    ).client

    stream.apply(HALF)
    for topic, whole in before.items():
        stream.settles_on(EVENTS, topic)
        records = {each["user_id"]: each for each in json_lines(b"\n".join(stream.last(topic)))}
        whole = {each["user_id"]: each for each in json_lines(b"\n".join(whole))}
        held = records[HELD]
        assert (held["group"], held["interests"], held["items"]) == ("control", [], [])
        assert not held.get("categories")
        assert (held["withheld"], records[SERVED]) == (whole[HELD], whole[SERVED])
    for client in (ranking, unaware):
        eventually(lambda client=client: not item_ids(client, HELD))
        assert_is_held_out(client)
    eventually(lambda: ranked(ranking, HELD, [])["group"] == "control")
    assert_is_ranked_as_unknown(ranking)
    # The database has what the user would have had, for the report to compare like with like.
    (path,) = (tmp_path / "b").glob("*.db")
    with closing(ResultsDatabase.reopen(path)) as database:
        assert [item.id for item in database.current_record(HELD).items] == ["shoes"]

    stream.apply("experiment.holdout=0")
    for topic, whole in before.items():
        eventually(lambda topic=topic, whole=whole: stream.last(topic) == whole)
    eventually(lambda: item_ids(unaware, HELD) == item_ids(ranking, HELD) == ["shoes"])
