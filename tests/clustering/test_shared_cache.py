import os
import random

import pytest

from clustering.shared_cache import SharedCache, clear_caches


def test_a_value_comes_back_whole_or_not_at_all():
    rng, cache = random.Random(0), SharedCache(20_000)
    values = {str(n): rng.randbytes(rng.randrange(300)) for n in range(200)}
    for key, value in values.items():
        cache.put(key, value)
    found = {key: value for key in values if (value := cache.get(key)) is not None}
    assert found.items() < values.items()
    assert len(found) > 20
    cache.put("large", bytes(10**6))
    assert cache.get("large") is None


@pytest.mark.filterwarnings("ignore:This process")  # The runner has threads.
def test_what_a_forked_process_puts_is_there_for_all():
    cache = SharedCache(1000)
    if not (child := os.fork()):
        cache.put("key", b"value")
        os._exit(0)
    os.waitpid(child, 0)
    assert cache.get("key") == b"value"


def test_the_newest_values_stay_and_so_does_one_that_is_in_use():
    cache = SharedCache(2**20)
    cache.put("used", b"often")
    for number in range(300):
        cache.put(number, bytes(10_000))
        assert cache.get("used") == b"often"
    assert [number for number in range(190) if cache.get(number)] == []
    assert sum(bool(cache.get(number)) for number in range(260, 300)) >= 38


def test_only_what_is_missing_or_unusable_is_computed():
    cache, asked = SharedCache(2**20), []

    def upper(words):
        def compute(positions):
            asked.append([words[position] for position in positions])
            return [word.upper() for word in asked[-1]]

        return cache.recall(words, compute, lambda _, value: value != "SECRET")

    assert upper(["tent", "secret", "tent"]) == ["TENT", "SECRET", "TENT"]
    assert upper(["oar", "tent", "secret"]) == ["OAR", "TENT", "SECRET"]
    assert upper(["oar"]) == ["OAR"]
    assert asked == [["tent", "secret"], ["oar", "secret"]]
    assert b"SECRET" not in cache._ring[:]


def test_clearing_leaves_no_byte():
    cache = SharedCache(3 * 2**20)
    for number in range(400):
        cache.put(number, b"kayak" * 2000)
    clear_caches()
    assert not cache._ring[:].strip(b"\0")
    cache.put("after", b"oar")
    assert (cache.get(399), cache.get("after")) == (None, b"oar")
