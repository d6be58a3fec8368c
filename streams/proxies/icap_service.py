"""Publishes the page views that Squid shows to the ICAP server."""

import asyncio
import logging
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from clustering.privacy.urls import split_url
from streams.errors import AshiatoError
from streams.kafka.broker import Broker, require_bootstrap
from streams.kafka.reconnect import keep_connected
from streams.logs import fields
from streams.proxies.icap import Exchange, listen
from streams.proxies.members import Members
from streams.proxies.page_views import MAX_QUEUE_BYTES, is_page_view, page_event
from streams.recipe import private_hosts
from streams.settings import Settings

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
_BATCH_EVENTS = 100


class IcapService:
    """While the broker is away, events wait in memory. Past a limit they are dropped."""

    def __init__(self, settings: Settings) -> None:
        if settings.members is None:
            raise AshiatoError(
                "set members to a CSV of login and user_id: only those who agreed are recorded"
            )
        try:
            self._members = Members(settings.members)
        except ValueError as error:
            raise AshiatoError(str(error)) from None
        require_bootstrap(settings.kafka)
        self._settings = settings
        self._private_hosts = private_hosts(settings)
        self._events: deque[bytes] = deque()
        self._bytes = self._dropped = 0
        self._has_events = asyncio.Event()

    async def run(self) -> None:
        """Until SIGINT or SIGTERM."""
        host, port, stop = self._settings.icap.host, self._settings.icap.port, asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        busy: set[object] = set()
        try:
            server = await listen(host, port, self._watch, busy)
        except OSError:
            raise AshiatoError(
                f"cannot listen on {host}:{port}: change icap.host or icap.port"
            ) from None
        address = f"icap://{host}:{server.sockets[0].getsockname()[1]}/pages"
        log.info("Listening", extra=fields(address=address, members=len(self._members)))
        publishing = asyncio.create_task(keep_connected(self._settings, self._publish))
        publishing.add_done_callback(lambda _: stop.set())
        await stop.wait()
        server.close()
        if publishing.done():
            publishing.result()
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                while self._events or busy:
                    await asyncio.sleep(0.1)
        log.info("Stopped", extra=fields(dropped=self._dropped + len(self._events)))

    def _watch(self, seen: Exchange) -> Callable[[bytes], None] | None:
        if not is_page_view(seen.method, seen.request, seen.status, seen.response):
            return None
        user_id = self._members.user_id(seen.login)
        if user_id is None or self._private_hosts.is_private(split_url(seen.url).host):
            return None
        return lambda body: self._put(page_event(user_id, seen.url, seen.response, body))

    def _put(self, event: bytes) -> None:
        if self._bytes + len(event) > MAX_QUEUE_BYTES:
            self._dropped += 1
            if self._dropped % 100 == 1:
                log.warning("The queue is full", extra=fields(dropped=self._dropped))
            return
        self._events.append(event)
        self._bytes += len(event)
        self._has_events.set()

    async def _publish(self, broker: Broker) -> None:
        while await self._has_events.wait():
            batch = list(islice(self._events, _BATCH_EVENTS))
            await asyncio.gather(*[await broker.queue("browse", event) for event in batch])
            self._bytes -= sum(len(self._events.popleft()) for _ in batch)
            if not self._events:
                self._has_events.clear()
