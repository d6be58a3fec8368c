"""Builders for tests of outcomes."""

import json
from contextlib import closing, contextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

from streams.records.installation import Deletions
from streams.records.outcome import checked_outcome
from streams.results.database import ResultsDatabase
from streams.stages.outcome_filter import OutcomeFilter
from tests.support import encode

TOKYO = ZoneInfo("Asia/Tokyo")


def outcome(kind="impression", *, user="u1", item="c1", at="2026-04-02T12:00:00", **fields):
    return {"user_id": user, "item_id": item, "kind": kind, "timestamp": at} | fields


def store(database, outcomes, arrival=None):
    """Put outcomes into an open file, and tally them."""
    arrival = arrival or datetime.now(TOKYO).timestamp()
    checked = [checked_outcome(each, TOKYO, arrival) for each in outcomes]
    allowed = OutcomeFilter(Deletions(), database.members.of_hash, require_consent=False)
    database.outcomes.add(checked, allowed, is_followed=False)
    database.outcomes.tally(database.outcomes.store.untallied())


@contextmanager
def file_of(path, outcomes=()):
    with closing(ResultsDatabase.open(path)) as database:
        store(database, outcomes)
        yield database


def post(client, outcomes, role="ads", status=202):
    response = client.call("POST", "/v1/outcomes", b"\n".join(map(encode, outcomes)), role=role)
    assert response.status == status, response.body
    return json.loads(response.body)


def counts(report):
    return tuple(report[name] for name in ("impressions", "clicks", "conversions", "users"))


def rows(report, by):
    """A breakdown's impressions and clicks, by key."""
    return {row["key"]: (row["impressions"], row["clicks"]) for row in report[f"by_{by}"]}
