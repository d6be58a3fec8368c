"""Draws the page that counts members by purpose and by the version of the terms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter, Response

from storage.members import MemberCount
from streams.web.dashboard.rendering import TheView
from streams.web.spreadsheet import csv_response
from streams.web.state import TheDatabase, TheState, allow

router = APIRouter(dependencies=[allow("analyst")])


class Tally(NamedTuple):
    """Some members, and how many of them allow each purpose."""

    members: int
    ads: int
    research: int
    both: int
    neither: int


@router.get("/consent")
def consent(view: TheView, state: TheState, database: TheDatabase) -> Response:
    """Show a row for each version, one for the users without a record, and the total."""
    is_required = state.shared.privacy.require_consent
    by_version = defaultdict(list)
    for count in (counts := database.members.counts()):
        by_version[count.version].append(count)
    unasked = MemberCount(None, None, None, database.user_hashes.count_without_consent())
    groups = [
        *((version or view.text("consent_no_version"), own) for version, own in by_version.items()),
        (view.text("consent_no_record"), [unasked]),
        (view.text("consent_total"), [*counts, unasked]),
    ]
    rows = [(name, _tally(group, is_required=is_required)) for name, group in groups]
    if view.wants_csv:
        cells = ((name, *tally) for name, tally in rows)
        return csv_response("members by consent", ["version", *Tally._fields], cells)
    return view.render("consent", rows=rows, columns=Tally._fields, is_required=is_required)


def _tally(counts: Sequence[MemberCount], *, is_required: bool) -> Tally:
    """Add counts up. A purpose without an answer is allowed, unless consent is required."""
    members: Counter[tuple[bool, ...]] = Counter()
    for count in counts:
        answers = count.ads, count.research
        members[tuple(not is_required if a is None else a for a in answers)] += count.members
    both = members[True, True]
    return Tally(
        members=members.total(),
        ads=both + members[True, False],
        research=both + members[False, True],
        both=both,
        neither=members[False, False],
    )
