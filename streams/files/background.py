"""Reads a pipe in a thread, so that what has come is passed on while the rest is waited for."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from queue import Queue
from threading import Thread
from typing import TypeVar

Each = TypeVar("Each")


async def in_background(
    values: Iterable[Each], most: int, pause_seconds: float = 0
) -> AsyncIterator[list[Each]]:
    """Yield the values in lists of those that have come meanwhile, up to `most` of them.

    With `pause_seconds`, the first of a list waits so long for others. Unlike the threads of
    `asyncio.to_thread`, the reading one does not hold up Ctrl-C.
    """
    loop, has_news = asyncio.get_running_loop(), asyncio.Event()
    waiting, ended = Queue[Each](most), Future[None]()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop may have ended.
            loop.call_soon_threadsafe(has_news.set)

    def read() -> None:
        try:
            for value in values:
                waiting.put(value)
                if not has_news.is_set():
                    wake()
            ended.set_result(None)
        except Exception as error:
            ended.set_exception(error)
        wake()

    Thread(target=read, daemon=True).start()
    while not (ended.done() and waiting.empty()):
        await has_news.wait()
        await asyncio.sleep(pause_seconds)
        has_news.clear()
        if batch := [waiting.get() for _ in range(waiting.qsize())]:
            yield batch
    ended.result()
