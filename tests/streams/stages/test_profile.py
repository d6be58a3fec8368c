import json
import random
from zoneinfo import ZoneInfo

import pytest

from streams.demo.sample import CATALOG, sample_lines
from tests.support import ICE, ROOT, SHOES, VOLCANO, day_of, profile, recipe, results


def outline(profile):
    return [
        (cluster.label, cluster.weight, [f"{page.event_id} {page.role}" for page in cluster.pages])
        for cluster in profile.clusters
    ]


def test_a_day_becomes_its_interests_heaviest_first():
    found = profile(day_of(SHOES[0], *ICE, "", SHOES[1], VOLCANO))
    assert outline(found)[:2] == [
        ("アイスクリーム", 0.5, ["e1 core", "e2 core", "e3 core"]),
        ("running shoes", 0.3333, ["e0 core", "e5 core"]),
    ]
    assert outline(found)[2][1:] == (0.1667, ["e6 single"])
    assert [(skipped.event_id, skipped.reason) for skipped in found.skipped] == [("e4", "no_text")]
    assert found.revision == 7


@pytest.mark.parametrize(
    ("texts", "clusters", "skipped"),
    [
        ([VOLCANO], [(1, ["e0 single"])], 0),
        ([VOLCANO, ICE[0]], [(0.5, ["e0 single"]), (0.5, ["e1 single"])], 0),
        (ICE[:2], [(1, ["e0 core", "e1 core"])], 0),
        ([VOLCANO] * 3, [(1, ["e0 single", "e1 single", "e2 single"])], 0),
        (["", " \n", "123 !?"], [], 3),
    ],
    ids=["one", "two apart", "two alike", "identical", "empty"],
)
def test_the_smallest_days_are_valid(texts, clusters, skipped):
    found = profile(day_of(*texts))
    assert [cluster[1:] for cluster in outline(found)] == clusters
    assert (len(found.skipped), found.revision) == (skipped, len(texts))


def test_reloading_makes_no_interest():
    found = profile(day_of(*[VOLCANO] * 9, *SHOES))
    assert [(cluster.weight, len(cluster.pages)) for cluster in found.clusters] == [
        (0.6667, 2),
        (0.3333, 9),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_shuffling_and_repeating_events_changes_no_output(seed):
    rng, using = random.Random(seed), recipe(f"catalog={CATALOG}")
    texts = [*ICE, *SHOES, VOLCANO, ""]
    events = [
        event | {"event_id": f"e{rng.randrange(12)}", "timestamp": 1775012400 + rng.randrange(3)}
        for user in ("u1", "u2")
        for event in day_of(*rng.choices(texts, k=15), user=user)
    ]
    disturbed = [dict(reversed(event.items())) for event in events + rng.choices(events, k=20)]
    rng.shuffle(disturbed)

    def output(events):
        return [record.encode() for result in results(events, using) for record in result]

    assert output(disturbed) == output(events)
    assert len(output(events)) == 4


def test_the_patents_settings_attach_every_page_and_keep_compounds_whole():
    patent = recipe(config=ROOT / "patent.toml")
    day = day_of(*ICE, VOLCANO)
    assert outline(profile(day, patent)) == [
        ("アイスクリーム", 1, ["e0 core", "e1 core", "e2 core", "e3 attached"])
    ]
    assert len(profile(day).clusters) == 2
    assert [term.spelling for term in patent.analyser.terms("新感覚のおいしさ。")] == ["新感覚"]
    assert patent.settings_version != recipe().settings_version


def test_the_samples_interests_are_its_topics():
    events = [json.loads(line.raw) for line in sample_lines(ZoneInfo("Asia/Tokyo"))]
    days = results(event for event in events if event["user_id"] == "p09")
    for cluster in (cluster for day in days for cluster in day.profile.clusters):
        first, last = cluster.pages[0], cluster.pages[-1]
        assert (last.timestamp - first.timestamp).seconds < 1800  # One sitting is one topic.
    assert {"機械学習", "running shoes"} <= {c.label for day in days for c in day.profile.clusters}
