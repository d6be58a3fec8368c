"""Draws the parts of the member's page: their interests, their settings, and their data."""

import asyncio
import time
from collections.abc import Iterable
from datetime import datetime
from math import inf
from typing import Any

from fastapi import APIRouter, Response

from clustering.meaning import taxonomy
from streams.installation.forgotten import Forgotten
from streams.records.member_changes import FOREVER, Block, MemberErased
from streams.results.holdout import holdout_in_force
from streams.web.member_page.overview import Overview, overview_of
from streams.web.member_page.tickets import HOME
from streams.web.member_page.visit import TheVisit, Visit
from streams.web.posted import BROKER_SECONDS
from streams.web.state import State, connected

router = APIRouter(prefix=HOME)


@router.get("")
async def interests(visit: TheVisit) -> Response:
    """Show what is made of the member's browsing, and what they have removed."""

    def read() -> Overview:
        with visit.state.writer.reading(viewer=None) as database:
            return overview_of(database, visit.state.shared, visit.user_id, visit.member)

    def quoted(texts: Iterable[str], between: str = "my_between_quoted") -> str:
        return view.text(between).join(view.text("my_quoted", text=text) for text in texts)

    def topic_names(ids: Iterable[str]) -> list[str]:
        return [taxonomy.name(id, view.language) for id in ids]

    visit.state.require_fresh()
    view, blocks = visit.screen.view, reversed(visit.member.of_kind(Block))
    return await _render(
        visit,
        "interests",
        overview=await asyncio.to_thread(read),
        removals=list(dict.fromkeys((block.subject, block.name) for block in blocks)),
        quoted=quoted,
        topic_names=topic_names,
    )


@router.get("/settings")
async def settings(visit: TheVisit) -> Response:
    """Show the pause and the purposes, with the history of the member's consent."""
    shared = visit.state.shared
    history = [
        (datetime.fromtimestamp(each.at, shared.day.timezone), each)
        for each in reversed(visit.member.history)
    ]
    return await _render(visit, "settings", history=history)


@router.get("/data")
async def data(visit: TheVisit) -> Response:
    """Say what is kept, for how long and who sees it, and offer the download."""
    return await _render(visit, "data")


@router.get("/leave")
async def ask_before_leaving(visit: TheVisit) -> Response:
    return await _render(visit, "leave")


async def is_blocked(visit: Visit) -> bool:
    """Tell whether the member has left, or was blocked. Either comes with an erasure."""
    state = visit.state
    if not (state.settings.kafka.bootstrap and visit.member.of_kind(MemberErased)):
        return False
    async with connected(state, BROKER_SECONDS, "so try again") as broker:
        return (await Forgotten(broker).refresh()).of(visit.user_id).is_blocked


async def _render(visit: Visit, template: str, **values: Any) -> Response:
    """Draw one part, with what all parts go by: the member's standing, and the settings."""
    shared, until = visit.state.shared, visit.member.paused_until(time.time())
    has_end = until is not None and until < FOREVER
    return visit.render(
        template,
        has_left=await is_blocked(visit),
        is_paused=until is not None,
        pause_end=datetime.fromtimestamp(until or 0, shared.day.timezone) if has_end else None,
        **await asyncio.to_thread(_terms_of_keeping, visit.state),
        **values,
    )


def _terms_of_keeping(state: State) -> dict[str, object]:
    """Return the settings that the page states. Without a broker, the file has its own."""
    shared, has_broker = state.shared, bool(state.settings.kafka.bootstrap)
    with state.writer.reading() as database:
        kept_days = shared.retention_days if has_broker else database.results.retention_days()
        holdout = holdout_in_force(database, shared)
    return {
        "kept_days": kept_days,
        "raw_days": shared.raw_retention_days if has_broker else None,
        "used_days": min(shared.recommendations.ttl_days, kept_days or inf),
        "has_holdout": holdout > 0,
        "privacy": shared.privacy,
    }
