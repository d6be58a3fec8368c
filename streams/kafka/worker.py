"""Runs the agents in a child process, and starts that again when it fails."""

import asyncio
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing.process import BaseProcess

from aiokafka.errors import KafkaError

from storage.errors import StorageError
from streams.errors import AshiatoError, BrokerError
from streams.kafka.broker import connect
from streams.kafka.folders import claim_folder, workers_folder
from streams.kafka.topics import configure_topics, create_topics
from streams.logs import fields, start_logging
from streams.pool import Pool
from streams.recipe import Recipe

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 8
_RESTART_SECONDS = 1
_ATTEMPTS_PER_WARNING = 60
_CANNOT_WORK = 2


def supervise(recipe: Recipe) -> int:
    """Keep a worker running until interrupted. Returns an exit status if a restart cannot help."""
    asyncio.run(_check_broker(recipe))
    start_logging(structured=True)
    while True:
        with worker_process(recipe) as process:
            process.join()
        if process.exitcode == _CANNOT_WORK:
            return _CANNOT_WORK
        log.warning("Restarting the agents", extra=fields(exit_status=process.exitcode))
        time.sleep(_RESTART_SECONDS)
        with suppress(AshiatoError):  # The agents report a broken catalog.
            recipe = recipe.with_catalog()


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


def _main(recipe: Recipe, log_level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(log_level, structured=True)
    with _ending_the_process():
        asyncio.run(_work(recipe))


async def _work(recipe: Recipe) -> None:
    from streams.kafka.agents import Agents
    from streams.metrics import Metrics, serve_metrics

    settings, metrics, stop = recipe.settings, Metrics(), asyncio.Event()
    loop, parent = asyncio.get_running_loop(), multiprocessing.parent_process()
    assert parent is not None
    loop.add_reader(parent.sentinel, os._exit, 1)  # Never outlive a supervisor that was killed.
    async with serve_metrics(metrics, settings.metrics) as address:
        log.info(
            "Starting", extra=fields(metrics=address, settings_version=recipe.settings_version)
        )
        await _wait_for_broker(recipe)
        async with connect(settings.kafka) as broker:
            await create_topics(broker, settings)
            await configure_topics(broker, settings)
            loop.add_signal_handler(signal.SIGTERM, stop.set)
            workers = workers_folder(settings)
            with _ending_the_process(), claim_folder(workers) as folder, Pool(recipe) as pool:
                await Agents(broker, pool, folder, metrics).run(stop)


async def _wait_for_broker(recipe: Recipe) -> None:
    for attempt in count():
        try:
            await _check_broker(recipe)
            break
        except BrokerError as error:
            if attempt % _ATTEMPTS_PER_WARNING == 0:
                log.warning("Waiting for the broker", extra=fields(cause=error))
            await asyncio.sleep(1)


@contextmanager
def _ending_the_process() -> Iterator[None]:
    """At once, since Faust's thread and clients without a broker never finish cleaning up."""
    status = 1
    try:
        yield
        status = 0
    except* (BrokerError, KafkaError, TimeoutError) as errors:
        log.warning("Lost the broker", extra=fields(cause=repr(errors.exceptions[0])))
    except* (AshiatoError, StorageError) as errors:
        log.error("%s", errors.exceptions[0])
        status = _CANNOT_WORK
    except* Exception:
        log.exception("The agents failed")
    os._exit(status)
