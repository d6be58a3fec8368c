"""Answers the calls that make and revoke links to a member's own page."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from streams.records.event import Id
from streams.records.member_edit import Edit
from streams.web.member_page.tickets import ENTRANCE, TICKET_PARAMETER, Ticket, public_url
from streams.web.members import change_member, member_of
from streams.web.parameters import only_parameters
from streams.web.state import TheState, allow, read_body

# This is ample for a portal that sends the member on at once.
_DEFAULT_MINUTES = 15
# A link in a mail may wait for a day.
_MAX_MINUTES = 24 * 60
# So much of a body is read, to tell whether it holds anything.
_MAX_BODY_BYTES = 4096

router = APIRouter(prefix="/v1", dependencies=[allow("portal")])


class MemberLink(BaseModel):
    url: str = Field(description="Whoever has it can act as the member. Give it to them alone.")
    expires_at: datetime = Field(description="Until then it can be opened, also more than once.")


@router.post("/users/{user_id:path}/link", dependencies=[only_parameters("minutes", "version")])
async def make_link(
    user_id: Id,
    request: Request,
    state: TheState,
    minutes: Annotated[int, Query(ge=1, le=_MAX_MINUTES)] = _DEFAULT_MINUTES,
    version: Id | None = None,
) -> MemberLink:
    """Give a short-lived link to the page on which a member controls their interests.

    `version` names the terms that you have shown them. A purpose that they turn on there is
    recorded under it.
    """
    if (await read_body(request, _MAX_BODY_BYTES)).strip() not in (b"", b"{}"):
        raise HTTPException(400, "this call takes no body: put minutes and version in the query")
    ticket = Ticket.issue(user_id, await member_of(state, user_id), minutes * 60, version)
    # The ticket is in the query, which the proxy adapters do not record.
    query = f"{TICKET_PARAMETER}={ticket.written(state.access, 'link')}"
    return MemberLink(
        url=f"{public_url(state.settings, request)}{ENTRANCE}?{query}",
        expires_at=datetime.fromtimestamp(ticket.expires_at, UTC),
    )


# This is no DELETE, since that of any path below /users erases the user whom the path names.
@router.post("/users/{user_id:path}/revoke-links", status_code=204)
async def revoke_links(user_id: Id, state: TheState) -> None:
    """End all links to a member's page, and the visits that began with them, on every service."""
    await change_member(state, user_id, "api", Edit.revoke_links)
