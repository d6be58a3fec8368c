"""Publishes the segments of the file that a worker's setting `segments` names."""

import asyncio
import logging

from streams.errors import AshiatoError, BrokerError, JobKilledError
from streams.files.segments import read_segments
from streams.files.stamp import stamp
from streams.installation.rules import RulesTopic
from streams.logs import fields
from streams.pool.pool import Pool
from streams.pool.segment_jobs import refuse_sensitive
from streams.records.segment import as_rules, check_totals, segments_of

log = logging.getLogger(__name__)


class SegmentFile:
    """A watch on that file.

    It deletes no segment, since others may have been saved in the dashboard. Nor does a worker that
    starts undo a later change with an older file.
    """

    def __init__(self, topic: RulesTopic, pool: Pool) -> None:
        self._topic = topic
        self._pool = pool
        self._path = pool.pipeline.settings.segments
        self._read_stamp: object = None

    async def look(self) -> None:
        """Publish the file if it has changed, and log it if it is bad. Call this every second."""
        if self._path is None or (present := stamp(self._path)) == self._read_stamp:
            return
        is_first, self._read_stamp = self._read_stamp is None, present
        try:
            given = await asyncio.to_thread(read_segments, self._path)
            saved = segments_of(await self._topic.refresh())
            if not (changed := {id: given[id] for id in given if given[id] != saved.get(id)}):
                return
            if is_first and self._path.stat().st_mtime < self._topic.written_at("segment"):
                log.warning("The file of segments is older than their last change, and is not used")
                return
            check_totals(saved | changed)
            await asyncio.wrap_future(self._pool.submit_long(refuse_sensitive, changed))
        except BrokerError:
            raise
        except (AshiatoError, JobKilledError, OSError) as error:
            log.error("The file of segments is refused: %s", error)
            return
        await self._topic.change("segment", as_rules(changed))
        log.info("New segments", extra=fields(segments=len(changed)))
