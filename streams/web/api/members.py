"""Answers the calls that read and change a member's consent and preferences."""

import time
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from streams.records.event import Id
from streams.records.member import Member
from streams.records.member_changes import FOREVER, Purpose, Source
from streams.records.member_edit import BadEditError, Edit
from streams.records.times import parse_timestamp
from streams.web.api.bodies import takes
from streams.web.members import change_member, member_of
from streams.web.state import State, TheState, allow, read_body

# There is room for every category and the most labels, even if each character is escaped.
_MAX_BODY_BYTES = 2**20
_UNTIL_RESUMED = "resumed"

router = APIRouter(prefix="/v1", dependencies=[allow()])

Body = TypeVar("Body", bound=BaseModel)


class GivenConsent(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    version: str = Field(description="Your name for the terms that the member was shown.")
    purposes: list[Purpose] = Field(description="Those that are left out are withdrawn.")


class ConsentChange(BaseModel):
    at: datetime
    version: str | None
    purposes: list[Purpose] = Field(description="Those that held from then on.")
    source: Source | None


class Consent(BaseModel):
    user_id: str
    version: str | None = Field(description="Null if none is on record.")
    purposes: list[Purpose] = Field(description="Those for which the user's data is used now.")
    history: list[ConsentChange] = Field(description="Earliest first. Empty without a record.")


class GivenPreferences(BaseModel):
    """Each field replaces its part of the preferences. One that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    blocked_categories: list[Id] = Field(default=[], description="Ids or names.")
    blocked_interests: list[Id] = Field(default=[], description="Labels.")
    paused_until: Annotated[object, WithJsonSchema({"type": ["string", "number", "null"]})] = Field(
        default=None, description=f"A time, as an event's; `{_UNTIL_RESUMED}`; or null to resume."
    )


class Preferences(BaseModel):
    blocked_categories: list[str] = Field(description="Ids. Each blocks all below it too.")
    blocked_interests: list[str]
    paused_until: datetime | None = Field(description="9999-12-31 stands for until resumed.")


@router.get("/users/{user_id:path}/consent")
async def get_consent(user_id: Id, state: TheState) -> Consent:
    """Give a member's consent, with each of its changes."""
    return _consent(state, user_id, await member_of(state, user_id))


@router.put("/users/{user_id:path}/consent", openapi_extra=takes(GivenConsent))
async def put_consent(user_id: Id, request: Request, state: TheState) -> Consent:
    """Record the purposes to which a member consents from now on."""
    given = await _read(request, GivenConsent)
    set_consent = partial(Edit.set_consent, version=given.version, purposes=given.purposes)
    return _consent(state, user_id, await change_member(state, user_id, "api", set_consent))


@router.get("/users/{user_id:path}/preferences")
async def get_preferences(user_id: Id, state: TheState) -> Preferences:
    """Give what a member has removed, and the end of their pause."""
    return _preferences(await member_of(state, user_id))


@router.put("/users/{user_id:path}/preferences", openapi_extra=takes(GivenPreferences))
async def put_preferences(user_id: Id, request: Request, state: TheState) -> Preferences:
    """Replace the given parts of a member's preferences."""
    given = await _read(request, GivenPreferences)

    def make_changes(edit: Edit) -> None:
        if "blocked_categories" in given.model_fields_set:
            edit.set_blocked_categories(given.blocked_categories)
        if "blocked_interests" in given.model_fields_set:
            edit.set_blocked_interests(given.blocked_interests)
        if "paused_until" in given.model_fields_set:
            edit.pause(_end_of_pause(state, given.paused_until))

    return _preferences(await change_member(state, user_id, "api", make_changes))


async def _read(request: Request, model: type[Body]) -> Body:
    try:
        return model.model_validate_json(await read_body(request, _MAX_BODY_BYTES))
    except ValidationError as error:
        first = error.errors()[0]
        raise HTTPException(400, f"{(*first['loc'], 'the body')[0]}: {first['msg']}") from None


def _end_of_pause(state: State, given: object) -> float:
    if given is None:
        return 0
    if given == _UNTIL_RESUMED or str(given).startswith("9999-"):
        return FOREVER
    try:
        return parse_timestamp(given, state.shared.day.timezone).timestamp()
    except ValueError:
        wanted = f"a time such as 2026-04-01T21:00:00+09:00, `{_UNTIL_RESUMED}` or null"
        raise BadEditError(f"paused_until: it should be {wanted}") from None


def _consent(state: State, user_id: str, member: Member) -> Consent:
    is_required = state.shared.privacy.require_consent
    history = [
        ConsentChange(
            at=datetime.fromtimestamp(each.at, UTC),
            version=each.version,
            purposes=each.purposes(is_required),
            source=each.source,
        )
        for each in member.history
    ]
    purposes = member.purposes(is_required)
    return Consent(user_id=user_id, version=member.version, purposes=purposes, history=history)


def _preferences(member: Member) -> Preferences:
    until = member.paused_until(time.time())
    return Preferences(
        blocked_categories=member.blocked_categories,
        blocked_interests=member.blocked_interests,
        paused_until=None if until is None else datetime.fromtimestamp(until, UTC),
    )
