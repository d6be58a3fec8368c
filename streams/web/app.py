"""Puts the routes together, with the headers and error pages that all of them share."""

import logging
import sqlite3
from importlib.metadata import version
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storage.errors import StorageError, UnfinishedErasureError, cause_of, is_damage, is_full
from streams.catalog.remarks import CatalogError
from streams.records.member_edit import BadEditError
from streams.records.segment import SegmentError
from streams.results.panel.audience import AudienceError
from streams.results.panel.panel import RebuildingError
from streams.web.api import (
    audience,
    catalog,
    events,
    lookup,
    member_links,
    members,
    outcomes,
    ranking,
    rejections,
    results,
    segments,
)
from streams.web.dashboard import (
    audience_pages,
    catalog_pages,
    consent_pages,
    item_pages,
    library_pages,
    login,
    panel_pages,
    rejection_pages,
    report_pages,
    segment_pages,
    trial_pages,
    user_pages,
)
from streams.web.dashboard.rendering import CONTENT_SECURITY_POLICY, View
from streams.web.member_page import actions, entrance, pages
from streams.web.member_page.visit import is_for_member, refusal_page
from streams.web.posted import TooManyEntriesError
from streams.web.state import Refusal, State, TheState, allow

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_RAW_HEADERS = [(name.lower().encode(), value.encode()) for name, value in _HEADERS.items()]
_PATHS_FOR_PROGRAMS = ("/v1/", "/metrics", "/openapi.json")
_CALLS = (events, outcomes, members, member_links, audience, catalog, segments, rejections, results)
_PAGES = (
    audience_pages,
    catalog_pages,
    consent_pages,
    item_pages,
    library_pages,
    login,
    panel_pages,
    rejection_pages,
    report_pages,
    segment_pages,
    trial_pages,
    user_pages,
)
_MEMBER_PAGES = (entrance, pages, actions)
_MONITORING = [allow("metrics", "analyst")]
_ANY_TOKEN = [allow("analyst", "ads", "ingest", "catalog", "metrics", "portal")]


def build_app(state: State | None) -> FastAPI:
    """Return the web application. Without a state, it is good only for its OpenAPI description."""
    app = FastAPI(title="Ashiato", version=version("ashiato"), openapi_url=None)
    app.state.ashiato = state
    app.get("/healthz")(_health)
    app.get("/readyz")(_readiness)
    app.include_router(lookup.router)
    app.include_router(ranking.router)
    if state is None or not state.settings.web.only_current:
        for calls in _CALLS:
            app.include_router(calls.router)
        for part in (*_PAGES, *_MEMBER_PAGES):
            app.include_router(part.router, include_in_schema=False)
    app.get("/metrics", dependencies=_MONITORING, response_class=Response)(_metrics)
    app.get("/openapi.json", dependencies=_ANY_TOKEN, include_in_schema=False)(_openapi)
    app.add_middleware(_HeadersAndFailures)
    app.exception_handler(HTTPException)(_refusal)
    app.exception_handler(RequestValidationError)(_bad_request)
    return app


async def _health(state: TheState, response: Response) -> dict[str, str]:
    """Tell the state of the database and the broker, with 503 while the database is damaged.

    `status` is ok, damaged, full, stalled, rebuilding, stale or outdated. `broker` is connected,
    away or none.
    """
    if (status := state.writer.status) == "damaged":
        response.status_code = 503
    without_broker = "away" if state.settings.kafka.bootstrap else "none"
    return {"status": status, "broker": "connected" if state.connection.broker else without_broker}


async def _readiness(state: TheState, response: Response) -> dict[str, bool]:
    """Answer 200 while the service has its broker, has caught up, and has a sound database."""
    if not (is_ready := state.is_ready):
        response.status_code = 503
    return {"ready": is_ready}


async def _metrics(state: TheState) -> Response:
    """Give the service's figures to Prometheus."""
    state.metrics.ready.set(state.is_ready and state.writer.status == "ok")
    is_away = state.settings.kafka.bootstrap and not state.connection.broker
    state.metrics.broker_away.set(bool(is_away))
    state.metrics.newer_results.set(state.writer.newer_results)
    return Response(generate_latest(state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())


class _HeadersAndFailures:
    """The middleware that gives every answer its headers, and every failure an answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun, message["headers"] = True, [*message["headers"], *_RAW_HEADERS]
                scope["app"].state.ashiato.metrics.responses.labels(message["status"]).inc()
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            if has_begun:
                raise
            response = await _refusal(Request(scope), _failure(error))
            await response(scope, receive, send_with_headers)


def _failure(error: Exception) -> HTTPException:
    """Return the refusal for an error that no route has handled."""
    if isinstance(error, UnfinishedErasureError):
        return HTTPException(503, str(error))
    if isinstance(error, TooManyEntriesError):
        return HTTPException(413, str(error))
    if isinstance(error, AudienceError):
        return Refusal(400, str(error), error.caution.kind, value=error.caution.value)
    if isinstance(error, RebuildingError):
        return Refusal(503, str(error), "no_results_reading")
    if isinstance(error, CatalogError | SegmentError | BadEditError):
        return HTTPException(400, str(error))
    if is_damage(error):
        return Refusal(503, "the database is damaged: see /healthz and the log", "damaged")
    if is_full(error):
        return Refusal(503, cause_of(error), "full")
    if isinstance(error, sqlite3.OperationalError | StorageError):
        return Refusal(503, "the database is busy: try again", "busy")
    log.error("A request failed", exc_info=error)
    return HTTPException(500, "see the service's log")


async def _bad_request(request: Request, errors: RequestValidationError) -> Response:
    causes = (f"{error['loc'][-1]}: {error['msg']}" for error in errors.errors())
    names = ", ".join(str(error["loc"][1]) for error in errors.errors())
    return await _refusal(request, Refusal(400, "; ".join(causes), "bad_address", names=names))


async def _refusal(request: Request, error: HTTPException) -> Response:
    """Answer a refused request: with JSON for a program, and with a page for a browser."""
    has_pages = not request.app.state.ashiato.settings.web.only_current
    if request.url.path.startswith(_PATHS_FOR_PROGRAMS) or not has_pages:
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if is_for_member(request):
        return refusal_page(request, error)
    if error.status_code == 401:
        wanted = request.url.path + "?" * bool(request.url.query) + request.url.query
        return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
    view = View(request)
    if isinstance(error, Refusal):
        detail = view.text(error.text, **error.values)
    else:
        detail = view.text("failed" if error.status_code >= 500 else "no_such_page")
    response = view.render("error", error.status_code, detail=detail)
    response.headers.update(error.headers or {})
    return response
