"""Lists, adds and undoes rejections, for the API and the dashboard alike."""

import asyncio

from streams.errors import AshiatoError
from streams.records.rejection import (
    MAX_REJECTIONS,
    RejectedInterest,
    Rejection,
    rejections_of,
    with_rejections,
)
from streams.stages.rejecting import items_of
from streams.web.publishing import change_rules
from streams.web.state import Refusal, State


def listed_rejections(state: State, item_id: str | None = None) -> list[Rejection]:
    """Return all rejections, or those that hold for one item."""
    rejections = rejections_of(state.writer.rules_in_use())
    if item_id is None:
        return rejections
    catalog = state.writer.catalog_in_use()
    item = catalog.by_id.get(item_id)
    return [
        each
        for each in rejections
        if each.item == item_id
        or (item and any(item.product == own.product for own in items_of(each, catalog)))
    ]


async def reject(state: State, wanted: RejectedInterest) -> Rejection:
    """Reject an interest for an item of the catalog. Doing so twice changes nothing."""
    catalog = await asyncio.to_thread(state.writer.catalog_in_use)
    if (item := catalog.by_id.get(wanted.item)) is None:
        raise Refusal(404, f"the catalog has no item {wanted.item!r}", "no_item_to_reject")
    rejection = Rejection(**dict(wanted), group=item.group)
    try:
        with_rejections(await asyncio.to_thread(state.writer.rules_in_use), [rejection])
    except AshiatoError as error:
        raise Refusal(409, str(error), "too_many_rejections", n=MAX_REJECTIONS) from None
    await change_rules(state, "rejection", {rejection.id: rejection.as_rule()})
    return rejection


async def undo(state: State, id: str) -> None:
    """Delete a rejection, so that its item is matched as before."""
    if id not in (await asyncio.to_thread(state.writer.rules_in_use)).of_kind("rejection"):
        raise Refusal(404, "there is no such rejection", "no_such_rejection")
    await change_rules(state, "rejection", {id: None})
