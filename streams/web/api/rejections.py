"""Answers the calls that list, add and undo analysts' rejections."""

from typing import Self

from fastapi import APIRouter, HTTPException, Request
from pydantic import Field, ValidationError

from streams.records.rejection import RejectedInterest, Rejection, problem_of
from streams.web.api.bodies import takes
from streams.web.parameters import only_parameters
from streams.web.rejections import listed_rejections, reject, undo
from streams.web.state import TheState, allow, read_body

_MAX_BODY_BYTES = 2**20

router = APIRouter(prefix="/v1/rejections", dependencies=[allow("analyst", "catalog")])


class ListedRejection(RejectedInterest):
    id: str = Field(description="The same rejection always gets the same id.")
    group: str = Field(description="The item's group then. It holds for all variants.")

    @classmethod
    def of(cls, rejection: Rejection) -> Self:
        return cls(id=rejection.id, **dict(rejection))


@router.get("", dependencies=[only_parameters("item")])
def list_rejections(state: TheState, item: str | None = None) -> list[ListedRejection]:
    """List all rejections, or those of one item, as a file that `run --rejections` reads."""
    state.require_fresh()
    return list(map(ListedRejection.of, listed_rejections(state, item)))


@router.post(
    "",
    status_code=201,
    openapi_extra=takes(RejectedInterest),
    responses={
        404: {"description": "The catalog has no such item."},
        409: {"description": "There are too many rejections."},
    },
)
async def add_rejection(request: Request, state: TheState) -> ListedRejection:
    """Take an item from all users who have an interest like this one."""
    try:
        wanted = RejectedInterest.model_validate_json(await read_body(request, _MAX_BODY_BYTES))
    except ValidationError as errors:
        raise HTTPException(400, problem_of(errors)) from None
    state.require_fresh()
    return ListedRejection.of(await reject(state, wanted))


@router.delete("/{id}", status_code=204, responses={404: {"description": "There is none."}})
async def undo_rejection(state: TheState, id: str) -> None:
    """Undo a rejection."""
    state.require_fresh()
    await undo(state, id)
