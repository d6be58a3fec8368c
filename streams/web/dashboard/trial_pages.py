"""Draws the page "Try an ad", which shows whom a draft of an item would reach.

Matching may take minutes, so the page is sent in parts: the form, the progress and the result.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from streams.catalog.remarks import CatalogError
from streams.results.panel.audience import Audience
from streams.results.panel.matches import MatchedMembers, users_reached
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.period import Asked
from streams.results.panel.scan import Scan
from streams.results.panel.trial import DRAFT_FIELDS, Draft, Tried, trial_of
from streams.web.asking import ThePanel
from streams.web.dashboard.members import csv_of_members, members_values, narrowing
from streams.web.dashboard.rendering import PageNumber, TheView, View
from streams.web.dashboard.streaming import in_parts
from streams.web.state import State, TheState, allow

# A trial that ends within this time is shown without its progress.
_FIRST_WAIT_SECONDS = 0.1
_PROGRESS_SECONDS = 1

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/try")
async def try_an_ad(
    request: Request,
    view: TheView,
    state: TheState,
    panel: ThePanel,
    suited: bool = False,
    page: PageNumber = 1,
) -> Response:
    """Show the form of a draft and, if it is filled in, whom the draft would reach."""
    cells = {name: request.query_params.get(name, "") for name in DRAFT_FIELDS}
    form: dict[str, Any] = {"panel": panel, "cells": cells, "mistakes": [], "has_trial": False}
    form["default_floor"] = state.shared.matching.min_strength
    if not (any(cells.values()) and panel.days):
        return view.render("try", **form)
    try:
        draft = Draft.of(cells, state.shared, panel.catalog)
    except CatalogError as error:
        return view.render("try", **form | {"mistakes": error.mistakes})
    narrowed, trial = narrowing(view), await trial_of(state.scans, draft, panel)
    report = _Report(view, narrowed, draft, trial, suited, page)
    if view.wants_csv:
        await report.trial.whole()
        members = await asyncio.to_thread(report.members, panel)
        name = f"reach of draft {cells['title']}"
        return csv_of_members(panel, members, name, MatchedMembers.columns)
    await report.trial.wait(_FIRST_WAIT_SECONDS)
    form |= {"has_trial": True, "notes": await asyncio.to_thread(panel.advice_on, draft.item)}
    frame = await asyncio.to_thread(view.html, "try", **form)
    return in_parts(frame, _progress_and_result(state, panel, report), view.html("try_failed"))


@dataclass(frozen=True)
class _Report:
    """What a trial has found, in the form that one request has asked for."""

    view: View
    narrowed: Audience
    draft: Draft
    trial: Scan
    suited: bool
    page: int

    def members(self, panel: Panel) -> Members | None:
        """Return the users so far, or None if they are too few: a draft can be any keyword."""
        matches = Tried(panel, self.trial).matches(self.draft.floor, is_placed=not self.suited)
        members = MatchedMembers(panel, self.narrowed, matches)
        return members if members.count >= panel.min_users else None

    def progress(self, panel: Panel) -> str:
        values = {"done": self.trial.done, "total": self.trial.total}
        return self.view.html("try_progress", members=self.members(panel), **values)

    def result(self, state: State, asked: Asked) -> str:
        """Draw the finished trial from a fresh panel, as users may have been erased since."""
        state.require_fresh()
        with state.writer.reading() as database:
            panel = state.panel(database, asked)
            tried, narrowed, floor = Tried(panel, self.trial), self.narrowed, self.draft.floor
            return self.view.html(
                "try_result",
                suits=users_reached(panel, narrowed, tried.matches(floor, is_placed=False)),
                suited=self.suited,
                floor=floor,
                by_floor=tried.reach_by_floor(narrowed, floor, is_placed=not self.suited),
                **members_values(self.view, panel, narrowed, self.members(panel), self.page),
            )


async def _progress_and_result(state: State, panel: Panel, report: _Report) -> AsyncIterator[str]:
    """Yield the progress each second, and then the result."""
    while not report.trial.task.done():
        yield await asyncio.to_thread(report.progress, panel)
        await report.trial.wait(_PROGRESS_SECONDS)
    report.trial.task.result()
    asked = Asked(panel.period.first, panel.period.last)
    yield await asyncio.to_thread(report.result, state, asked)
