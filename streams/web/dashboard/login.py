"""Logs a browser in and out of the dashboard."""

import asyncio
import re
from contextlib import suppress

from aiokafka.errors import KafkaError
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from streams.errors import BrokerError
from streams.records.digest import digest
from streams.web.access import SESSION_SECONDS
from streams.web.dashboard.rendering import TheView
from streams.web.state import COOKIE, TheState, read_form

_MAX_FORM_BYTES = 16_384
_BROKER_SECONDS = 5
# A login leads on only to a path of this site. Browsers take `//` and `/\` for another host.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter()


@router.get("/login")
async def login_page(view: TheView, next: str = "/") -> Response:
    return view.render("login", next=next, is_refused=False)


@router.post("/login")
async def log_in(request: Request, view: TheView, state: TheState) -> Response:
    """Trade a token for a session's cookie, and lead on to the page that was asked for."""
    form = await read_form(request, _MAX_FORM_BYTES)
    next_path = form["next"] if _OWN_PATH.fullmatch(form.get("next", "")) else "/"
    role = state.access.role_of_token(form.get("token", ""))
    if role not in ("admin", "analyst", "catalog"):
        return view.render("login", 401, next=next_path, is_refused=True)
    response = RedirectResponse("/catalog" if role == "catalog" else next_path, 303)
    response.set_cookie(
        COOKIE,
        state.access.session(role),
        SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.post("/logout")
async def log_out(request: Request, state: TheState) -> Response:
    """End the session here, and tell the other web services through the broker."""
    response = RedirectResponse("/login", 303)
    if COOKIE in request.cookies:  # A form on another site does not send it.
        is_valid = state.role_of_session(cookie := request.cookies[COOKIE])
        state.access.end_session(cookie)
        if is_valid and (logouts := state.connection.logouts):  # For the other web services
            with suppress(BrokerError, KafkaError, TimeoutError):
                async with asyncio.timeout(_BROKER_SECONDS):
                    await logouts.add(digest(cookie), SESSION_SECONDS)
        response.delete_cookie(COOKIE)
    return response
