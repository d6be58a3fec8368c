import os
import random

import pytest

from clustering.shared_cache import SharedCache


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
