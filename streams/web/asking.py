"""Reads the range of days that a request asks of the panel, and names the CSVs made from it."""

from datetime import date
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request, Response
from pydantic import BeforeValidator, Field
from starlette.datastructures import QueryParams

from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.period import DEFAULT_DAYS, Asked
from streams.web.spreadsheet import csv_response
from streams.web.state import TheDatabase, TheState

PERIOD_NAMES = ("from", "to", "last_days")
PREFILLED = "prefilled"
"""A form that has `last_days` too sends, under this name, the two dates that it was drawn with."""

# A form sends its empty fields too.
_BLANK = BeforeValidator(lambda given: given or None)
Day = Annotated[date | None, _BLANK]
Days = Annotated[Annotated[int, Field(ge=1, le=100_000)] | None, _BLANK]


def has_typed_dates(query: QueryParams) -> bool:
    """Tell whether a form's dates were changed, in which case they outrank its `last_days`."""
    prefilled = query.get(PREFILLED)
    if prefilled is None:
        return False
    first, _, last = prefilled.partition("/")
    return query.get("from", "") not in ("", first) or query.get("to", "") not in ("", last)


def _panel_dependency(*, is_for_programs: bool) -> Any:
    """Return a dependency that gives the panel over the request's range of days."""

    def panel(
        request: Request,
        state: TheState,
        database: TheDatabase,
        first: Annotated[Day, Query(alias="from")] = None,
        last: Annotated[Day, Query(alias="to")] = None,
        last_days: Annotated[Days, Query(description="The last so many days with results.")] = None,
    ) -> Panel:
        if is_for_programs and first and last and first > last:
            raise HTTPException(400, f"from: {first} is after to")
        if has_typed_dates(request.query_params):
            last_days = None
        elif last_days and not is_for_programs:  # A page's date fields are always filled.
            first = last = None
        days = last_days or (None if is_for_programs else DEFAULT_DAYS)
        return state.panel(database, Asked(first, last, days))

    return Depends(panel)


ThePanel = Annotated[Panel, _panel_dependency(is_for_programs=False)]
"""The panel for a page of the dashboard. Its default range is the last days."""
TheWholePanel = Annotated[Panel, _panel_dependency(is_for_programs=True)]
"""The panel for a call of the API. Its default range is all days."""


def csv_name(panel: Panel, what: str) -> str:
    """Return the name of a download: what it lists, and its range of days."""
    return f"{what[:80]} {panel.period.first} to {panel.period.last}"


def members_as_csv(panel: Panel, members: Members, what: str) -> Response:
    rows = (member.cells() for member in members.described(members.by_id()))
    return csv_response(csv_name(panel, what), members.columns, rows)
