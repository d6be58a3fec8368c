"""Does what a member asks for on their page, and tells them what has happened."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from math import inf
from typing import Literal
from weakref import WeakValueDictionary

from fastapi import APIRouter, Response

from clustering.meaning.taxonomy import taxonomy
from streams.records.member_changes import Purpose
from streams.records.member_edit import MAX_BLOCKED_INTERESTS, BadEditError, Edit, Subject
from streams.results.database import ResultsDatabase
from streams.waiting import wait_until
from streams.web.member_page.pages import is_blocked
from streams.web.member_page.tickets import HOME
from streams.web.member_page.visit import VISIT_COOKIE, Notice, TheVisit, Visit
from streams.web.members import change_member, export_of, leave, member_of

_PAUSE_SECONDS = {"hour": 3600, "day": 86400, "until-resumed": inf}
# An answer waits this long at most for a worker's new results. The page hides a removal by itself.
_BRIEF_SECONDS = 1.5
# Only a worker can bring an interest back, and by default it publishes a user every 5 seconds.
_PATIENT_SECONDS = 7
_POLL_SECONDS = 0.1
_DOWNLOAD_HEADERS = {"Content-Disposition": 'attachment; filename="ashiato-my-data.jsonl"'}

_downloads: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
"""An export reads whole topics, so each member gets one at a time."""

router = APIRouter(prefix=HOME)


@router.post("/remove/{subject}")
async def remove(visit: TheVisit, subject: Subject) -> Response:
    if subject == "interest" and len(visit.member.blocked_interests) >= MAX_BLOCKED_INTERESTS:
        return visit.lead_to("", Notice("too_many"))
    block = Edit.block_interest if subject == "interest" else Edit.block_category
    name = _name(visit, subject)
    await _change_and_wait(visit, lambda edit: block(edit, name), visit.purposes, _BRIEF_SECONDS)
    return visit.lead_to("", Notice(f"removed_{subject}", name))


@router.post("/allow/{subject}")
async def allow_again(visit: TheVisit, subject: Subject) -> Response:
    allow = Edit.allow_interest if subject == "interest" else Edit.allow_category
    name = _name(visit, subject)
    await _change_and_wait(visit, lambda edit: allow(edit, name), visit.purposes, _PATIENT_SECONDS)
    return visit.lead_to("", Notice(f"allowed_{subject}", name))


@router.post("/pause/{length}")
async def pause(visit: TheVisit, length: Literal["hour", "day", "until-resumed"]) -> Response:
    await _change(visit, lambda edit: edit.pause(time.time() + _PAUSE_SECONDS[length]))
    return visit.lead_to("/settings", Notice("paused"))


@router.post("/resume")
async def resume(visit: TheVisit) -> Response:
    await _change(visit, Edit.resume)
    return visit.lead_to("/settings", Notice("resumed" if visit.purposes else "resumed_unused"))


@router.post("/turn-off/{purpose}")
async def turn_off(visit: TheVisit, purpose: Purpose) -> Response:
    await _change(visit, lambda edit: edit.set_purpose(purpose, allowed=False))
    return visit.lead_to("/settings", Notice(f"{purpose}_off"))


@router.post("/turn-on/{purpose}")
async def turn_on(visit: TheVisit, purpose: Purpose) -> Response:
    """Grant one purpose. Nothing is recorded of the other, to which the member has not answered."""
    if not visit.may_turn_on:
        raise visit.screen.view.refusal(403, "my_bad_form")

    def grant(edit: Edit) -> None:
        edit.set_purpose(purpose, allowed=True, version=visit.version)

    await _change_and_wait(visit, grant, [*visit.purposes, purpose], _BRIEF_SECONDS)
    return visit.lead_to("/settings", Notice(f"{purpose}_on"))


@router.post("/download")
async def download(visit: TheVisit) -> Response:
    async with _downloads.setdefault(visit.user_id, asyncio.Lock()):
        content = await export_of(visit.state, visit.user_id)
    return Response(content, headers=_DOWNLOAD_HEADERS, media_type="application/x-ndjson")


@router.post("/leave")
async def leave_for_good(visit: TheVisit) -> Response:
    """Erase and block a member who has ticked the box, and say when the last copies go."""
    state, user_id = visit.state, visit.user_id
    if visit.form.get("confirmed") != "yes":
        return visit.lead_to("/leave", Notice("unconfirmed"))
    erasure = await leave(state, user_id)
    # Without a broker, an erasure leaves no mark that would end the links.
    if not visit.ticket.is_revoked(await member_of(state, user_id)):
        await change_member(state, user_id, "page", Edit.revoke_links)
    response = visit.screen.render("left", erasure=erasure)
    visit.screen.set_cookie(response, VISIT_COOKIE, "", 0)
    return response


def _name(visit: Visit, subject: Subject) -> str:
    """Return the label of the interest, or the id of the category, that the form is about."""
    name = visit.form.get("name", "")
    if not name or (subject == "category" and name not in taxonomy()):
        raise visit.screen.view.refusal(400, "my_bad_form")
    return name


async def _change(visit: Visit, make_changes: Callable[[Edit], None]) -> None:
    """Record a change. The page offers none to a member who has left, and no bad value."""
    if not await is_blocked(visit):
        with suppress(BadEditError):
            await change_member(visit.state, visit.user_id, "page", make_changes)
            return
    raise visit.screen.view.refusal(400, "my_bad_form")


async def _change_and_wait(
    visit: Visit,
    make_changes: Callable[[Edit], None],
    purposes: Collection[Purpose],
    seconds: float,
) -> None:
    """Record a change, and wait for what the page lists under these purposes to change too."""

    def listed(file: ResultsDatabase) -> object:
        if "ads" in purposes:
            return file.current.get(visit.user_id, time.time())
        return file.results.records("day_interests", visit.user_id)

    before = visit.state.writer.look(listed)
    await _change(visit, make_changes)
    if purposes:
        look = visit.state.writer.look
        await wait_until(lambda: look(listed) not in (before, None), seconds, _POLL_SECONDS)
