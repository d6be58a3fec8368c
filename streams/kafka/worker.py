"""Runs the agents in a child process, and starts that again when it fails."""

import asyncio
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from typing import NoReturn

from storage.database import StorageError
from streams.errors import AshiatoError, BrokerError
from streams.kafka.broker import connect
from streams.kafka.partitions import claim_folder
from streams.kafka.topics import configure_topics, create_topics
from streams.logs import start_logging
from streams.pool import Pool
from streams.recipe import Recipe

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 8
_RESTART_SECONDS = 2
_CANNOT_WORK = 2


def supervise(recipe: Recipe) -> int:
    """Keep a worker running until interrupted. Returns an exit status if a restart cannot help."""
    asyncio.run(_check_broker(recipe))
    while True:
        with worker_process(recipe) as process:
            process.join()
        if process.exitcode in (0, _CANNOT_WORK):
            return process.exitcode
        log.warning("The agents stopped; starting them again in %d s", _RESTART_SECONDS)
        time.sleep(_RESTART_SECONDS)


@contextmanager
def worker_process(recipe: Recipe, log_level: int = logging.INFO) -> Iterator[BaseProcess]:
    """The agents, for the length of the block. What they have not drained is read again later."""
    process = multiprocessing.get_context("spawn").Process(target=_main, args=(recipe, log_level))
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(_DRAIN_SECONDS)
        process.kill()
        process.join()


async def _check_broker(recipe: Recipe) -> None:
    """A wrong address is an error at the start. Later, a missing broker is waited for."""
    async with connect(recipe.settings.kafka):
        pass


def _main(recipe: Recipe, log_level: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(log_level)
    status = 1
    try:
        # Not asyncio.run: after a failure it would wait for Faust's tasks to clean up.
        asyncio.new_event_loop().run_until_complete(_work(recipe))
        status = 0
    except BrokerError as error:
        log.warning("%s", error)
    except (AshiatoError, StorageError) as error:
        log.error("%s", error)
        status = _CANNOT_WORK
    except Exception:
        log.exception("The agents failed")
    os._exit(status)  # Faust's consumer thread would keep the process alive.


async def _work(recipe: Recipe) -> None:
    from streams.kafka.agents import Agents

    settings, stop = recipe.settings, asyncio.Event()
    loop, parent = asyncio.get_running_loop(), multiprocessing.parent_process()
    assert parent is not None
    loop.add_reader(parent.sentinel, os._exit, 1)  # Never outlive a supervisor that was killed.
    with claim_folder(settings.data_dir / "workers") as folder, Pool(recipe) as pool:
        async with connect(settings.kafka) as broker:
            await create_topics(broker, settings)
            await configure_topics(broker, settings)
            loop.add_signal_handler(signal.SIGTERM, stop.set)
            await Agents(recipe, broker, pool, folder).run(stop)
