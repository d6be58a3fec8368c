"""Draws the pages on the whole panel: its interests, and its categories."""

from fastapi import APIRouter, Response

from clustering.meaning import taxonomy
from streams.results.panel.audience import Audience
from streams.results.panel.breakdown import Breakdown
from streams.results.panel.categories import category_rows, children
from streams.results.panel.items import item_row, reach
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.themes import Ranking, Themes
from streams.web.asking import ThePanel, csv_name
from streams.web.dashboard.rendering import PageNumber, TheView, View, paged
from streams.web.spreadsheet import csv_response
from streams.web.state import allow

_OVERVIEW_ROWS = 8
_CSV_NAMES = {
    "top": "top interests",
    "rising": "rising interests",
    "unmatched": "interests without an item",
    "search": "interests with",
}

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/")
def overview(view: TheView, panel: ThePanel) -> Response:
    """Show the first rows of each ranking of interests, and of the items."""
    themes, items = Themes(panel), reach(panel)
    lists = {"top": themes.top(), "rising": themes.rising(), "unmatched": themes.unmatched()}
    firsts = {name: ranked[:_OVERVIEW_ROWS] for name, ranked in lists.items()}
    panel.terms.describe(set[int]().union(*firsts.values()))  # One query serves all three lists.
    return view.render(
        "overview",
        panel=panel,
        lists={name: themes.rows(ranked) for name, ranked in firsts.items()},
        totals={name: len(ranked) for name, ranked in lists.items()} | {"items": len(items)},
        items=[item_row(panel, each) for each in items[:_OVERVIEW_ROWS]],
    )


@router.get("/interests/{name}")
def interests(view: TheView, panel: ThePanel, name: Ranking, page: PageNumber = 1) -> Response:
    return _list_of_themes(view, panel, name, page)


@router.get("/search")
def search(view: TheView, panel: ThePanel, q: str = "", page: PageNumber = 1) -> Response:
    return _list_of_themes(view, panel, "search", page, q)


@router.get("/categories")
def categories(view: TheView, panel: ThePanel, id: str = "") -> Response:
    """Show one category of the tree, or its top, with the categories and interests within it."""
    audience = Audience.of({"category": [id] if id else []})
    (id,) = audience.values.get("category", [""])
    rows = children(panel, id)
    if view.wants_csv:
        # A category that has none to list below it gives its own figures.
        listed = category_rows(panel, [id]) if id and not rows else rows
        cells = (
            (row.id, taxonomy.name(row.id, view.language), row.users, row.change, *row.daily)
            for row in listed
            if row.users >= panel.min_users
        )
        name = csv_name(panel, f"users by category {id and taxonomy.name(id)}")
        return csv_response(name, ["id", "category", "users", "change", *panel.period.days], cells)
    members = Members(panel, audience)
    return view.render(
        "categories",
        panel=panel,
        id=id,
        above=taxonomy.lineage(id)[:0:-1],
        rows=rows,
        is_leaf=len(taxonomy.branch(id)) == 1,
        count=members.count,
        breakdown=Breakdown(panel, audience, members),
    )


def _list_of_themes(view: View, panel: Panel, name: str, page: int, query: str = "") -> Response:
    """Show a page of ranked themes, or give all of them as CSV. `name` names the ranking."""
    themes = Themes(panel)
    ranked = themes.search(query) if name == "search" else getattr(themes, name)()
    shown = paged(ranked, page)
    rows = themes.rows(ranked if view.wants_csv else shown.rows)
    if not view.wants_csv:
        values = {"name": name, "query": query, "paging": shown, "rows": rows}
        return view.render("interests", panel=panel, has_themes=bool(themes.top()), **values)
    # `users` is the figure that the list goes by.
    counted_field = {"rising": "later", "unmatched": "unmatched"}.get(name, "users")
    cells = (
        (
            row.theme.name(view.language),
            getattr(row, counted_field),
            row.change,
            ", ".join(row.theme.keywords),
            row.users,
        )
        for row in rows
    )
    columns = ["interest", "users", "change", "keywords", "all_users_in_range"]
    return csv_response(csv_name(panel, f"{_CSV_NAMES[name]} {query}"), columns, cells)
