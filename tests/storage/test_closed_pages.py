import random

import pytest

from storage.errors import DamagedRowError
from storage.window.days import DayStore, Position
from storage.window.pages import DayKey, StoredPage
from storage.window.temporary import TemporaryStore

KEY = DayKey("u", "2026-04-01")


def page(rng):
    text = b'{"text": "%d %b"}' % (rng.randrange(3), b"kayak " * 500)
    return StoredPage(*KEY, f"e{rng.randrange(40)}", rng.randrange(9), rng.choice("ab"), text)


def test_a_day_reads_the_same_however_often_it_is_closed_and_opened():
    rng, store, plain = random.Random(0), DayStore(), TemporaryStore()
    for step in range(300):
        new = page(rng)
        assert store.put_page(new) == plain.put_page(new)
        store.open_day(KEY, Position(step, step), 0)
        if rng.random() < 0.3:
            store.close_day(KEY, 0, "")
        until = rng.randrange(9)
        assert store.pages(KEY, 20, until) == plain.pages(KEY, 20, until)
        assert store.count_pages(KEY) == len(plain.pages(KEY, 99, 9)[0])
        later = [each.time for each in store.whole_pages(KEY) if each.time > until]
        assert store.first_page_after(KEY, until) == min(later, default=float("inf"))
        assert store.day_keys() == [KEY]


def test_closing_gives_room_back_also_after_a_repeat_and_damage_shows(tmp_path):
    store, pages = DayStore(path := tmp_path / "days.db"), list(map(page, [random.Random(0)] * 200))

    def size_after(*steps):
        with store.transaction():
            for step in steps:
                step()
        store.flush()
        return path.stat().st_size

    opened = size_after(lambda: list(map(store.put_page, pages)))
    store.open_day(KEY, Position(0, 0), 0)
    closed = size_after(lambda: store.close_day(KEY, 0, ""))
    assert opened - closed > 100_000
    assert size_after(lambda: store.put_page(pages[0])) > closed
    assert size_after(lambda: store.tidy(expired_since=0)) == closed
    store._execute("update packed_days set pages = substr(pages, 1, 99)")
    with pytest.raises(DamagedRowError):
        store.pages(KEY, 99, 9)
