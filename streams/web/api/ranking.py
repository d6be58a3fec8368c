"""Answers the call with which an ad server has its own choice of items ranked."""

import asyncio
from functools import partial

import orjson
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from clustering.interests.interest import Ground
from streams.errors import RejectedError
from streams.records.holdout import Group
from streams.records.offers import MAX_OFFERED_ITEMS, Offer, parse_offer
from streams.results.holdout import holdout_in_force
from streams.results.ranker import NoIndexError
from streams.stages.holdout import group_of
from streams.web.api.bodies import takes
from streams.web.state import RETRY_SOON, State, admit, read_body

# There is room for the longest ids, even if each of their characters is escaped.
_MAX_BODY_BYTES = 4 * 2**20
# Ranking more items would hold up look-ups, so a thread does it.
_MANY_ITEMS = 200
# As a look-up does, the call reads its request itself. This describes that in /openapi.json.
_REQUEST = {
    "parameters": [
        {"name": "user_id", "in": "path", "required": True, "schema": {"type": "string"}}
    ],
    **takes(Offer),
    "security": [{"HTTPBearer": []}],
}

router = APIRouter(prefix="/v1")


class RankedItem(BaseModel):
    id: str
    score: float = Field(description="From 0 to 1, by how likely the user is to choose it.")
    strength: float = Field(description="The chance that its advertiser would accept the match.")
    interest: str | None = Field(description="The one that it matches best. Null if there is none.")
    by: list[Ground] = Field(description="What speaks for that match, if anything does.")


class Ranking(BaseModel):
    user_id: str
    group: Group = Field(description="`control` if the user is held out. All scores are then 0.")
    items: list[RankedItem] = Field(description="Those that are live and not vetoed, best first.")
    unknown: list[str] = Field(description="The offered ids that the catalog lacks.")


@router.post(
    "/users/{user_id:path}/rank",
    response_model=Ranking,
    openapi_extra=_REQUEST,
    responses={
        413: {"description": f"Over {MAX_OFFERED_ITEMS:,} items."},
        503: {"description": "The service has not caught up, or has no index of the catalog yet."},
    },
)
async def rank_items(request: Request) -> Response:
    """Order the offered items by how likely the user is to choose each.

    For a held-out user all have the score 0, and for an unknown one too until weights are learned.
    """
    admit(request, ("ads", "analyst"))
    state: State = request.app.state.ashiato
    try:
        ids = parse_offer(Offer, await read_body(request, _MAX_BODY_BYTES)).items
        if len(ids) > MAX_OFFERED_ITEMS:
            raise HTTPException(413, f"items: send at most {MAX_OFFERED_ITEMS:,}, not {len(ids):,}")
        state.require_fresh()
        await state.ranker.until_built()
    except RejectedError as error:
        raise HTTPException(400, error.detail) from None
    except NoIndexError as error:
        raise HTTPException(503, f"there is no ranking: {error}", RETRY_SOON) from None
    state.require_fresh()  # The first index may have taken a while.
    user_id = request.path_params["user_id"]
    holdout = state.writer.look(lambda database: holdout_in_force(database, state.shared))
    group, taste = group_of(user_id, holdout), None
    if group == "treatment":
        by_analyst = request.state.role == "analyst"
        taste = state.writer.look(lambda database: database.taste(user_id), by_analyst=by_analyst)
    rank = partial(state.ranker.rank, taste, ids, is_held_out=group == "control")
    ranking = await asyncio.to_thread(rank) if len(ids) > _MANY_ITEMS else rank()
    answer = {"user_id": user_id, "group": group, **ranking}
    return Response(orjson.dumps(answer), media_type="application/json")
