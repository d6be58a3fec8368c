"""Answers the calls that post outcomes and report on them."""

import asyncio
import time
from datetime import date
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from streams.admin.outcomes import publish_outcomes
from streams.records.outcome import OutcomeRecord, parse_outcome
from streams.records.report import TABLE_COLUMNS, Breakdown, Report
from streams.results.outcomes.keeper import UnreadOutcomesError
from streams.results.outcomes.report import DEFAULT_LIMIT, Question, ReportError
from streams.stages.outcome_filter import has_consent
from streams.web.api.bodies import takes
from streams.web.members import file_of_fresh_records
from streams.web.parameters import only_parameters
from streams.web.posted import (
    BROKER_SECONDS,
    Receipt,
    allowed_entries,
    checked_entries,
)
from streams.web.spreadsheet import csv_response
from streams.web.state import (
    RETRY_SOON,
    Refusal,
    State,
    TheState,
    allow,
    connected,
    read_uncompressed,
)

MAX_BODY_BYTES = 8 * 2**20
_MAX_LIMIT = 10_000

router = APIRouter(prefix="/v1")


@router.post(
    "/outcomes",
    status_code=202,
    dependencies=[allow("ads", "ingest")],
    openapi_extra=takes(OutcomeRecord, many=True),
    responses={
        400: {"model": Receipt, "description": "No outcome was valid."},
        413: {"description": "Over 8 MiB or 10,000 outcomes."},
        503: {"description": "They may not be stored. Sending them again is safe."},
    },
)
async def post_outcomes(request: Request, response: Response, state: TheState) -> Receipt:
    """Take one outcome, an array or JSON Lines, and answer once the valid ones are stored.

    Those of a user who is blocked or has not consented count as accepted, and are dropped.
    """
    body = await read_uncompressed(request, MAX_BODY_BYTES)
    parse = partial(parse_outcome, timezone=state.shared.day.timezone, arrival=time.time())
    outcomes, rejected = await asyncio.to_thread(checked_entries, body, "outcomes", parse)
    if outcomes and state.settings.kafka.bootstrap:
        members = await file_of_fresh_records(state)
        allowed = await asyncio.to_thread(allowed_entries, outcomes, members, has_consent)
        async with connected(state, BROKER_SECONDS, "so send the outcomes again") as broker:
            await publish_outcomes(broker, allowed.values())
    elif outcomes:
        await state.outcomes.store([*outcomes.values()])
    elif rejected:
        response.status_code = 400
    return Receipt(accepted=len(outcomes), rejected=rejected)


@router.get(
    "/report",
    dependencies=[
        allow("analyst"),
        only_parameters("item", "segment", "from", "to", "limit", "format", "by"),
    ],
    response_model=Report,
    responses={200: {"content": {"text/csv": {}}}},
)
async def get_report(
    state: TheState,
    item: str | None = None,
    segment: str | None = None,
    first: Annotated[date | None, Query(alias="from")] = None,
    last: Annotated[date | None, Query(alias="to")] = None,
    limit: Annotated[int, Query(ge=1, le=_MAX_LIMIT)] = DEFAULT_LIMIT,
    format: Literal["json", "csv"] = "json",
    by: Annotated[Breakdown | None, Query(description="The one breakdown of a CSV.")] = None,
) -> Report | Response:
    """Report on impressions, clicks and conversions. `limit` cuts the lists, but not in CSV."""
    question = Question(item, segment, first, last)
    if format == "csv":
        return report_as_csv(await report_on(state, question, None), question, by)
    return await report_on(state, question, limit)


async def report_on(state: State, question: Question, limit: int | None = DEFAULT_LIMIT) -> Report:
    """Return the report for a call or a page, or raise a Refusal."""
    state.require_fresh()
    try:
        return await state.outcomes.report(question, limit)
    except ReportError as error:
        raise Refusal(400, str(error), "bad_address", names=error.parameter) from None
    except UnreadOutcomesError as error:
        raise Refusal(503, str(error), "no_results_reading", RETRY_SOON) from None


def report_as_csv(report: Report, question: Question, by: Breakdown | None) -> Response:
    name = " ".join(str(part) for part in ("report", by, *question) if part)
    return csv_response(name, TABLE_COLUMNS, report.table(by))
