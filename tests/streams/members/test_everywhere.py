"""Each of a member's choices holds in every place that tells who reads about a subject."""

import json
from itertools import count
from urllib.parse import urlencode

import duckdb

from streams.stages.holdout import group_of
from tests.outcomes import outcome, post
from tests.stream import AT_ONCE
from tests.streams.members.readers import CATALOG, day_of_both, put
from tests.support import eventually, json_lines, yesterday
from tests.web import ranked

HOLDOUT = 0.5
SUBJECT = "アイスクリーム"
FORMATS = ("json", "openrtb", "openrtb2.5", "keyvalues")


def named(name, group="treatment"):
    return next(id for n in count() if group_of(id := f"{name}-{n}", HOLDOUT) == group)


USERS = STAYS, NO_ADS, NO_RESEARCH, REMOVES, BLOCKS, PAUSES = [
    named(name) for name in ("stays", "no-ads", "no-research", "removes", "blocks", "pauses")
]
HELD_OUT = named("held-out-and-no-ads", "control")


def seen_by_ad_server(client, user_id):
    """All that an ad server can get of a user, but for the date of the answer."""
    path = f"/v1/users/{user_id}/recommendations?format="
    answers = [client.call("GET", path + form, role="ads") for form in FORMATS]
    headers = [{k: v for k, v in each.headers.items() if k != "date"} for each in answers]
    return [each.body for each in answers], headers, ranked(client, user_id, ["ice", "shoe"])


def readers_for_ads(stream, services):
    """For each place that ad delivery reads, the users who have the subject there."""
    places = {}
    for name, client in services.items():
        looked_up = {user: client.json(f"/v1/users/{user}/recommendations") for user in USERS}
        places[name, "items"] = {u for u in USERS if SUBJECT in str(looked_up[u]["items"])}
        places[name, "segments"] = {user for user in USERS if looked_up[user]["segments"]}
        places[name, "ranking"] = {u for u in USERS if ranked(client, u, ["ice"])["items"][0]["by"]}
    for topic in ("current", "recommendations", "tastes"):
        records = json_lines(b"\n".join(stream.last(topic)))
        places[topic] = {each["user_id"] for each in records if SUBJECT in str(each)} - {HELD_OUT}
    return places


def listed(client, call, **conditions):
    answer = client.json(f"/v1/{call}?{urlencode(conditions)}", role="analyst")
    return {each["user_id"] for each in answer["users"]} - {HELD_OUT}


def readers_for_analysts(stream, client, category):
    """For each place that is counted from the panel, the users who have the subject there."""
    conditions = {"keyword": SUBJECT, "about": SUBJECT, "category": category}
    conditions |= {"item": "ice", "segment": "sweet"}
    places = {name: listed(client, "audience", **{name: conditions[name]}) for name in conditions}
    places["trial"] = listed(client, "catalog/try", title=SUBJECT, replaces="ice")
    stream.command("dump", folder := stream.folder / "dump")
    interests = duckdb.read_parquet(str(folder / "interests.parquet")).select("user_id, keywords")
    places["dump"] = {user for user, terms in interests.fetchall() if SUBJECT in terms} - {HELD_OUT}
    return places


def all_are(places, users):
    return places == dict.fromkeys(places, users)


def test_a_withdrawal_a_pause_and_a_removal_hold_in_every_place(stream):
    (catalog := stream.folder / "items.csv").write_text(CATALOG)
    stream.set(f"catalog={catalog}", *AT_ONCE, "web.min_users=1", f"experiment.holdout={HOLDOUT}")
    stream.ready(stream.start_worker())
    web = stream.start_web().client
    small = stream.start_web(f"data_dir={stream.folder / 'ads'}", "web.only_current=true").client
    services = {"whole": web, "only_current": small}

    def of_those_without_ads():
        return [seen_by_ad_server(c, u) for c in services.values() for u in (NO_ADS, HELD_OUT)]

    def report():
        answer = web.json("/v1/report?item=ice", role="analyst")
        matched = [row["users"] for row in answer["by_interest"] if row["key"] == ice["label"]]
        return answer["users"], matched, [row["users"] for row in answer["by_segment"]]

    segment = json.dumps({"name": "Sweet tooth", "keyword": SUBJECT})
    assert web.call("PUT", "/v1/segments/sweet", segment).status == 200
    eventually(lambda: not any(ranked(c, STAYS, ["ice"])["unknown"] for c in services.values()))
    while_unknown = of_those_without_ads()
    stream.produce(each for user in (*USERS, HELD_OUT) for each in day_of_both(user, 2))
    post(web, [outcome(user=user, item="ice", at=f"{yesterday()}T12:00:00") for user in USERS])
    eventually(lambda: all_are(readers_for_ads(stream, services), set(USERS)))
    eventually(lambda: listed(web, "audience", keyword=SUBJECT) == set(USERS))
    ice, _ = web.json(f"/v1/users/{STAYS}/recommendations")["interests"]
    category = ice["categories"][0]["id"]
    assert all_are(readers_for_analysts(stream, web, category), set(USERS))
    eventually(lambda: report() == (6, [6], [6]))
    assert of_those_without_ads() != while_unknown

    for user in (NO_ADS, HELD_OUT):
        put(web, user, "consent", version="1", purposes=["research"])
    put(web, NO_RESEARCH, "consent", version="1", purposes=["ads"])
    put(web, REMOVES, "preferences", blocked_interests=[ice["label"]])
    put(web, BLOCKS, "preferences", blocked_categories=[category])
    day = yesterday(2)
    pause = f"user_id,paused_from,paused_until\n{PAUSES},{day} 12:00,{day} 12:03\n"
    stream.command("consent", "import", "-", input=pause.encode())

    eventually(lambda: listed(web, "audience", keyword=SUBJECT) == {STAYS})
    # Trials and `about` keep their matches for a minute, which must not keep a removed interest.
    places = readers_for_analysts(stream, web, category)
    assert all_are(places, {STAYS}), places
    assert listed(web, "audience", keyword="running shoes") == {STAYS, REMOVES, BLOCKS, PAUSES}
    eventually(lambda: all_are(readers_for_ads(stream, services), {STAYS, NO_RESEARCH}))
    eventually(lambda: report() == (4, [1], [1]))
    assert of_those_without_ads() == while_unknown
