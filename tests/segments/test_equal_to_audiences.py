"""A segment holds the same people as the audience with its conditions, over the same days."""

import json
from datetime import UTC, datetime
from urllib.parse import urlencode

from streams.stages.current import current_record
from tests.segments.readers import DESCRIPTIONS, demo_days, random_conditions, with_segments
from tests.support import default_pipeline, eventually, yesterday


def audience(client, **query):
    given = {name: value for name, value in query.items() if value}
    found = client.json(f"/v1/audience?{urlencode(given, doseq=True)}")
    return [user["user_id"] for user in found["users"]]


def test_every_condition_means_the_same_in_a_current_record_and_on_the_panel(client):
    # Each set of descriptions is matched with the whole panel, so there are only two.
    conditions = random_conditions(70, seed=1)
    for number, own in enumerate(conditions.values()):
        if "about" in own:
            own["about"] = DESCRIPTIONS[number % 2 :: 2]
    using, now, sizes = with_segments(default_pipeline(), **conditions), datetime.now(UTC), []
    for first in (yesterday(3), yesterday(2)):
        kept = ([day for day in days if str(day.day) >= first] for days in demo_days().values())
        records = [record for days in kept if (record := current_record(using, days, now).record)]
        for id, own in conditions.items():
            members = sorted(record.user_id for record in records if id in record.segments)
            assert audience(client, **own, **{"from": first}) == members, own
            sizes.append(len(members))
    assert sum(0 < size < len(demo_days()) for size in sizes) >= 40


def test_an_audience_names_a_saved_segment_whose_members_an_ad_server_gets(client):
    def members():
        paths = {id: f"/v1/users/{id}/recommendations" for id in sorted(demo_days())}
        return [id for id, path in paths.items() if client.json(path)["segments"] == ["s1"]]

    segment = {"name": "Campers", "about": DESCRIPTIONS[::2], "min_days": 2}
    assert client.call("PUT", "/v1/segments/s1", json.dumps(segment)).status == 200
    expected = audience(client, segment="s1")
    assert 0 < len(expected) < len(demo_days())
    eventually(lambda: members() == expected)
