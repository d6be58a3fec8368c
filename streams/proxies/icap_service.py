"""Publishes the page views that Squid shows to the ICAP server."""

import asyncio
import logging
import signal

from clustering.html.decode import decompress
from clustering.privacy.urls import split_url
from streams.errors import AshiatoError
from streams.installation.reconnect import keep_connected
from streams.kafka.broker import Broker, require_bootstrap
from streams.logs import fields
from streams.proxies.icap import Exchange, TakeBody, listen
from streams.proxies.members import Members
from streams.proxies.spool import Spool
from streams.records.page_views import is_page_view, page_event
from streams.settings import Settings
from streams.stages.page_reader import private_hosts
from streams.waiting import wait_until

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
"""A stop waits this long for pages in mid-answer, and for the spool to empty."""


class IcapService:
    """The service behind `ashiato icap`. While the broker is away, events wait in the spool."""

    def __init__(self, settings: Settings) -> None:
        if settings.members is None:
            advice = "set members to a CSV of login and user_id"
            raise AshiatoError(f"{advice}: only those who agreed are recorded")
        try:
            self._members = Members(settings.members)
        except ValueError as error:
            raise AshiatoError(str(error)) from None
        require_bootstrap(settings.kafka)
        self._settings = settings
        self._private_hosts = private_hosts(settings)
        self._spool = Spool(
            settings.data_dir,
            settings.kafka.prefix,
            settings.raw_retention_days,
            self._members,
            self._private_hosts,
        )

    async def run(self) -> None:
        """Serve until SIGINT or SIGTERM."""
        host, port, stop = self._settings.icap.host, self._settings.icap.port, asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        busy: set[object] = set()
        try:
            server = await listen(host, port, self._watch, busy)
        except OSError:
            advice = "change icap.host or icap.port"
            raise AshiatoError(f"cannot listen on {host}:{port}: {advice}") from None
        address = f"icap://{host}:{server.sockets[0].getsockname()[1]}/pages"
        log.info("Listening", extra=fields(address=address, members=len(self._members)))
        publishing = asyncio.create_task(keep_connected(self._settings, self._publish, ["browse"]))
        publishing.add_done_callback(lambda _: stop.set())
        await stop.wait()
        server.close()
        await wait_until(lambda: not (self._spool or busy), _DRAIN_SECONDS)
        self._spool.close()
        if publishing.done():
            publishing.result()
        log.info("Stopped", extra=fields(waiting=len(self._spool), dropped=self._spool.dropped))

    def _watch(self, seen: Exchange) -> TakeBody | None:
        """Return what spools the body, if this is a member's view of a page that is not private."""
        if not is_page_view(seen.method, seen.request, seen.status, seen.response):
            return None
        member, host = self._members.find(seen.login), split_url(seen.url).host
        if member is None or self._private_hosts.is_private(host):
            return None
        return lambda body: self._spool.put(
            member, host, page_event(member.user_id, seen.url, seen.response, body, decompress)
        )

    async def _publish(self, broker: Broker) -> None:
        """Send the spool's events to Kafka, and remove them once the broker has answered."""
        while True:
            batch = await asyncio.to_thread(self._spool.next_batch)
            written = [await broker.queue_event(each) for each in batch.values()]
            for rejection in filter(None, await asyncio.gather(*written)):
                log.warning("Dropped an event", extra=fields(cause=rejection))
            await asyncio.to_thread(self._spool.remove, *batch)
