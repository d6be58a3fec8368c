import json
import random
from zoneinfo import ZoneInfo

import pytest

from streams.demo.sample import CATALOG, sample_lines
from tests.support import ICE, ROOT, SHOES, VOLCANO, day_of, event, pipeline, profile, results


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
    rng, using = random.Random(seed), pipeline(f"catalog={CATALOG}")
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
    assert len(output(events)) == 6


def test_the_patents_settings_attach_every_page_and_keep_compounds_whole():
    patent = pipeline(config=ROOT / "patent.toml")
    day = day_of(*ICE, VOLCANO)
    assert outline(profile(day, patent)) == [
        ("アイスクリーム", 1, ["e0 core", "e1 core", "e2 core", "e3 attached"])
    ]
    assert len(profile(day).clusters) == 2
    assert [
        term.spelling for term in patent.reader.analyser.read("新感覚のおいしさ。").terms()
    ] == ["新感覚"]
    assert patent.settings_version != pipeline().settings_version


def test_the_samples_interests_are_its_topics():
    events = [json.loads(line.raw) for line in sample_lines(ZoneInfo("Asia/Tokyo"))]
    days = results(event for event in events if event["user_id"] == "p09")
    for cluster in (cluster for day in days for cluster in day.profile.clusters):
        first, last = cluster.pages[0], cluster.pages[-1]
        assert (last.timestamp - first.timestamp).seconds < 1800  # One sitting is one topic.
    assert {"機械学習", "running shoes"} <= {c.label for day in days for c in day.profile.clusters}


PROMOTION = (
    "Join the Larkspur loyalty club for vouchers, parcel tracking and weekend flash bargains. "
    "Our courier partners deliver hampers, bouquets and gadgets nationwide from the depot. "
)
ARTICLE = (
    "Basalt lava from the volcano cooled into hexagonal columns along the coast. "
    "Geologists measured the joints, sampled olivine crystals and dated the eruption. "
    "Visitors reach the causeway by a cliff path at low tide. "
)


def groups(events, using=None):
    return sorted([page.event_id for page in c.pages] for c in profile(events, using).clusters)


def test_what_a_site_repeats_on_every_page_neither_joins_nor_names_its_topics():
    day = day_of(*(f"{text}\n{PROMOTION}" for text in [*ICE[:2], *SHOES, VOLCANO]))
    assert groups(day) == [["e0", "e1"], ["e2", "e3"], ["e4"]]
    assert b"voucher" not in profile(day).encode()


@pytest.mark.parametrize(
    "changes",
    [
        {"text": ARTICLE + "Updated 14:05, 312 views."},
        {"text": ARTICLE + "Syndicated.", "url": "https://mirror.example/x", "title": "Columns"},
        {"text": ARTICLE + "Try our cashmere scarves, leather wallets, silk ties and cufflinks."},
    ],
    ids=["a counter", "another site", "another advertisement"],
)
def test_near_copies_count_once_and_keep_their_words(changes):
    first = event(ARTICLE + "Updated 12:00.", title="Basalt columns", event_id="a")
    found = profile([first, first | changes | {"event_id": "b"}, *day_of(*SHOES)])
    assert [(c.weight, len(c.pages)) for c in found.clusters] == [(0.6667, 2), (0.3333, 2)]
    assert found.clusters[1].keywords[0].term == "Basalt"


def test_browse_order_counts_only_if_asked_for():
    day = day_of(VOLCANO, "The kayak has a rudder.")
    assert groups(day) == [["e0"], ["e1"]]
    assert groups(day, pipeline("clustering.order_weight=0.1")) == [["e0", "e1"]]


def test_five_languages_and_one_more_in_one_day():
    texts = {
        "アイスクリーム": ICE[:2],
        "running shoes": SHOES,
        "機器學習": [
            "機器學習需要大量資料。機器學習很有用。",
            "我正在讀機器學習的書，練習機器學習。",
        ],
        "김치찌개": ["김치찌개는 돼지고기를 넣고 끓인다.", "두부가 든 김치찌개가 맛있다."],
        "машинное обучение": [
            "Что такое машинное обучение? Это машинное обучение на примерах.",
            "Сегодня машинное обучение везде. Курс про машинное обучение.",
        ],
        "fromage": [
            "Le fromage est affiné dans une cave, et nous aimons beaucoup ce fromage.",
            "Il faut servir le fromage avec du pain, car le fromage est très fort.",
        ],
    }
    found = profile(day_of(*(text for pair in texts.values() for text in pair)))
    assert [(c.label, len(c.pages)) for c in found.clusters] == [(label, 2) for label in texts]
