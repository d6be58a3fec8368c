"""Gives each request the service's state, and checks its token, its body and the broker."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from hmac import compare_digest
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

from aiokafka.errors import KafkaError
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector
from starlette.requests import ClientDisconnect

from storage.collection.library import LibraryStore
from streams.errors import BrokerError
from streams.kafka.broker import Broker
from streams.pool.on_demand import OnDemand
from streams.records.digest import digest
from streams.records.member import Member
from streams.results.connection import Connection
from streams.results.database import ResultsDatabase
from streams.results.outcomes.keeper import OutcomeKeeper
from streams.results.panel.panel import Memory, Panel
from streams.results.panel.period import Asked
from streams.results.panel.scan import Scans
from streams.results.ranker import Ranker
from streams.results.segment_sizes import SegmentSizes
from streams.results.writer import Writer
from streams.settings import Settings
from streams.web.access import Access
from streams.web.tokens import TokenRole

COOKIE = "ashiato"
# A body that brings no byte for this long is given up.
_STALLED_SECONDS = 60
_MAX_FORM_BYTES = 2**20
RETRY_SOON = {"Retry-After": "5"}
_CLOSE = {"Connection": "close"}


class Refusal(HTTPException):
    """A refused request. Programs get `detail`, and a page gets its text named `text`."""

    def __init__(
        self, status: int, detail: str, text: str, headers: Any = None, **values: object
    ) -> None:
        super().__init__(status, detail, headers)
        self.text, self.values = text, values


class WebMetrics:
    """The web service's figures for Prometheus."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, registry=self.registry)
        gauge = partial(Gauge, registry=self.registry)
        self.events = counter("ashiato_posted_events", "Posted events, by outcome.", ["outcome"])
        self.responses = counter("ashiato_responses", "Responses, by status.", ["status"])
        self.ready = gauge("ashiato_web_ok", "1 while it is ready, and its database is ok.")
        self.broker_away = gauge("ashiato_web_broker_away", "1 while it cannot reach the broker.")
        self.newer_results = gauge("ashiato_newer_results", "Results that wait for an upgrade.")


@dataclass(frozen=True)
class State:
    """The parts of a running web service. Routes get it as `TheState`."""

    settings: Settings
    path: Path
    access: Access
    writer: Writer
    connection: Connection
    jobs: OnDemand
    scans: Scans
    ranker: Ranker
    outcomes: OutcomeKeeper
    memory: Memory = field(default_factory=Memory)
    segment_sizes: SegmentSizes = field(default_factory=SegmentSizes)
    metrics: WebMetrics = field(default_factory=WebMetrics)
    withdrawals: asyncio.Queue[tuple[float, str]] = field(default_factory=asyncio.Queue)
    """The users whose withdrawal from ads was left to the workers, each after its time to check."""

    @property
    def shared(self) -> Settings:
        """The settings, with the installation's values in place of the given ones."""
        return self.connection.settings

    @property
    def is_ready(self) -> bool:
        """Whether a load balancer may send requests here."""
        writer = self.writer
        if self.settings.web.ranking == "always" and not self.ranker.has_index:
            return False
        return writer.has_caught_up and writer.may_answer and writer.status != "damaged"

    def library_path(self) -> Path | None:
        """Return the file of `--db` if it has a library, or else the one under data_dir, if any."""
        paths = self.path, self.settings.data_dir / "library.db"
        return next(filter(LibraryStore.is_in, paths), None)

    async def stored_member(self, user_id: str) -> Member:
        """Return a user's record as the file has it, without first reading on in its topic."""
        return await self.writer.write(lambda database: database.members.of(user_id))

    def role_of_session(self, cookie: str) -> TokenRole | None:
        """Return a session's role, unless it is invalid or any service has ended it."""
        has_ended = digest(cookie) in (self.connection.logouts or ())
        return None if has_ended else self.access.role_of_session(cookie)

    def require_fresh(self) -> None:
        """Refuse a request for results while the file may lack some, or hold erased ones."""
        if self.writer.may_answer:
            return
        if self.connection.broker is None:
            detail = "the service cannot reach the broker, so it would not hear of an erasure"
            raise Refusal(503, detail, "cut_off", RETRY_SOON)
        if self.writer.is_stale:
            detail = "the service is too far behind the topics: see /healthz"
            raise Refusal(503, detail, "stale", RETRY_SOON)
        detail = "the service has not yet read the topics"
        raise Refusal(503, detail, "no_results_reading", RETRY_SOON)

    def panel(self, database: ResultsDatabase, asked: Asked) -> Panel:
        return Panel(database, self.memory, self.connection.pipeline().reader, asked)


