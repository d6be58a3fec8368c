"""Draws the pages on the catalog's items: whom each has reached, how strongly, and why."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from streams.results.panel.audience import Audience
from streams.results.panel.items import item_row, reach, reasons
from streams.results.panel.matches import FLOORS, MatchedMembers, offered, reaching, users_by_floor
from streams.web.api.key_values import item_value
from streams.web.asking import ThePanel, csv_name
from streams.web.dashboard.members import csv_of_members, members_values, narrowing, shown_members
from streams.web.dashboard.rendering import PageNumber, TheView, paged
from streams.web.rejections import listed_rejections
from streams.web.spreadsheet import csv_response
from streams.web.state import TheState, allow

_Floor = Annotated[float | None, Query(ge=0, le=1)]

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/items")
def items(view: TheView, panel: ThePanel, q: str = "", page: PageNumber = 1) -> Response:
    """List the catalog's products by the number of users to whom they were recommended."""
    products = reach(panel, q)
    if view.wants_csv:
        rows = (item_row(panel, each) for each in products)
        cells = ((r.ids[0], r.title, r.users, r.standing, len(r.ids), r.strength) for r in rows)
        columns = ["id", "title", "users", "status", "variants", "strength"]
        return csv_response(csv_name(panel, f"reach of items {q}"), columns, cells)
    shown = paged(products, page)
    page_rows = [item_row(panel, each) for each in shown.rows]
    return view.render("items", panel=panel, query=q, paging=shown, rows=page_rows)


@router.get("/item")
def item(
    view: TheView,
    state: TheState,
    panel: ThePanel,
    id: str,
    min_strength: _Floor = None,
    page: PageNumber = 1,
) -> Response:
    """Show whom an item has reached, or would have at a higher floor.

    A variant's page is that of its product.
    """
    listed = panel.catalog.by_id.get(panel.item_ids(id)[0])
    variants = panel.catalog.variants[listed.product] if listed else []
    title = listed.title if listed else panel.database.panel.item_titles([id]).get(id)
    if title is None:
        raise view.refusal(404, "no_such_item")
    ids, narrowed = [each.id for each in variants] or [id], narrowing(view)
    # The condition on the item holds for weaker matches too, so a floor takes its place.
    wanted = Audience(narrowed.values | {"item": ids}) if min_strength is None else narrowed
    offers = offered(panel, ids)
    matched = MatchedMembers(panel, wanted, reaching(offers, min_strength))
    members = shown_members(panel, wanted, matched)
    if view.wants_csv:
        return csv_of_members(panel, members, f"reach of {id}", matched.columns)

    default_floor = state.shared.matching.min_strength
    own_floor = listed.floor(default_floor) if listed else default_floor
    floor = own_floor if min_strength is None else min_strength
    floors = sorted({*FLOORS, own_floor, floor})
    asked = [None if each == own_floor else each for each in floors]
    reached = users_by_floor(panel, narrowed, offers, asked)
    values = members_values(view, panel, wanted, members, page)
    return view.render(
        "item",
        id=id,
        title=title,
        item=listed,
        variants=variants,
        ad_manager_values=[item_value(each.id) for each in variants],
        rejections=listed_rejections(state, listed.id if listed else id),
        notes=panel.advice_on(listed) if listed else [],
        why=reasons(panel, ids, [row.theme.id for row in values["fitting"]]),
        own_floor=own_floor,
        floor=floor,
        by_floor=dict(zip(floors, reached, strict=True)),
        **values,
    )
