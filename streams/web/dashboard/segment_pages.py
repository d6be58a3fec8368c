"""Draws the pages of saved segments, and takes the forms that save and delete them."""

import asyncio
import re
from collections.abc import Container, Mapping
from itertools import count
from unicodedata import normalize

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from clustering.interests.keyword_keys import loosely
from streams.records.segment import Fault, Segment, SegmentError, parse_segment
from streams.results.panel.audience import Audience
from streams.stages.page_reader import ANALYSING
from streams.stages.segment_judge import listed_faults
from streams.web.asking import ThePanel
from streams.web.dashboard.audience_result import AudienceResult
from streams.web.dashboard.members import narrowing
from streams.web.dashboard.rendering import PageNumber, TheView, View, link, paged
from streams.web.dashboard.segment_form import SegmentForm, form_of, version_of
from streams.web.segments import delete_segment, no_segment, save_segment, saved_segments
from streams.web.state import State, TheState, allow, read_form

# An id that is made of a name has at most this much of it, which leaves room for a number.
_NAME_CHARS_IN_ID = 32

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/segments")
async def segments(
    view: TheView, state: TheState, q: str = "", deleted: bool = False, page: PageNumber = 1
) -> Response:
    """List the segments by name, with the members that each has now."""
    state.require_fresh()
    saved, words = await saved_segments(state), loosely(q).split()
    names = {id: loosely(f"{segment.name} {id}") for id, segment in saved.items()}
    found = sorted(
        (id for id in saved if all(w in names[id] for w in words)), key=names.__getitem__
    )
    return view.render(
        "segments",
        paging=paged([(id, saved[id]) for id in found], page),
        sizes=await state.segment_sizes.latest(state.writer) if found else None,
        query=q,
        deleted=deleted,
    )


@router.get("/segment")
async def segment(
    view: TheView,
    state: TheState,
    panel: ThePanel,
    id: str,
    saved: bool = False,
    page: PageNumber = 1,
) -> Response:
    """Show a segment's members of now, and who fitted it on closed days."""
    if (shown := await asyncio.to_thread(lambda: panel.segments.get(id))) is None:
        raise no_segment(id)
    audience = Audience(narrowing(view).values | {"segment": [id]})
    result = AudienceResult(view, audience, page, "segments")
    if view.wants_csv:
        return await result.as_csv(panel, f"segment {id}")
    faults = await asyncio.to_thread(_listed_since, state, {id: shown})
    frame = view.html(
        "segment",
        panel=panel,
        id=id,
        segment=shown,
        saved=saved,
        faults=faults,
        editing=form_of(id, shown).address(),
        sizes=await state.segment_sizes.latest(state.writer),
    )
    return Response(frame, media_type="text/html") if faults else await result.within(frame, panel)


@router.post("/segments/save")
async def save(request: Request, view: TheView, state: TheState) -> Response:
    """Save the conditions that the form was drawn with, or show it again with what is wrong."""
    fields = await read_form(request)
    try:
        conditions = Segment.model_validate_json(fields.get("conditions", ""))
    except ValidationError:
        raise view.refusal(400, "no_such_page") from None
    form = SegmentForm(conditions, *(fields.get(name, "") for name in ("name", "id", "replaces")))
    if not _may_write(view, fields):
        return _again(view, 403, form, view.text("segment_token_refused"))

    saved = await saved_segments(state)
    id = form.id.strip() or _free_id(form.name, saved)
    if id in saved and not form.replaces:
        return _again(view, 409, form, view.text("segment_id_taken", id=id))
    if form.replaces != (present := version_of(saved[id]) if id in saved else ""):
        problem = view.text("segment_changed_meanwhile")
        return _again(view, 409, form._replace(replaces=present), problem)
    try:
        named = parse_segment(id, conditions.model_dump() | {"name": form.name})
        await save_segment(state, id, named)
    except SegmentError as error:
        # An id that was made of the name has only the name's faults.
        faults = [each for each in error.faults if form.id or each.field != "id"] or error.faults
        return _again(view, 400, form, *(_text_of(view, each) for each in faults))
    return RedirectResponse(link("/segment", id=id, saved=1), 303)


@router.post("/segments/delete")
async def delete(request: Request, view: TheView, state: TheState) -> Response:
    fields = await read_form(request)
    if not _may_write(view, fields):
        raise view.refusal(403, "segment_token_refused")
    await delete_segment(state, fields.get("id", ""))
    return RedirectResponse(link("/segments", deleted=1), 303)


def _may_write(view: View, fields: Mapping[str, str]) -> bool:
    """Tell whether the admin is logged in, or the form has a token that may write segments."""
    typed = view.state.access.role_of_token(fields.get("token", ""))
    return view.role == "admin" or typed in ("admin", "catalog")


def _again(view: View, status: int, form: SegmentForm, *problems: str) -> Response:
    return view.render("segment_refused", status, form=form, problems=dict.fromkeys(problems))


def _text_of(view: View, fault: Fault) -> str:
    return view.text(f"fault_{fault.kind}", field=fault.field, value=fault.value)


def _free_id(name: str, taken: Container[str]) -> str:
    """Return an unused id that is made of a name's Latin letters and digits, if it has any."""
    words = re.findall(
        "[a-z0-9]+", normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    )
    stem = "-".join(words)[:_NAME_CHARS_IN_ID].rstrip("-")
    numbered = (f"{stem or 'segment'}-{number}" for number in count(2 if stem else 1))
    return stem if stem and stem not in taken else next(id for id in numbered if id not in taken)


def _listed_since(state: State, segments: Mapping[str, Segment]) -> list[Fault]:
    """Return the faults for which workers give saved segments no members."""
    with ANALYSING:
        return listed_faults(state.connection.pipeline().reader, segments)
