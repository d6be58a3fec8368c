"""What a pool remembers changes the cost of a result, and never the result."""

import random
from dataclasses import replace

import pytest

from clustering.matching.interest_table import InterestTable
from clustering.matching.matcher import Matcher
from clustering.shared_cache import clear_caches
from storage.window.pages import DayKey
from streams.catalog.catalog import Catalog
from streams.demo.sample import CATALOG
from streams.pool.day_jobs import cluster_day
from streams.pool.pool import Pool
from streams.results.floor import with_floor
from streams.stages import groups, page_judge, preprocess, recent
from streams.stages.day import Day
from streams.stages.recent_matches import table_of
from tests.support import (
    ICE,
    SHOES,
    current_of,
    day_of,
    default_pipeline,
    event,
    eventually,
    pipeline,
    results,
    visits,
    yesterday,
)
from tests.traffic import TOPICS, browse

ARTICLE = "<p>A kayak needs a paddle, a spraydeck and a rudder for the rapids of the estuary.</p>"


def clustered(pages):
    return cluster_day(default_pipeline(), Day(DayKey("u", "2026-04-01"), pages, 0))


def encoded(events):
    return [visit.page.encode() for visit in visits(events)]


def counted(monkeypatch, module, name, size):
    """Return a list that gets `size(*arguments)` at each call of the module's function."""
    function, calls = getattr(module, name), []

    def counting(*arguments, **options):
        calls.append(size(*arguments))
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, counting)
    return calls


@pytest.fixture
def forgetting(monkeypatch):
    """Return a function that makes a call while nothing is found in the stages' memory."""

    def call(function, *arguments):
        with monkeypatch.context() as patch:
            for cache in (recent.PAGES, recent.DAYS):
                patch.setattr(cache, "_get", lambda key: None)
                patch.setattr(cache, "_put", lambda key, value: None)
            return function(*arguments)

    return call


def test_a_day_that_grows_in_any_order_has_the_results_of_one_that_is_new(forgetting):
    rng = random.Random(0)
    texts = [
        "Chemotherapy for lung cancer",
        "kayak paddle rudder Zxqvarn Zxqvarn",  # No list has the last word.
        "violin rosin sonata luthier concerto Zxqvarn",  # With this page, it is attested.
        *(f"{', '.join(rng.sample(words, 5))}. Free cheese for members." for words in TOPICS * 2),
    ]
    events = [browse(rng, "u", number) | {"text": text} for number, text in enumerate(texts)]
    day = []
    for number, page in enumerate(encoded(events)):
        day.insert(rng.randrange(number) if number % 4 == 3 else number, page)
        assert clustered(day) == forgetting(clustered, day)


def test_a_further_page_is_judged_alone_and_only_its_cluster_is_described(monkeypatch):
    texts = [", ".join(words[start:]) for start in (0, 3) for words in TOPICS[:4]]
    pages = encoded(
        event(text, event_id=f"e{n}", url=f"https://s{n}.example/") for n, text in enumerate(texts)
    )
    clear_caches()
    judged = counted(monkeypatch, page_judge, "list_evidence", lambda _, new: len(new))
    described = counted(monkeypatch, groups, "Usages", lambda _, new: len(new))
    for size in (7, 8, 8):
        clustered(pages[:size])
    assert (judged, described) == ([7, 1], [4, 1])


def test_an_interest_is_matched_again_only_for_a_new_catalog_or_floor(monkeypatch, forgetting):
    using = pipeline(f"catalog={CATALOG}")
    before = day_of(*ICE, day=yesterday())
    after = before + day_of(*SHOES, day=yesterday(2))
    clear_caches()
    assert current_of(before, using).items
    fresh = forgetting(current_of, after, using)
    tables = counted(monkeypatch, Matcher, "match", lambda _, interest: type(interest).__name__)
    assert current_of(after, using) == fresh
    assert (len(fresh.interests), tables.count("InterestTable")) == (2, 1)

    items = [item for item in using.catalog.items if item.id != fresh.items[0].id]
    smaller = using.with_inputs(Catalog(items))
    assert current_of(after, smaller) == forgetting(current_of, after, smaller) != fresh
    stricter = replace(using, settings=with_floor(using.settings, 0.999))
    assert current_of(after, stricter) == forgetting(current_of, after, stricter) != fresh


