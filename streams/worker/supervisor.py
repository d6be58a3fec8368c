"""Runs the agents in a child process, and starts that again when it fails."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from multiprocessing.process import BaseProcess

from aiokafka.errors import KafkaError

from storage.errors import StorageError, is_damage, is_full
from streams.errors import AshiatoError, BrokerError
from streams.installation.enrolment import enrol
from streams.installation.reconnect import keep_connected
from streams.installation.settings import Installation, SettingsWatch
from streams.kafka.broker import Broker, connect
from streams.kafka.security import login_failure
from streams.logs import fields, start_logging
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.settings import Settings
from streams.shared_settings import given_values
from streams.worker.disk import wait_for_room
from streams.worker.folders import claim_folder, delete_idle_caches, workers_folder

log = logging.getLogger(__name__)

# A child that was asked to stop has this long to finish, and is then killed.
_DRAIN_SECONDS = 8
# The pause before a restart keeps a lasting failure from taking a whole core.
_RESTART_SECONDS = 1


class _End(IntEnum):
    """The child's exit status."""

    DRAINED = 0
    FAILED = 1
    CANNOT_WORK = 2
    DAMAGED_CACHE = 3
    FULL_DISK = 4


async def join(settings: Settings) -> None:
    """Check the settings, fetch the model, and enrol in the installation.

    This runs once, so that a wrong address or setting is an error at the start. After it, a worker
    waits for a broker that is away.
    """
    given_values(settings)  # An unreadable word list is named without a broker.
    async with connect(settings.kafka) as broker:
        recorded = await Installation(broker).read()
        ensure_model((recorded.settings(settings) if recorded else settings).meaning)
        start_logging(structured=True)
        await enrol(broker, settings)


def supervise(settings: Settings) -> int:
    """Keep a worker running, after `join`. Return an exit status once a restart cannot help."""
    cache_bytes = 0
    while True:
        with worker_process(settings, cache_bytes=cache_bytes) as process:
            process.join()
        end = process.exitcode
        if end == _End.CANNOT_WORK:
            return _End.CANNOT_WORK
        cache_bytes = 0
        if end in (_End.DAMAGED_CACHE, _End.FULL_DISK):
            # Caches go on a full disk too, where nothing in them could be erased or expire. The
            # next child then waits until there is room to rebuild them.
            cache_bytes = delete_idle_caches(workers_folder(settings)) * (end == _End.FULL_DISK)
        if end != _End.DRAINED:
            log.warning("Restarting the agents", extra=fields(exit_status=end))
            time.sleep(_RESTART_SECONDS)


@contextmanager
def worker_process(
    settings: Settings, log_level: int = logging.INFO, cache_bytes: int = 0
) -> Iterator[BaseProcess]:
    """Run a worker in a child process for the length of the block.

    The child first waits until the disk has room for caches of `cache_bytes`. Records that it has
    not finished when the block ends are read again by the next worker.
    """
    arguments = settings, log_level, cache_bytes
    process = multiprocessing.get_context("spawn").Process(target=_main, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(_DRAIN_SECONDS)
        process.kill()
        process.join()


def _main(settings: Settings, log_level: int, cache_bytes: int) -> None:
    """Run the child process. It ignores Ctrl-C, since the supervisor stops it with SIGTERM."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(log_level, structured=True)
    with _ending_the_process(settings):
        asyncio.run(_work(settings, cache_bytes))


async def _work(given: Settings, cache_bytes: int) -> None:
    """Wait for the disk, the broker and the model, and work until SIGTERM or new settings."""
    # Only the child needs Faust and aiohttp, so the supervisor does not load them.
    from streams.worker.duties import Duties
    from streams.worker.metrics import Metrics, serve_metrics
    from streams.worker.resources import Resources

    gc.freeze()  # Each full collection would walk all that has been imported.
    gc.set_threshold(20_000, 20, 20)
    metrics, stop, workers = Metrics(), asyncio.Event(), workers_folder(given)
    loop, parent = asyncio.get_running_loop(), multiprocessing.parent_process()
    assert parent is not None
    loop.add_reader(parent.sentinel, os._exit, 1)  # Never outlive a supervisor that was killed.

    async def work_on(broker: Broker) -> None:
        recorded = await enrol(broker, given, is_restart=True)
        pipeline = recorded.pipeline(given)
        metrics.waits_for = "the model"
        await asyncio.to_thread(ensure_model, pipeline.settings.meaning)
        metrics.waits_for = "the broker"
        log.info("Settings", extra=fields(settings_version=pipeline.settings_version))
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        with _ending_the_process(given), claim_folder(workers) as folder, Pool(pipeline) as pool:
            pool.preload_model()
            resources = Resources(broker, pool, SettingsWatch(broker, recorded), metrics)
            await Duties(resources, folder).run(stop)

    async with serve_metrics(metrics, given.metrics) as address:
        log.info("Starting", extra=fields(metrics=address))
        metrics.waits_for = "room on the disk"
        await wait_for_room(workers, cache_bytes)
        metrics.waits_for = "the broker"
        await keep_connected(given, work_on)


@contextmanager
def _ending_the_process(settings: Settings) -> Iterator[None]:
    """End the process as soon as the block ends, with a status that tells the supervisor why.

    It skips all cleaning up, which Faust's thread and clients without a broker never finish.
    """
    try:
        yield
    except Exception as error:
        os._exit(_report(error, settings))
    os._exit(_End.DRAINED)


def _report(error: BaseException, settings: Settings) -> _End:
    """Log why the worker failed, and return the exit status for that cause."""
    if is_full(error):
        log.error("The disk is full, so the worker leaves the group and deletes its cache")
        return _End.FULL_DISK
    if is_damage(error):
        log.error("The cache is damaged, and is rebuilt from the log")
        return _End.DAMAGED_CACHE
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BrokerError | KafkaError | TimeoutError):
        cause = login_failure(settings.kafka) or repr(error)
        log.warning("Lost the broker", extra=fields(cause=cause))
    elif isinstance(error, AshiatoError | StorageError):
        log.error("%s", error)
        return _End.CANNOT_WORK
    else:
        log.error("The agents failed", exc_info=error)
    return _End.FAILED
