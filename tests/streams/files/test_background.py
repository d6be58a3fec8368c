from threading import Event

import pytest

from streams.files.background import in_background


async def test_every_value_comes_once_and_in_order():
    batches = [batch async for batch in in_background(range(5000), 8)]
    assert [value for batch in batches for value in batch] == list(range(5000))
    assert max(map(len, batches)) <= 8


async def test_what_has_come_is_passed_on_while_the_pipe_is_silent_and_before_its_error():
    is_received = Event()

    def pipe():
        yield 1
        assert is_received.wait(30)
        yield 2
        raise OSError("broken")

    batches = in_background(pipe(), 8)
    assert await anext(batches) == [1]
    is_received.set()
    assert await anext(batches) == [2]
    with pytest.raises(OSError, match="broken"):
        await anext(batches)
