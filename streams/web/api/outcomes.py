"""Answers the calls that post outcomes and report on them."""

import asyncio
import sqlite3
import time
from contextlib import closing, suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

from storage.errors import StorageError
from streams.admin.outcomes import publish_outcomes
from streams.errors import RejectedError
from streams.records.outcome import Outcome, OutcomeRecord, parse_outcome
from streams.records.report import TABLE_COLUMNS, Breakdown, Report
from streams.results.database import ResultsDatabase
from streams.results.outcomes.keeper import UnreadOutcomesError
from streams.results.outcomes.report import DEFAULT_LIMIT, Question, ReportError
from streams.settings import Settings
from streams.stages.outcome_filter import has_consent
from streams.web.members import file_of_fresh_records
from streams.web.parameters import only_parameters
from streams.web.posted import BROKER_SECONDS, Receipt, Rejection, posted_values
from streams.web.spreadsheet import csv_response
from streams.web.state import RETRY_SOON, Refusal, State, TheState, allow, connected, read_body

MAX_OUTCOMES = 10_000
MAX_BODY_BYTES = 8 * 2**20
_MAX_LIMIT = 10_000

router = APIRouter(prefix="/v1")

_OUTCOME = OutcomeRecord.model_json_schema()
_BODY = {
    "application/json": {"schema": {"oneOf": [_OUTCOME, {"type": "array", "items": _OUTCOME}]}},
    "application/x-ndjson": {"schema": {"type": "string"}},
}


@router.post(
    "/outcomes",
    status_code=202,
    dependencies=[allow("ads", "ingest")],
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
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
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    body = await read_body(request, MAX_BODY_BYTES)
    outcomes, rejected = await asyncio.to_thread(_checked, body, state.shared)
    if outcomes and state.settings.kafka.bootstrap:
        allowed = await asyncio.to_thread(_allowed, outcomes, await file_of_fresh_records(state))
        async with connected(state, BROKER_SECONDS, "so send the outcomes again") as broker:
            await publish_outcomes(broker, allowed)
    elif outcomes:
        await state.outcomes.store(outcomes)
    elif rejected:
        response.status_code = 400
    return Receipt(accepted=len(outcomes), rejected=rejected)


def _checked(body: bytes, settings: Settings) -> tuple[list[Outcome], list[Rejection]]:
    """Sort the outcomes of a post into valid and rejected ones."""
    outcomes, rejected, now = list[Outcome](), list[Rejection](), time.time()
    for position, raw in posted_values(body):
        if len(outcomes) + len(rejected) == MAX_OUTCOMES:
            raise HTTPException(413, f"send at most {MAX_OUTCOMES:,} outcomes at once")
        try:
            outcomes.append(parse_outcome(raw, settings.day.timezone, now))
        except RejectedError as error:
            rejected.append(Rejection(position=position, reason=error.reason, detail=error.detail))
    return outcomes, rejected


def _allowed(outcomes: list[Outcome], members: Path | None) -> list[Outcome]:
    """Leave out what the members' records in a database forbid, so that the topic has none of it.

    Without a file that can be read, all go on to the topic, whose readers drop them too.
    """
    if members:
        with (
            suppress(sqlite3.Error, StorageError),
            closing(ResultsDatabase.reopen(members, None)) as database,
        ):
            member_of = cache(database.members.of)
            return [each for each in outcomes if has_consent(member_of(each.user_id), each)]
    return outcomes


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
