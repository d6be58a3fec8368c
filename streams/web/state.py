"""What every request can reach."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from streams.results.connection import Connection
from streams.results.counts import Counts
from streams.results.database import ResultsDatabase
from streams.results.writer import Writer
from streams.settings import Settings
from streams.web.access import Access, TokenRole

COOKIE = "ashiato"


class WebMetrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.events = Counter(
            "ashiato_posted_events", "Posted events, by outcome.", ["outcome"], registry=registry
        )
        self.responses = Counter(
            "ashiato_responses", "Responses, by status.", ["status"], registry=registry
        )
        self.newer_results = Gauge(
            "ashiato_newer_results", "Results that wait for an upgrade.", registry=registry
        )


@dataclass(frozen=True)
class State:
    settings: Settings
    path: Path
    access: Access
    writer: Writer
    connection: Connection
    counts: Counts = field(default_factory=Counts)
    metrics: WebMetrics = field(default_factory=WebMetrics)

    @property
    def shared(self) -> Settings:
        """With the installation's values in place of the given ones."""
        return self.connection.settings


async def _state(request: Request) -> State:
    state: State = request.app.state.ashiato
    return state


TheState = Annotated[State, Depends(_state)]


def _database(state: TheState) -> Iterator[ResultsDatabase]:
    with state.writer.reading() as database:
        yield database


TheDatabase = Annotated[ResultsDatabase, Depends(_database)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def allow(*roles: TokenRole) -> Any:
    """A dependency that lets in these roles and the admin."""

    async def check(request: Request, state: TheState, bearer: _Bearer) -> None:
        role = (
            state.access.role_of_token(bearer.credentials) if bearer else _session(request, state)
        )
        if role is None:
            detail = "send a token as `Authorization: Bearer …`; `ashiato token` prints them"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if role not in ("admin", *roles):
            raise HTTPException(403, f"the {role} token does not allow this")

    return Depends(check)


def _session(request: Request, state: State) -> TokenRole | None:
    """A cookie only ever reads, and only for this site's own pages and the address bar.

    SameSite alone would trust other ports and subdomains.
    """
    is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    origin = request.headers.get("origin")
    if origin and origin.partition("://")[2] != request.headers.get("host"):
        is_ours = False
    if request.method != "GET" or not is_ours:
        return None
    return state.access.role_of_session(request.cookies.get(COOKIE, ""))


async def read_body(request: Request, limit: int) -> bytes:
    """Refuses a larger body without reading it."""
    too_large = HTTPException(413, f"the body is over {limit:,} bytes", {"Connection": "close"})
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limit:
            raise too_large
    return bytes(body)
