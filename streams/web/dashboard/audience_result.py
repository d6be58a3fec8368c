"""Draws who fits an audience into a page. A description is matched first, which takes time."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from fastapi import Response
from fastapi.responses import HTMLResponse

from streams.results.panel.about import match_descriptions
from streams.results.panel.audience import Audience
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.period import Asked
from streams.results.panel.scan import Scan
from streams.web.dashboard.members import csv_of_members, members_values, shown_members
from streams.web.dashboard.rendering import View
from streams.web.dashboard.streaming import PLACE_OF_RESULT, in_parts

# Descriptions that are matched within this time are shown without their progress.
_FIRST_WAIT_SECONDS = 0.3
_PROGRESS_SECONDS = 1


@dataclass(frozen=True)
class AudienceResult:
    """The users of an audience, in the form that one request has asked for."""

    view: View
    audience: Audience
    page: int
    section: str
    """The entry of the menu under which the page stands."""
    saved: Audience | None = None
    """The audience of a segment before the edit that gives `audience`, to be compared with it."""

    async def as_csv(self, panel: Panel, what: str) -> Response:
        await self._match(panel, None)
        return await asyncio.to_thread(lambda: csv_of_members(panel, self._members(panel), what))

    async def within(self, frame: str, panel: Panel) -> Response:
        """Return the page `frame` with the result in its place, in parts if that takes long."""
        scan = await self._match(panel, _FIRST_WAIT_SECONDS) if panel.days else None
        if scan and not scan.task.done():
            failure = self.view.html("audience_failed")
            return in_parts(frame, self._progress_and_result(panel, scan), failure)
        result = await asyncio.to_thread(self._result, panel)
        return HTMLResponse(frame.replace(PLACE_OF_RESULT, result))

    async def _progress_and_result(self, panel: Panel, scan: Scan) -> AsyncIterator[str]:
        state = self.view.state
        while not scan.task.done():
            yield await asyncio.to_thread(self._progress, panel, scan.done, scan.total)
            scan = await self._match(panel, _PROGRESS_SECONDS) or scan
        # The result is drawn from a fresh panel, as users may have been erased since.
        state.require_fresh()
        with state.writer.reading() as database:
            asked = Asked(panel.period.first, panel.period.last)
            fresh = await asyncio.to_thread(state.panel, database, asked)
            await self._match(fresh, None)
            yield await asyncio.to_thread(self._result, fresh)

    async def _match(self, panel: Panel, seconds: float | None) -> Scan | None:
        audiences = filter(None, [self.audience, self.saved])
        return await match_descriptions(self.view.state.scans, panel, *audiences, seconds=seconds)

    def _members(self, panel: Panel) -> Members | None:
        return shown_members(panel, self.audience, Members(panel, self.audience))

    def _progress(self, panel: Panel, done: int, total: int) -> str:
        return self.view.html("try_progress", members=self._members(panel), done=done, total=total)

    def _result(self, panel: Panel) -> str:
        if not panel.days:
            return self.view.html("audience_result", panel=panel)
        members = Members(panel, self.audience)
        overlap = Members(panel, self.saved).overlap(members) if self.saved else None
        shown = shown_members(panel, self.audience, members)
        values = members_values(self.view, panel, self.audience, shown, self.page)
        return self.view.html("audience_result", section=self.section, overlap=overlap, **values)
