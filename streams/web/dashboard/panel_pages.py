"""The pages on the whole panel."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BeforeValidator

from streams.results.panel import Panel
from streams.web.dashboard.rendering import PageNumber, TheView, View, paged
from streams.web.spreadsheet import csv_response
from streams.web.state import TheDatabase, TheState, allow

_OVERVIEW_ROWS = 8

router = APIRouter(dependencies=[allow("analyst")])

FormDate = Annotated[date | None, BeforeValidator(lambda given: given or None)]


def _panel(
    state: TheState,
    database: TheDatabase,
    first: Annotated[FormDate, Query(alias="from")] = None,
    last: Annotated[FormDate, Query(alias="to")] = None,
) -> Panel:
    return Panel(database, state.counts, state.settings.web.min_users, first, last)


ThePanel = Annotated[Panel, Depends(_panel)]


@router.get("/")
def overview(view: TheView, panel: ThePanel, database: TheDatabase) -> Response:
    lists = {"top": panel.top(), "rising": panel.rising(), "unmatched": panel.unmatched()}
    items = panel.items()
    return view.render(
        "overview",
        panel=panel,
        open_users=database.current.count_open(),
        lists={name: panel.rows(themes[:_OVERVIEW_ROWS]) for name, themes in lists.items()},
        totals={name: len(themes) for name, themes in lists.items()} | {"items": len(items)},
        items=panel.item_rows(items[:_OVERVIEW_ROWS]),
    )


@router.get("/interests/{name}")
def interests(
    view: TheView,
    panel: ThePanel,
    name: Literal["top", "rising", "unmatched"],
    page: PageNumber = 1,
) -> Response:
    return _themes(view, panel, name, getattr(panel, name)(), page)


@router.get("/search")
def search(view: TheView, panel: ThePanel, q: str = "", page: PageNumber = 1) -> Response:
    return _themes(view, panel, "search", panel.search(q), page, q)


@router.get("/items")
def items(view: TheView, panel: ThePanel, page: PageNumber = 1) -> Response:
    found = panel.items()
    if view.wants_csv:
        return csv_response("items", ["id", "title", "users"], panel.item_rows(found))
    shown = paged(found, page)
    return view.render("items", panel=panel, paging=shown, rows=panel.item_rows(shown.rows))


@router.get("/readers")
def readers(
    view: TheView,
    panel: ThePanel,
    theme: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
    keyword: str = "",
    page: PageNumber = 1,
) -> Response:
    found = panel.readers(theme, keyword)
    if view.wants_csv:
        return csv_response("users", ["user_id", "days", "last_day"], found)
    return view.render(
        "readers",
        panel=panel,
        theme=panel.terms.describe(theme) if theme and found else None,
        theme_id=theme,
        keyword=keyword,
        total=len(found),
        paging=paged(found, page),
    )


def _themes(
    view: View, panel: Panel, name: str, themes: Sequence[int], page: int, query: str = ""
) -> Response:
    if view.wants_csv:
        rows = (
            (t.label, users, gain, ", ".join(t.keywords)) for t, users, gain in panel.rows(themes)
        )
        return csv_response(name, ["interest", "users", "change", "keywords"], rows)
    shown = paged(themes, page)
    return view.render(
        "interests", panel=panel, name=name, query=query, paging=shown, rows=panel.rows(shown.rows)
    )
