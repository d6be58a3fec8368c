"""Themes go by meaning, and not by the order in which days came."""

import csv
import random
import re

import numpy as np
import pytest

from clustering.interests import theme_forming
from clustering.interests.interest import Interest, Keyword
from clustering.interests.theme_keys import theme_key
from clustering.meaning.encoder import DIMENSIONS
from clustering.meaning.spaces import as_vectors
from tests.panel import KAYAK, recommendation
from tests.support import day_of, results
from tests.web import serving

READ = {
    "camping": [
        "Camping tips: pitch the tent and light a campfire. Camping needs a sleeping bag.",
        "The best camping gear for a weekend of camping: tent, stove and lantern.",
    ],
    "キャンプ": [
        "キャンプの始め方。テントを張り、キャンプ場で焚き火をする。キャンプには寝袋が要る。",
        "週末のキャンプに持っていく道具。テントとランタンでキャンプを楽しむ。",
    ],
    "australia": [
        "Australia travel guide: Sydney, Melbourne and the beaches of Australia.",
        "When to visit Australia, and how to get a visa for Australia.",
    ],
    "fossils": [
        "Australopithecus fossils show that Australopithecus walked upright.",
        "Lucy, the Australopithecus, and the evolution of early hominins.",
    ],
    "fruit": [
        "Apple harvest: how to pick an apple in the orchard, and press apple cider.",
        "Pruning an apple tree in the orchard gives a sweeter apple.",
    ],
    "firm": [
        "Apple announces a new iPhone. Apple puts a faster chip into the iPhone and the MacBook.",
        "Apple releases iOS for the iPhone, and Apple updates the iPad.",
    ],
    "pitchers": [
        "Baseball: the pitcher threw nine innings in the baseball game.",
        "The best pitcher in baseball struck out ten batters. Baseball fans cheered.",
    ],
    "batters": [
        "Baseball playoffs: a home run decided the baseball World Series.",
        "Baseball standings, and who leads major league baseball in home runs.",
    ],
}


@pytest.fixture(scope="module")
def days():
    """Three users read each subject."""
    once = results([event for name in READ for event in day_of(*READ[name], user=name)])
    return [
        [record.model_copy(update={"user_id": f"{record.user_id}-{n}"}) for record in day]
        for day in once
        for n in range(3)
    ]


def themes_of(client):
    """Each theme's link, with the subjects of its users."""
    links = dict.fromkeys(
        re.findall(r"/audience\?[^\"]*?(interest=\d+)", client.text("/interests/top"))
    )
    lists = {link: client.text(f"/audience?{link}&format=csv").splitlines()[1:] for link in links}
    return {link: {row[0][:-2] for row in csv.reader(rows)} for link, rows in lists.items()}


def test_themes_go_by_meaning_and_two_services_agree(tmp_path, days):
    with serving(tmp_path / "first", days) as client:
        themes, page = themes_of(client), client.text("/interests/top")
    assert sorted(map(sorted, themes.values())) == [
        ["australia"],
        ["batters", "pitchers"],
        ["camping", "キャンプ"],
        ["firm"],
        ["fossils"],
        ["fruit"],
    ]
    # The other service gets the records in another order, and has shown themes on the way.
    records = [record for day in days for record in day]
    random.Random(0).shuffle(records)
    with serving(tmp_path / "second", [records[:30]]) as client:
        client.text("/")
    with serving(tmp_path / "second", [records[30:]]) as client:
        assert client.text("/interests/top") == page


def test_a_link_still_leads_to_a_theme_that_has_joined_another(tmp_path, days):
    links = []
    for subject in ("camping", "キャンプ"):
        own = [day for day in days if day[0].user_id.startswith(subject)]
        with serving(tmp_path / subject, own) as client:
            links += themes_of(client)
    with serving(tmp_path / "both", days) as client:
        assert all("6 users" in client.text(f"/audience?{link}") for link in links)
    assert len(set(links)) == 2


def test_a_theme_without_a_shared_keyword_is_named_by_a_shared_category(tmp_path, days):
    own = [day for day in days if day[0].user_id in ("camping-0", "camping-1", "キャンプ-0")]
    with serving(tmp_path, own) as client:
        assert client.text("/interests/top?format=csv").splitlines()[1:] == ['"Camping",3,0,"",3']
        assert "tent" not in client.text("/interests/top").partition("<main")[2]


def test_interests_without_keywords_and_categories_make_no_theme(tmp_path):
    days = [recommendation(user, 1, [KAYAK, "Other"]) for user in "abc"]
    for day in days:
        day.interests[1].keywords.clear()
    with serving(tmp_path, [days]) as client:
        assert len(client.text("/interests/top?format=csv").splitlines()[1:]) == 1


def test_neighbourhoods_cut_through_no_theme_and_rare_keys_join_by_label(monkeypatch):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(40, DIMENSIONS))

    def interest(subject, label, other):
        vector = as_vectors(centres[subject] + rng.normal(size=DIMENSIONS) / 4).tolist()
        keywords = [Keyword(term=f"{term}x{subject}", weight=1) for term in (label, other)]
        words = {each.term: 1 for each in keywords}
        return Interest(label=keywords[0].term, keywords=keywords, words=words, vector=vector)

    made = [(n, interest(n, label, "all")) for label in "abcde" for n in range(len(centres))]
    examples, rare = {theme_key(each): each for _, each in made}, theme_key(interest(7, "c", "z"))
    monkeypatch.setattr(theme_forming, "_NEIGHBOURHOOD", 12)
    themes = theme_forming.form_themes([*examples, rare], examples)
    firsts = list(examples)
    assert [themes[key] for key in examples] == [firsts[subject] for subject, _ in made]
    assert themes[rare] == firsts[7]
