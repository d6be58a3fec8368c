"""Draws the page that shows whom a rejection would cost an item, and takes the forms for one."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from streams.catalog.items import Item
from streams.pool.rejection_jobs import losing_users
from streams.records.rejection import MAX_KEYWORDS, MAX_TERM_CHARS, RejectedInterest, Rejection
from streams.records.results import DayInterests
from streams.results.panel.audience import Audience
from streams.results.panel.matches import MatchedMember, MatchedMembers, offered
from streams.results.panel.panel import Panel
from streams.web.asking import ThePanel
from streams.web.dashboard.rendering import TheView, link
from streams.web.rejections import reject, undo
from streams.web.state import Refusal, TheState, allow, read_form

# A preview tries only this many of an item's users, since an analyst waits for it.
_TRIED_USERS = 300
_LIMITS = {"keywords": MAX_KEYWORDS, "chars": MAX_TERM_CHARS}

router = APIRouter(prefix="/item", dependencies=[allow("analyst")])


class _Sample(NamedTuple):
    """Some of the users who got an item, evenly chosen."""

    reached: int
    """The number of all who got it."""
    users: list[MatchedMember]
    days: list[DayInterests]
    """The last day on which each of the users got it."""


class Effect(NamedTuple):
    """What a rejection would do to some of the users who got an item."""

    label: str
    """The interest by which they got it. It is empty for all whose label too few users have."""
    users: int
    losing: int


@router.get("/reject")
async def preview(view: TheView, state: TheState, panel: ThePanel, item: str) -> Response:
    """Show the words of a rejection for the analyst to edit, and whom they would cost the item."""
    if (listed := panel.catalog.by_id.get(item)) is None:
        raise view.refusal(404, "no_item_to_reject")
    fields = {name: " ".join(view.given().get(name, [])) for name in ("interest", "keywords")}
    values = {"item": listed, "fields": fields, "limits": _LIMITS, "panel": panel}
    try:
        rejection = Rejection(**dict(_wanted(fields | {"item": item})), group=listed.group)
    except Refusal:
        return view.render("reject", 400, effects=None, **values)
    variants = panel.catalog.variants[listed.product]
    sample = await asyncio.to_thread(_sample, panel, variants)
    losing = await state.jobs.run(losing_users, rejection, variants[0], sample.days)
    effects = _effects(sample.users, losing, panel.min_users)
    return view.render("reject", effects=effects, reached=sample.reached, **values)


@router.post("/reject")
async def add(request: Request, state: TheState) -> Response:
    rejection = await reject(state, _wanted(await read_form(request)))
    return _back_to(rejection.item)


@router.post("/undo")
async def remove(request: Request, state: TheState) -> Response:
    form = await read_form(request)
    await undo(state, form.get("id", ""))
    return _back_to(form.get("item", ""))


def _sample(panel: Panel, variants: list[Item]) -> _Sample:
    members = MatchedMembers(panel, Audience({}), offered(panel, [each.id for each in variants]))
    step = ceil(members.count / _TRIED_USERS) or 1
    tried = list(members.described(members.keenest_first()[::step]))
    keys = ((each.user_id, str(each.last_day)) for each in tried)
    days = [each for id, day in keys for each in panel.database.day_interests(id, day, day)]
    return _Sample(members.count, tried, days)


def _effects(tried: list[MatchedMember], losing: set[str], min_users: int) -> list[Effect]:
    """Count the users and the losers by the interest that was matched, the largest first."""
    sizes = Counter(each.interest for each in tried)
    users, losers = Counter[str](), Counter[str]()
    for each in tried:
        label = each.interest if sizes[each.interest] >= min_users else ""
        users[label] += 1
        losers[label] += each.user_id in losing
    effects = (Effect(label, count, losers[label]) for label, count in users.most_common())
    return sorted(effects, key=lambda effect: not effect.label)


def _wanted(form: Mapping[str, str]) -> RejectedInterest:
    """Return the rejection in a form, whose keywords are parted by commas."""
    keywords = filter(str.strip, re.split("[,、，;]", form.get("keywords", "")))
    try:
        return RejectedInterest(
            item=form.get("item", ""), interest=form.get("interest", ""), keywords=tuple(keywords)
        )
    except ValidationError:
        raise Refusal(400, "it is no rejection", "bad_rejection", **_LIMITS) from None


def _back_to(item_id: str) -> Response:
    return RedirectResponse(f"{link('/item', id=item_id)}#rejections", 303)
