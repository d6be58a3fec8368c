"""The pages on some of the panel's users: an audience, an item's, and a draft's."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from clustering.meaning import taxonomy
from streams.catalog.keywords import keywords_in
from streams.catalog.remarks import CatalogError
from streams.results.panel.audience import NARROWINGS, Audience, Members
from streams.results.panel.breakdown import Breakdown
from streams.results.panel.items import item_row, reach, reasons
from streams.results.panel.panel import Panel
from streams.results.panel.trial import DRAFT_FIELDS, Trial, draft_of
from streams.web.asking import Days, ThePanel, csv_name, members_as_csv
from streams.web.dashboard.rendering import PageNumber, TheView, View, paged
from streams.web.spreadsheet import csv_response
from streams.web.state import TheState, allow

_USERS_A_PAGE = 25
_ITEMS_OFFERED = 200
_WAIT_SECONDS = 0.1
_BY_INTEREST = {"category", "keyword", "interest", "unmatched", "via"}
_BY_INTEREST |= {"with_interest", "with_category"}

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/audience")
def audience(
    view: TheView,
    panel: ThePanel,
    min_days: Annotated[Days, Query()] = None,
    page: PageNumber = 1,
) -> Response:
    given = view.given()
    for name in ("keyword", "not_keyword"):  # People type several into one field.
        given[name] = [word for cell in given.get(name, ()) for word in keywords_in(cell)[0]]
    members = _told(panel, wanted := Audience.of(given, min_days or 1))
    if view.wants_csv:
        return _as_csv(panel, members, f"audience {wanted}")
    return view.render(
        "audience",
        cautions=list(wanted.cautions(panel)),
        categories=_choice_of_categories(panel),
        items=[item_row(panel, each) for each in reach(panel)[:_ITEMS_OFFERED] if each.users],
        **_about(view, panel, wanted, members, page),
    )


@router.get("/items")
def items(view: TheView, panel: ThePanel, q: str = "", page: PageNumber = 1) -> Response:
    found = reach(panel, q)
    if view.wants_csv:
        rows = (item_row(panel, each) for each in found)
        cells = ((r.ids[0], r.title, r.users, r.standing, len(r.ids)) for r in rows)
        columns = ["id", "title", "users", "status", "variants"]
        return csv_response(csv_name(panel, f"reach of items {q}"), columns, cells)
    shown = paged(found, page)
    own = [item_row(panel, each) for each in shown.rows]
    return view.render("items", panel=panel, query=q, paging=shown, rows=own)


@router.get("/item")
def item(view: TheView, panel: ThePanel, id: str, page: PageNumber = 1) -> Response:
    """A variant's page is that of its product."""
    found = panel.catalog.by_id.get(panel.item_ids(id)[0])
    variants = panel.catalog.variants[found.product] if found else []
    title = found.title if found else panel.database.panel.item_titles([id]).get(id)
    if title is None:
        raise view.refusal(404, "no_such_item")
    ids = [each.id for each in variants] or [id]
    narrowed = _narrowing(view)
    members = _told(panel, wanted := Audience(narrowed.values | {"item": ids}))
    if view.wants_csv:
        return _as_csv(panel, members, f"reach of {id}")
    values = _about(view, panel, wanted, members, page)
    themes = [row.theme.id for row in values["fitting"]]
    why = reasons(panel, ids, themes)
    return view.render("item", id=id, title=title, item=found, variants=variants, why=why, **values)


@router.get("/try")
async def try_an_ad(
    request: Request,
    view: TheView,
    state: TheState,
    panel: ThePanel,
    suited: bool = False,
    page: PageNumber = 1,
) -> Response:
    cells = {name: request.query_params.get(name, "") for name in DRAFT_FIELDS}
    values: dict[str, Any] = {"panel": panel, "cells": cells, "mistakes": [], "trial": None}
    if not (any(cells.values()) and panel.days):
        return view.render("try", **values)
    try:
        trial = state.trials.of(draft_of(cells, state.shared), panel)
    except CatalogError as error:
        return view.render("try", **values | {"mistakes": error.mistakes})
    await (trial.whole() if view.wants_csv else trial.wait(_WAIT_SECONDS))
    return await asyncio.to_thread(_tried, view, panel, trial, cells, suited, page)


def _tried(
    view: View, panel: Panel, trial: Trial, cells: dict[str, str], suited: bool, page: int
) -> Response:
    done, hits = trial.done, {each: trial.hits(panel, is_placed=not each) for each in (False, True)}
    wanted = _narrowing(view)
    members: Members | None = Members(panel, wanted, hits[suited])
    if members and members.count < panel.min_users:  # A draft can be any keyword.
        members = None
    if view.wants_csv:
        return _as_csv(panel, members, f"reach of draft {cells['title']}")
    suits = Members(panel, wanted, hits[True]).count
    values = {"cells": cells, "mistakes": [], "trial": trial, "done": done, "suited": suited}
    return view.render("try", suits=suits, **values, **_about(view, panel, wanted, members, page))


def _narrowing(view: View) -> Audience:
    return Audience.of({name: own for name, own in view.given().items() if name in NARROWINGS})


def _told(panel: Panel, audience: Audience) -> Members | None:
    """None if they are too few to be shown as the readers of an interest."""
    members = Members(panel, audience)
    is_too_few = members.count < panel.min_users and _BY_INTEREST & audience.values.keys()
    return None if is_too_few else members


def _as_csv(panel: Panel, members: Members | None, what: str) -> Response:
    nobody = Audience({}, min_days=len(panel.days) + 1)
    return members_as_csv(panel, members or Members(panel, nobody), what)


def _about(
    view: View, panel: Panel, audience: Audience, members: Members | None, page: int
) -> dict[str, Any]:
    """What members.html needs."""
    is_enough = members and members.count >= panel.min_users
    breakdown = Breakdown(panel, audience, members) if members and is_enough else None
    shown = paged(members.keenest_first().tolist() if members else [], page, _USERS_A_PAGE)
    return {
        "panel": panel,
        "audience": audience,
        "label": lambda name, value: _label(view, panel, name, value),
        "members": members,
        "breakdown": breakdown,
        "fitting": breakdown.fitting() if breakdown else [],
        "paging": shown,
        "users": list(members.described(shown.rows)) if members else [],
    }


def _label(view: View, panel: Panel, name: str, value: str) -> str:
    if name.endswith("category"):
        return taxonomy.name(value, view.language)
    if name.endswith("item"):
        item = panel.catalog.by_id.get(panel.item_ids(value)[0])
        return item.title if item else panel.database.panel.item_titles([value]).get(value, value)
    if name.endswith(("interest", "unmatched", "via")):
        return panel.terms.describe(int(value)).label or view.text("unnamed")
    return value


def _choice_of_categories(panel: Panel) -> list[tuple[str, int]]:
    """Those with enough users, in the order of the tree, each with its depth."""
    users = zip(taxonomy.taxonomy(), panel.users_by("categories").tolist(), strict=True)
    paths = [taxonomy.lineage(id)[::-1] for id, count in users if count >= panel.min_users]
    ordered = sorted(paths, key=lambda path: list(map(taxonomy.name, path)))
    return [(path[-1], len(path) - 1) for path in ordered]
