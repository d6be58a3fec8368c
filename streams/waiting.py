"""Waits for something that gives no signal when it is done."""

import asyncio
import time
from collections.abc import Callable


async def wait_until(is_done: Callable[[], bool], seconds: float, pause: float = 0.02) -> None:
    """Ask `is_done` every `pause` seconds until it says yes, but no longer than `seconds`."""
    deadline = time.monotonic() + seconds
    while not is_done() and time.monotonic() < deadline:
        await asyncio.sleep(pause)
