"""Decides which segments a user is in, from the interests of their single days."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from clustering.interests.merging import MergedInterest
from clustering.matching.interest_table import InterestTable
from streams.records.results import DayInterests
from streams.records.segment import segments_of
from streams.stages.pipeline import Pipeline

if TYPE_CHECKING:
    from streams.stages.segment_index import SegmentIndex

_latest_index: dict[object, "SegmentIndex"] = {}
"""The one index that this process has built last, under all that decides it."""


def memberships(
    pipeline: Pipeline,
    days: Sequence[DayInterests],
    merged: Sequence[MergedInterest] = (),
    table: InterestTable | None = None,
) -> dict[str, date]:
    """Return the ids of a user's segments in order, each with the day whose expiry ends it.

    The days' `merged` interests and their `table` only save work.
    """
    if not (version := pipeline.rules.version("segment")):
        return {}
    key = version, pipeline.settings_version, pipeline.settings.matching
    if key not in _latest_index:
        # It imports the analysers, which a process that makes no current record need not wait for.
        from streams.stages.segment_index import SegmentIndex

        _latest_index.clear()
        _latest_index[key] = SegmentIndex(segments_of(pipeline.rules), pipeline)
    return _latest_index[key].memberships(days, merged, table)
