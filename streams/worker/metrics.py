"""A worker's figures, and the server for its /metrics and /healthz."""

import errno
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import get_args

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.aiohttp import make_aiohttp_handler

from streams.errors import AshiatoError, Reason
from streams.settings import MetricsSettings

# A worker is unhealthy once it has gone this long without a `beat`.
_SILENT_SECONDS = 15
# Several workers may share a machine, so each tries this many ports in a row.
_PORTS_TRIED = 100


class Metrics:
    """A worker's Prometheus metrics, and its health."""

    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        gauge = partial(Gauge, registry=registry)
        counter = partial(Counter, registry=registry)
        histogram = partial(Histogram, registry=registry)
        self.lag = gauge("ashiato_lag", "Records that all workers have yet to read.", ["stage"])
        self.events = counter("ashiato_events", "Events, by what became of them.", ["outcome"])
        for outcome in ("accepted", "blocked", "erased", "paused", "no_consent", *get_args(Reason)):
            self.events.labels(outcome)
        self.open_days = gauge("ashiato_open_days", "Days not yet published.")
        self.day_failures = counter("ashiato_day_failures", "Times that clustering a day failed.")
        self.days_held = counter("ashiato_days_held", "Due days left as they were, for lost pages.")
        self.close_to_publish = histogram(
            "ashiato_close_to_publish_seconds",
            "From the moment that a day was due until the broker had its results.",
            buckets=(1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 14400),
        )
        self.page_to_current = histogram(
            "ashiato_page_to_current_seconds",
            "From a page's arrival until the broker had a current record with it.",
            buckets=(0.5, 1, 2, 4, 6, 8, 10, 15, 30, 60, 300, 1800),
        )
        self.current_waiting = gauge(
            "ashiato_current_waiting", "Users whose current record may be behind."
        )
        self.rebalances = counter("ashiato_rebalances", "Times that partitions were assigned.")
        self.catalog_broken = gauge(
            "ashiato_catalog_broken", "1 while the catalog's file is refused."
        )
        health = gauge("ashiato_worker_ok", "1 while /healthz answers 200.")
        health.set_function(lambda: self.is_healthy)
        self.waits_for = "the broker"
        """What /healthz names as the cause while the worker is unhealthy."""
        self._last_beat: float | None = None

    def beat(self) -> None:
        """Record that the worker is in its group, and that the broker has just answered."""
        self._last_beat = time.monotonic()

    @property
    def is_healthy(self) -> bool:
        return self._last_beat is not None and time.monotonic() - self._last_beat < _SILENT_SECONDS


@asynccontextmanager
async def serve_metrics(metrics: Metrics, settings: MetricsSettings) -> AsyncIterator[str]:
    """Serve /metrics and /healthz for the length of the block, and yield the address."""

    async def health(_: web.Request) -> web.Response:
        if metrics.is_healthy:
            return web.json_response({"status": "ok"})
        return web.json_response({"status": f"waiting for {metrics.waits_for}"}, status=503)

    app = web.Application()
    app.router.add_get("/healthz", health)
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, settings)
        yield f"http://{settings.host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, settings: MetricsSettings) -> None:
    """Listen on the first free port, counting up from `metrics.port`."""
    for port in range(settings.port, min(settings.port + _PORTS_TRIED, 65536)):
        try:
            return await web.TCPSite(runner, settings.host, port).start()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                break
    raise AshiatoError(
        f"cannot listen on {settings.host}:{settings.port}: change metrics.host or metrics.port"
    )
