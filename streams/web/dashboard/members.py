"""Prepares the list of users that the pages of an audience, an item and a draft have in common."""

from collections.abc import Sequence
from typing import Any

from fastapi import Response

from clustering.meaning import taxonomy
from streams.results.panel.audience import NARROWINGS, Audience
from streams.results.panel.breakdown import Breakdown
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.web.asking import csv_name, members_as_csv
from streams.web.dashboard.rendering import View, paged
from streams.web.spreadsheet import csv_response

_USERS_A_PAGE = 25
# An audience with one of these names tells what its users have read.
_BY_INTEREST = {
    "category",
    "keyword",
    "about",
    "segment",
    "interest",
    "unmatched",
    "via",
    "with_interest",
    "with_category",
}


def narrowing(view: View) -> Audience:
    """Return the audience of only those parameters that the page's links add."""
    return Audience.of({name: view.given().get(name, []) for name in NARROWINGS})


def shown_members(panel: Panel, audience: Audience, members: Members) -> Members | None:
    """Return the members, or None if they are too few to be named as an interest's readers."""
    is_too_few = members.count < panel.min_users and _BY_INTEREST & audience.values.keys()
    return None if is_too_few else members


def csv_of_members(
    panel: Panel, members: Members | None, what: str, columns: Sequence[str] = Members.columns
) -> Response:
    """Return the members as a download. If they may not be named, it has only these columns."""
    if members is None:
        return csv_response(csv_name(panel, what), columns, [])
    return members_as_csv(panel, members, what)


def members_values(
    view: View, panel: Panel, audience: Audience, members: Members | None, page: int
) -> dict[str, Any]:
    """Return the values that members.html needs."""
    is_enough = members and members.count >= panel.min_users
    breakdown = Breakdown(panel, audience, members) if members and is_enough else None
    shown = paged(members.keenest_first().tolist() if members else [], page, _USERS_A_PAGE)
    return {
        "panel": panel,
        "audience": audience,
        "label": lambda name, value: label_of(view, panel, name, value),
        "members": members,
        "breakdown": breakdown,
        "fitting": breakdown.fitting() if breakdown else [],
        "paging": shown,
        "users": list(members.described(shown.rows)) if members else [],
    }


def label_of(view: View, panel: Panel, name: str, value: str) -> str:
    """Return what a page calls one value of an audience, such as a category's name for its id."""
    if name.endswith("category"):
        return taxonomy.name(value, view.language)
    if name.endswith("item"):
        return panel.item_title(value) or value
    if name == "segment" and value in panel.segments:
        return panel.segments[value].name
    if name.endswith(("interest", "unmatched", "via")):
        return panel.theme_label(int(value), view.language) or view.text("unnamed")
    return value
