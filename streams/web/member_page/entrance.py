"""Trades a member's link for a visit, at the press of a button, and ends that visit.

Chat apps and mail scanners fetch a link before its owner does. So fetching it only gives the
button, on a page that is the same for all members.
"""

import secrets

from fastapi import APIRouter, Response

from streams.records.member_edit import Edit
from streams.web.member_page.tickets import ENTRANCE, HOME, TICKET_PARAMETER, Ticket
from streams.web.member_page.visit import VISIT_COOKIE, Screen, TheScreen, TheVisit
from streams.web.members import change_member, member_of

# The entrance's text and docs/member-page.md say "an hour".
_VISIT_SECONDS = 3600
# Its random value ties the button to one browser. Without it, another site could press the button
# of its own link there, and the member would then change a stranger's settings as theirs.
_BROWSER_COOKIE = "ashiato_entrance"

router = APIRouter()


@router.api_route(ENTRANCE, methods=["GET", "HEAD"])
async def entrance(screen: TheScreen) -> Response:
    _ticket_of_link(screen)
    return _entrance(screen, was_refused=False)


@router.post(ENTRANCE)
async def enter(screen: TheScreen) -> Response:
    """Begin a visit, and lead on to an address that has no ticket in it."""
    state, ticket = screen.state, _ticket_of_link(screen)
    if await screen.sealed_form(screen.request.cookies.get(_BROWSER_COOKIE, "")) is None:
        return _entrance(screen, was_refused=True)
    if ticket.is_revoked(member := await member_of(state, ticket.user_id)):
        raise screen.view.refusal(403, "my_bad_link")
    for_visit = Ticket.issue(ticket.user_id, member, _VISIT_SECONDS, ticket.version)
    response = screen.redirect()
    screen.set_cookie(response, VISIT_COOKIE, for_visit.written(state.access, "cookie"), None)
    return response


@router.post(f"{HOME}/close")
async def close(visit: TheVisit) -> Response:
    """End the visit, and the link too, which the browser's history has."""
    await change_member(visit.state, visit.user_id, "page", Edit.revoke_links)
    response = visit.screen.render("message", text="my_closed")
    visit.screen.set_cookie(response, VISIT_COOKIE, "", 0)
    return response


def _ticket_of_link(screen: Screen) -> Ticket:
    written = screen.request.query_params.get(TICKET_PARAMETER, "")
    if (ticket := Ticket.read(screen.state.access, "link", written)) is None:
        raise screen.view.refusal(403, "my_bad_link")
    return ticket


def _entrance(screen: Screen, *, was_refused: bool) -> Response:
    """Draw the button. Its cookie is lax, so that a second tab does not replace the first's."""
    known = screen.request.cookies.get(_BROWSER_COOKIE)
    seal = screen.seal(browser := known or secrets.token_hex(16))
    response = screen.render("entrance", 403 if was_refused else 200, seal=seal, again=was_refused)
    if not known:
        screen.set_cookie(response, _BROWSER_COOKIE, browser, None, "lax")
    return response
