"""Draws the page of an audience: the users who fit some conditions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from clustering.meaning import taxonomy
from streams.catalog.keywords import keywords_in
from streams.results.panel.audience import EXCLUSIONS, NAMES, Audience, AudienceError
from streams.results.panel.categories import users_by_category
from streams.results.panel.items import item_row, reach
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.web.asking import PERIOD_NAMES, PREFILLED, Days, ThePanel
from streams.web.dashboard.members import csv_of_members, members_values, shown_members
from streams.web.dashboard.rendering import PageNumber, TheView
from streams.web.parameters import check_parameters
from streams.web.state import allow

# The form's menus list this many items, those with most users.
_ITEMS_OFFERED = 200
_PARAMETERS = (*NAMES, *PERIOD_NAMES, PREFILLED, "min_days", "page", "format")
_FORM_CONDITIONS = ("category", "keyword", "item", *EXCLUSIONS)
_FORM_FIELDS = (*_FORM_CONDITIONS, *PERIOD_NAMES, "min_days")

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/audience")
def audience(
    request: Request,
    view: TheView,
    panel: ThePanel,
    min_days: Annotated[Days, Query()] = None,
    page: PageNumber = 1,
) -> Response:
    """Show the form of an audience's conditions, and the users who fit them."""
    # The form sends all of its fields, also the untouched ones. Any other empty one is a mistake.
    query = request.query_params
    is_form = all(name in query for name in _FORM_CONDITIONS) and not view.wants_csv
    check_parameters(query, _PARAMETERS, _FORM_FIELDS if is_form else ())
    given = view.given()
    wanted = Audience.of(given | _typed_keywords(given), min_days or 1)
    members = shown_members(panel, wanted, Members(panel, wanted))
    if view.wants_csv:
        return csv_of_members(panel, members, f"audience {wanted}")
    return view.render(
        "audience",
        cautions=list(wanted.cautions(panel)),
        categories=_choice_of_categories(panel),
        items=[item_row(panel, each) for each in reach(panel)[:_ITEMS_OFFERED] if each.users],
        **members_values(view, panel, wanted, members, page),
    )


def _typed_keywords(given: dict[str, list[str]]) -> dict[str, list[str]]:
    """Split the keyword fields as a catalog's are split. A minus makes a keyword an exclusion."""
    keywords: dict[str, list[str]] = {"keyword": [], "not_keyword": []}
    for name in keywords:
        for typed in given.get(name, ()):
            plain, negative = keywords_in(typed)
            if not (plain or negative):
                raise AudienceError("empty", name)
            keywords[name] += plain
            keywords["not_keyword"] += negative
    return keywords


def _choice_of_categories(panel: Panel) -> list[tuple[str, int]]:
    """Return the categories with enough users, in the tree's order, each with its depth."""
    users = users_by_category(panel).items()
    paths = [taxonomy.lineage(id)[::-1] for id, count in users if count >= panel.min_users]
    ordered = sorted(paths, key=lambda path: list(map(taxonomy.name, path)))
    return [(path[-1], len(path) - 1) for path in ordered]
