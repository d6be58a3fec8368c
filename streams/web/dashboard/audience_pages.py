"""Draws the page of an audience: the users who fit some conditions.

The same page edits a segment, with `edit`, and asks for a segment's name, with `step=save`.
"""

import asyncio
from collections.abc import Collection
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from streams.catalog.keywords import keywords_in
from streams.records.segment import MAX_VALUES, Segment, SegmentError
from streams.results.panel.audience import EXCLUSIONS, NAMES, Audience, AudienceError, Caution
from streams.results.panel.panel import Panel
from streams.web.asking import PERIOD_NAMES, PREFILLED, Days, ThePanel
from streams.web.dashboard.audience_result import AudienceResult
from streams.web.dashboard.members import label_of
from streams.web.dashboard.rendering import PageNumber, TheView, View
from streams.web.dashboard.segment_form import SAVED_NAMES, SegmentForm, form_of, segment_of
from streams.web.dashboard.suggestions import close_categories, suggestions
from streams.web.parameters import check_parameters
from streams.web.segments import no_segment
from streams.web.state import Refusal, allow

_LIMITS = ("min_days", "min_pages")
_PARAMETERS = (*NAMES, *PERIOD_NAMES, *_LIMITS, PREFILLED, "page", "format")
_STEPS = ("edit", "replaces", "step")
# A request that has all of these comes from the form.
_FORM_CONDITIONS = ("category", "keyword", "item", *EXCLUSIONS)
_FORM_FIELDS = (*_FORM_CONDITIONS, "about", "segment", "intent", *PERIOD_NAMES, *_LIMITS)

router = APIRouter(dependencies=[allow("analyst")])


@router.get("/audience")
async def audience(
    request: Request,
    view: TheView,
    panel: ThePanel,
    min_days: Annotated[Days, Query()] = None,
    min_pages: Annotated[Days, Query()] = None,
    edit: str = "",
    replaces: str = "",
    step: Literal["save"] | None = None,
    page: PageNumber = 1,
) -> Response:
    """Show the form of an audience's conditions, and the users who fit them."""
    # The form sends all of its fields, also the untouched ones. Any other empty one is a mistake.
    query = request.query_params
    is_form = all(name in query for name in _FORM_CONDITIONS) and not view.wants_csv
    check_parameters(query, (*_PARAMETERS, *_STEPS), _FORM_FIELDS if is_form else ())
    saved = await asyncio.to_thread(lambda: panel.segments.get(edit)) if edit else None
    if edit and saved is None:
        raise no_segment(edit)
    given, mistakes = await asyncio.to_thread(_checked_values, panel, view.given(), saved)
    if mistakes and (view.wants_csv or not is_form):
        raise AudienceError(*next(iter(mistakes.values())))
    wanted = Audience.of(given, min_days or 1, min_pages or 1)
    if view.wants_csv:
        result = AudienceResult(view, wanted, page, "audience")
        return await result.as_csv(panel, f"audience {wanted}")

    # A segment has no conditions on items, nor those that the links of figures add.
    unsavable = [name for name in wanted.values if name not in SAVED_NAMES]
    editing = form_of(edit, saved) if saved else None
    if editing and replaces:
        editing = editing._replace(replaces=replaces)
    draft = _draft(wanted) if (step or saved) and not (unsavable or mistakes) else None
    saving = None
    if draft and step:
        saving = editing._replace(segment=draft) if editing else SegmentForm(draft)
    values = {"mistakes": mistakes, "unsavable": unsavable, "editing": editing, "saving": saving}
    frame = await asyncio.to_thread(_frame, view, panel, wanted, values)
    if mistakes:
        return HTMLResponse(frame, 400)
    before = Audience.of_segment(saved) if saved and draft else None
    shown = Audience.of_segment(draft) if draft else wanted
    return await AudienceResult(view, shown, page, "audience", before).within(frame, panel)


def _checked_values(
    panel: Panel, given: dict[str, list[str]], saved: Segment | None
) -> tuple[dict[str, list[str]], dict[str, Caution]]:
    """Return the values that can be used, with ids for names, and by field one that cannot."""
    whole = [*saved.keyword, *saved.not_keyword] if saved else []
    values: dict[str, list[str]] = {}
    mistakes = {}
    given = given | _typed_keywords(given, whole)
    if sum(len(given.get(name, ())) for name in NAMES) > MAX_VALUES:
        raise AudienceError("too_many")
    for name in NAMES:
        for value in given.get(name, ()):
            try:
                settled = Audience.of({name: [value]}).settled(panel)
            except AudienceError as error:
                mistakes[name] = error.caution
            else:
                values.setdefault(name, []).extend(settled.values[name])
    return values, mistakes


def _typed_keywords(given: dict[str, list[str]], whole: Collection[str]) -> dict[str, list[str]]:
    """Split the keyword fields as a catalog's are split. A minus makes a keyword an exclusion.

    The keywords in `whole` are a saved segment's, which an edit must leave as they are.
    """
    keywords: dict[str, list[str]] = {"keyword": [], "not_keyword": []}
    for name in keywords:
        for typed in given.get(name, ()):
            plain, negative = ([typed], []) if typed in whole else keywords_in(typed)
            if not (plain or negative):
                raise AudienceError("empty", name)
            keywords[name] += plain
            keywords["not_keyword"] += negative
    return keywords


def _draft(wanted: Audience) -> Segment:
    """Return the segment that an audience would be saved as, or refuse the request."""
    try:
        return segment_of(wanted)
    except SegmentError as error:
        raise Refusal(400, str(error), "fault_invalid", field=error.faults[0].field) from None


def _frame(view: View, panel: Panel, wanted: Audience, values: dict[str, Any]) -> str:
    """Return the page without its result."""
    return view.html(
        "audience",
        panel=panel,
        audience=wanted,
        label=lambda name, value: label_of(view, panel, name, value),
        cautions=list(wanted.cautions(panel)),
        suggestions={} if values["saving"] else suggestions(panel, view.language),
        close_categories=lambda typed: close_categories(typed, view.language),
        **values,
    )
