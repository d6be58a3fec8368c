"""Runs the web application, and its writer beside it."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import uvicorn

from storage.results.current import MISSING
from streams.errors import AshiatoError
from streams.kafka.broker import require_bootstrap
from streams.pool.on_demand import OnDemand
from streams.results.connection import Connection
from streams.results.floor import with_floor_of
from streams.results.outcomes.keeper import OutcomeKeeper
from streams.results.panel.scan import Scans
from streams.results.panel.upkeep import keep_up
from streams.results.ranker import Ranker
from streams.results.writer import Writer
from streams.settings import Settings, WebSettings
from streams.web.access import Access
from streams.web.app import build_app
from streams.web.state import State
from streams.web.withdrawals import look_again_at_withdrawals

log = logging.getLogger(__name__)


class WebServer:
    """The web service: uvicorn, and the tasks that keep its database."""

    def __init__(self, settings: Settings, path: Path) -> None:
        """Bind the port and open the file.

        Whatever is wrong with those or the settings shows here.
        """
        web = settings.web
        if web.only_current:
            require_bootstrap(settings.kafka)
        access = Access(settings)
        self._socket = _listen(web)
        writer = Writer(settings, path)
        if not settings.kafka.bootstrap:
            settings = with_floor_of(settings, path)
        jobs = OnDemand((connection := Connection(settings, writer)).pipeline)
        scans, ranker = Scans(path, jobs), Ranker(writer, connection)
        keeper = OutcomeKeeper(writer, connection, jobs)
        self.state = State(settings, path, access, writer, connection, jobs, scans, ranker, keeper)
        host = f"[{web.host}]" if ":" in web.host else web.host
        self.url = f"http{'s' * bool(web.tls_cert)}://{host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            build_app(self.state),
            log_config=None,
            access_log=False,  # Paths hold user ids and viewers' links.
            server_header=False,
            lifespan="off",
            timeout_graceful_shutdown=3,
            ssl_certfile=web.tls_cert,
            ssl_keyfile=web.tls_key,
        )
        try:
            config.load()
        except (OSError, ssl.SSLError, AssertionError):
            raise AshiatoError("cannot load web.tls_cert and web.tls_key as PEM") from None
        self._server = uvicorn.Server(config)

    @contextmanager
    def running(self) -> Iterator[Thread]:
        """Serve during the block, in a thread that ends early only if the service has failed."""
        thread = Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            self._server.should_exit = True
            thread.join(5)

    async def _serve(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                writer, jobs = self.state.writer, self.state.jobs
                # Callers wait meanwhile, so that nobody whose record is missing looks unknown.
                await writer.refresh(jobs, MISSING)
                duties = [
                    tasks.create_task(writer.run()),
                    tasks.create_task(writer.keep_refreshed(jobs)),
                    tasks.create_task(self.state.connection.run()),
                    tasks.create_task(self.state.ranker.run()),
                    tasks.create_task(self.state.outcomes.run()),
                    tasks.create_task(keep_up(writer, self.state.connection, self.state.memory)),
                    tasks.create_task(look_again_at_withdrawals(self.state)),
                ]
                await self._server.serve([self._socket])
                for duty in duties:
                    duty.cancel()
        except* AshiatoError as errors:
            log.error("%s", errors.exceptions[0])
        except* Exception:
            log.exception("The web service failed")
        finally:
            self.state.jobs.close()


def _listen(web: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        listener = socket.create_server((web.host, web.port), family=family)
    except OSError:
        raise AshiatoError(
            f"cannot listen on {web.host}:{web.port}: change web.host or web.port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