async def _state(request: Request) -> State:
    state: State = request.app.state.ashiato
    return state


TheState = Annotated[State, Depends(_state)]


def _database(state: TheState) -> Iterator[ResultsDatabase]:
    state.require_fresh()
    with state.writer.reading() as database:
        yield database


TheDatabase = Annotated[ResultsDatabase, Depends(_database)]
# This serves only the API's description. `admit` reads the header itself.
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def allow(*roles: TokenRole) -> Any:
    """Return a dependency that lets in these roles and the admin."""

    async def check(request: Request, bearer: _Bearer) -> None:
        admit(request, roles)

    return Depends(check)


def admit(request: Request, roles: Collection[TokenRole]) -> None:
    """Refuse the request unless its token or session has one of these roles, or is the admin's."""
    state: State = request.app.state.ashiato
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    is_bearer = scheme.lower() == "bearer" and token
    role = state.access.role_of_token(token) if is_bearer else _session(request, state)
    if role is None:
        detail = "send a token as `Authorization: Bearer …`; `ashiato token` prints them"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    request.state.role = role
    if role != "admin" and role not in roles:
        raise Refusal(403, f"the {role} token does not allow this", "not_allowed")


def _session(request: Request, state: State) -> TokenRole | None:
    """Return the role of the request's cookie, if the cookie counts for this request.

    It counts only for this site's own pages and the address bar: SameSite alone would trust other
    ports and subdomains. It allows only reading, but for forms that carry the session's seal in
    their address.
    """
    cookie = request.cookies.get(COOKIE, "")
    if request.method == "POST":
        seal = state.access.seal(cookie, request.url.path).encode()
        is_sealed = compare_digest(seal, request.query_params.get("seal", "").encode())
        return state.role_of_session(cookie) if is_sealed else None
    is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    origin = request.headers.get("origin")
    if origin and origin.partition("://")[2] != request.headers.get("host"):
        is_ours = False
    if request.method != "GET" or not is_ours:
        return None
    return state.role_of_session(cookie)


async def read_body(request: Request, limit: int) -> bytes:
    """Return the request's body. One of over `limit` bytes is refused without reading the rest."""
    detail = f"the body is over {limit:,} bytes"
    too_large = Refusal(413, detail, "too_large", _CLOSE, mib=limit >> 20)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    pieces, size, loop = [], 0, asyncio.get_running_loop()
    try:
        async with asyncio.timeout(_STALLED_SECONDS) as stall:
            async for piece in request.stream():
                pieces.append(piece)
                if (size := size + len(piece)) > limit:
                    raise too_large
                stall.reschedule(loop.time() + _STALLED_SECONDS)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body stopped coming", _CLOSE) from None
    # In a thread, a large join lets others run meanwhile.
    return await asyncio.to_thread(b"".join, pieces) if len(pieces) > 4 else b"".join(pieces)


async def read_uncompressed(request: Request, limit: int) -> bytes:
    """Return the body as `read_body` does, but refuse one that has a Content-Encoding."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    return await read_body(request, limit)


async def read_form(request: Request, limit: int = _MAX_FORM_BYTES) -> dict[str, str]:
    """Return the filled fields of a posted form that has no files."""
    return dict(parse_qsl((await read_body(request, limit)).decode(errors="replace")))


@asynccontextmanager
async def connected(state: State, seconds: float | None, advice: str) -> AsyncIterator[Broker]:
    """Lend the block the broker, and answer 503 if there is none, it fails or `seconds` pass.

    `advice` ends the refusal's sentence, and tells the caller what to do.
    """
    if (broker := state.connection.broker) is not None:
        with suppress(BrokerError, KafkaError, TimeoutError):
            async with asyncio.timeout(seconds):
                yield broker
                return
    cause = f"does not answer, {advice}"
    if not state.settings.kafka.bootstrap:
        cause = "is not set: see kafka.bootstrap"
    raise Refusal(503, f"the broker {cause}", "no_broker", RETRY_SOON)