def test_views_that_differ_only_in_their_scripts_are_read_once(monkeypatch, forgetting):
    clear_caches()
    views = [
        event(html=f"<script>{n}</script>{ARTICLE}", user=f"u{n}", event_id=f"e{n}")
        for n in range(3)
    ]
    fresh = [forgetting(encoded, [view]) for view in views]
    read = counted(monkeypatch, preprocess, "content_of", lambda parsed: 1)
    assert [encoded([view]) for view in views] == fresh
    assert read == [1]


def test_views_that_differ_in_anything_else_are_read_as_if_they_came_first(forgetting):
    views = [
        event(html=ARTICLE),
        event(html=ARTICLE, title="Canoes"),
        event(html=ARTICLE, search="canoe"),
        event(html=ARTICLE, url="https://a.example/search?q=canoe"),
        event(html=ARTICLE, url="https://mail.google.com/"),
        event(html=f"{ARTICLE}<input type=password>"),
        event(html=f"<nav>Signed in as spraydeck</nav>{ARTICLE}"),
        event(html=f"<meta property=og:site_name content=estuary>{ARTICLE}"),
    ]
    assert [encoded([view]) for view in views] == [forgetting(encoded, [view]) for view in views]
    plain = pipeline("privacy.private_hosts=a.example")
    assert visits(views[:1], plain)[0].page.skipped == "private"


def test_the_memory_names_no_user_event_url_or_reader():
    clear_caches()
    fields = {"user": "quillon", "url": "https://fernvale.example/marrow"}
    greeting = f"<header>Signed in as zxqvarn</header>{ARTICLE}"
    views = [
        event(html=html, event_id=f"tamarisk{n}", **fields)
        for n, html in enumerate((ARTICLE, greeting))
    ]
    clustered(encoded(views))
    memory = recent.PAGES._ring[:100_000] + recent.DAYS._ring[:100_000]
    assert b"spraydeck" in memory
    for name in (b"quillon", b"fernvale", b"marrow", b"tamarisk", b"zxqvarn"):
        assert name not in memory


def remember(_pipeline, key, after=None):
    if after:
        after.with_suffix(".started").touch()
        eventually(after.exists)
    recent.DAYS.put(key, b"kayak")


def remembered(_pipeline, key):
    return recent.DAYS.get(key)


def test_clearing_a_pool_also_takes_what_a_running_job_adds_later(tmp_path):
    with Pool(pipeline("processes=2")) as pool:
        pool.submit(remember, "before").result()
        assert pool.submit(remembered, "before").result() == b"kayak"
        running = pool.submit(remember, "during", tmp_path / "go")
        eventually((tmp_path / "go.started").exists)
        pool.clear_caches().result()
        assert pool.submit(remembered, "before").result() is None
        (tmp_path / "go").touch()
        running.result()
        eventually(lambda: pool.submit(remembered, "during").result() is None)


def test_only_changed_interests_are_classified_again_and_give_the_same_table(monkeypatch):
    ice, shoes = results(day_of(*ICE, *SHOES))[0].interests.interests
    later = [
        shoes.model_copy(update={"weight": 0.125, "id": 0}),
        ice.model_copy(update={"is_passing": True}),
        ice.model_copy(update={"weight": 0.25}),
    ]
    expected = InterestTable.of(later)
    clear_caches()
    table_of([ice, shoes])
    sizes = counted(monkeypatch, InterestTable, "of", len)
    assert [each.tobytes() for each in table_of(later)] == [each.tobytes() for each in expected]
    assert sizes == [1]
