"""Answers the calls that find users: those of an audience, and those whom an item would reach."""

import asyncio
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from clustering.interests.interest import Intent
from streams.results.panel.about import match_descriptions
from streams.results.panel.audience import EXCLUSIONS, Audience
from streams.results.panel.matches import MatchedMember, MatchedMembers
from streams.results.panel.members import Member, Members
from streams.results.panel.panel import Panel
from streams.results.panel.trial import DRAFT_FIELDS, Draft, Tried, trial_of
from streams.web.api.results import NEXT, Limit
from streams.web.asking import PERIOD_NAMES, TheWholePanel, members_as_csv
from streams.web.parameters import only_parameters
from streams.web.state import TheState, allow

router = APIRouter(prefix="/v1", dependencies=[allow("analyst")])

Values = Annotated[list[str], Query(default_factory=list)]
_Least = Annotated[int, Query(ge=1, le=10**9)]
Format = Literal["json", "csv"]
_OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}
_SHARED_NAMES = (*PERIOD_NAMES, "limit", "format")
_CONDITIONS = ("category", "keyword", "about", "item", "segment", "intent", *EXCLUSIONS)
_AUDIENCE_PARAMETERS = only_parameters(
    *_CONDITIONS, "min_days", "min_pages", *_SHARED_NAMES, may_be_empty=["after"]
)
_DRAFT_PARAMETERS = only_parameters(*_SHARED_NAMES, may_be_empty=["after", *DRAFT_FIELDS])


class Found(BaseModel):
    users: Sequence[Member] = Field(description="In order of id.")
    count: int = Field(description="Of all pages, and with those who are held out.")
    held_out: int = Field(description="The members in the control group, whom no page lists.")
    next: str | None = NEXT
    first_day: date | None = Field(description="Of the range's days with results.")
    last_day: date | None
    notes: list[str] = Field(description="On what is valid, and surely not meant.")


class Reached(Found):
    users: list[MatchedMember] = Field(description="In order of id.")
    by_min_strength: dict[float, int] = Field(description="The `count` at some other floors.")


@router.get(
    "/audience", dependencies=[_AUDIENCE_PARAMETERS], response_model=Found, responses=_OR_CSV
)
async def get_audience(
    request: Request,
    state: TheState,
    panel: TheWholePanel,
    category: Values,
    keyword: Values,
    about: Values,
    item: Values,
    segment: Values,
    not_category: Values,
    not_keyword: Values,
    not_item: Values,
    intent: Intent | None = None,
    min_days: _Least = 1,
    min_pages: _Least = 1,
    after: str = "",
    limit: Limit = 100,
    format: Format = "json",
) -> Found | Response:
    """List the users who fit. Values of one name are alternatives, and all names must hold.

    CSV is not paged. For `about`, every interest in the range is matched, which takes time.
    """
    given = {name: request.query_params.getlist(name) for name in _CONDITIONS}
    await match_descriptions(state.scans, panel, wanted := Audience.of(given, min_days, min_pages))

    def answer() -> Found | Response:
        members = Members(panel, wanted)
        if format == "csv":
            return members_as_csv(panel, members, f"audience {wanted}")
        return _page(panel, members, after, limit, list(map(str, wanted.cautions(panel))))

    return await asyncio.to_thread(answer)


@router.get(
    "/catalog/try", dependencies=[_DRAFT_PARAMETERS], response_model=Reached, responses=_OR_CSV
)
async def try_item(
    request: Request,
    state: TheState,
    panel: TheWholePanel,
    title: str,
    description: str = "",
    keywords: str = "",
    negative_keywords: str = "",
    categories: str = "",
    negative_categories: str = "",
    match: str = "",
    min_strength: str = "",
    replaces: Annotated[str, Query(description="An item that it does not compete with.")] = "",
    after: str = "",
    limit: Limit = 100,
    format: Format = "json",
) -> Reached | Response:
    """List the users to whom an item with these cells would have been recommended.

    Every interest in the range is matched, which takes time.
    """
    draft = Draft.of(request.query_params, state.shared, panel.catalog)
    await (trial := await trial_of(state.scans, draft, panel)).whole()

    def answer() -> Reached | Response:
        everyone, floor, tried = Audience({}), draft.floor, Tried(panel, trial)
        members = MatchedMembers(panel, everyone, tried.matches(floor, is_placed=True))
        if format == "csv":
            return members_as_csv(panel, members, f"reach of draft {title}")
        found = _page(panel, members, after, limit, list(map(str, panel.advice_on(draft.item))))
        by_floor = tried.reach_by_floor(everyone, floor, is_placed=True)
        return Reached(**vars(found), by_min_strength=by_floor)

    return await asyncio.to_thread(answer)


def _page(panel: Panel, members: Members, after: str, limit: int, notes: list[str]) -> Found:
    """Return the members whose ids come after `after`, up to `limit` of them."""
    rest, days = members.by_id(after), list(map(date.fromisoformat, panel.period.days))
    users = list(members.described(rest[:limit]))
    return Found(
        users=users,
        count=members.count,
        held_out=members.held_out,
        next=users[-1].user_id if len(rest) > limit else None,
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        notes=notes,
    )
