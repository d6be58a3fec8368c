"""Draws the report on outcomes: whether the ads are clicked, and whether Ashiato helps."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from clustering.meaning import taxonomy
from streams.records.report import Breakdown, Figures, Row
from streams.records.segment import segments_of
from streams.results.outcomes.report import Question
from streams.web.api.outcomes import report_as_csv, report_on
from streams.web.asking import Day
from streams.web.dashboard.rendering import TheView, View
from streams.web.state import TheState, allow

# A list has this many rows on the page. Its CSV has them all.
_ROWS_SHOWN = 20
# These keys of a breakdown stand for impressions without a match, and each has a text.
_UNMATCHED = ("none", "pending", "held_out", "same_day")
# An axis ends at this multiple of the highest rate at the latest, however wide an interval is.
_MAX_AXIS_STRETCH = 3


router = APIRouter(dependencies=[allow("analyst")])


@router.get("/report")
async def report(
    view: TheView,
    state: TheState,
    item: str = "",
    segment: str = "",
    first: Annotated[Day, Query(alias="from")] = None,
    last: Annotated[Day, Query(alias="to")] = None,
    by: Breakdown | None = None,
) -> Response:
    """Show the rates of the chosen outcomes, in all and broken down."""
    question = Question(item.strip() or None, segment or None, first, last)
    if view.wants_csv:
        return report_as_csv(await report_on(state, question, None), question, by)
    made = await report_on(state, question, _ROWS_SHOWN)
    rules = await asyncio.to_thread(state.writer.rules_in_use)
    catalog = await asyncio.to_thread(state.writer.catalog_in_use)
    return view.render(
        "report",
        report=made,
        question=question,
        item=catalog.by_id.get(question.item or ""),
        segments=segments_of(rules),
        days=[row for row in made.by_day if row.key],
        is_unmatched=_is_unmatched,
        axis_end=_axis_end,
        rows_shown=_ROWS_SHOWN,
        min_users=state.shared.web.min_users,
        name_of=lambda breakdown, row: _name(view, breakdown, row),
    )


def _axis_end(rows: Sequence[Figures]) -> float:
    """Return the rate at which a chart's axis ends, so that the rows' intervals fit on it."""
    highest_rate = max(row.click_rate or 0 for row in rows)
    highest_end = max(row.click_rate_high or row.click_rate or 0 for row in rows)
    # With more clicks than impressions, a rate lies above its interval, which ends at 1.
    return max(min(highest_end, _MAX_AXIS_STRETCH * highest_rate), highest_rate) or 1


def _is_unmatched(by: Breakdown, row: Row) -> bool:
    """Tell whether a row is the pool of small ones, or has impressions without a match."""
    return not row.key or (by in ("strength", "grounds", "category") and row.key in _UNMATCHED)


def _name(view: View, by: Breakdown, row: Row) -> str:
    """Return what a row is called, in the page's language."""
    if row.key is None:
        return view.text("report_pooled")
    if by == "category" and row.key == "none":
        return view.text("report_no_category")
    if _is_unmatched(by, row) and by != "interest":
        return view.text(f"report_{row.key}")
    match by:
        case "category":
            return taxonomy.name(row.key, view.language)
        case "grounds":
            return view.text("comma").join(view.text(f"by_{each}") for each in row.key.split("+"))
        case "strength":
            return row.key.replace("-", "–")
        case "interest":
            return row.key or view.text("report_no_interest")
    return row.name or row.key
