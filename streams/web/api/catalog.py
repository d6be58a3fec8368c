"""The calls that read and replace the catalog."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from streams.catalog.items import Item
from streams.catalog.remarks import CatalogError, Remark
from streams.web.publishing import MAX_UPLOAD_BYTES, catalog_in_use, preview, publish
from streams.web.spreadsheet import csv_response
from streams.web.state import TheState, allow, read_body

_MOST_TOLD = 1000

router = APIRouter(prefix="/v1/catalog")


class Problem(BaseModel):
    row: int | None = Field(description="As a spreadsheet counts; in a feed, the entry's number.")
    column: str | None
    problem: str


class Refused(BaseModel):
    detail: str
    rows: list[Problem] = Field(description=f"The first {_MOST_TOLD:,}.")


class Outcome(BaseModel):
    published: bool
    version: str | None = Field(description="As recommendations will name it.")
    items: int
    added: list[str] = Field(description="Ids.")
    changed: list[str]
    withdrawn: list[str]
    notes: list[str] = Field(description=f"As from `catalog check`: the first {_MOST_TOLD:,}.")


@router.get(
    "",
    dependencies=[allow("catalog", "analyst")],
    response_model=list[Item],
    responses={200: {"content": {"text/csv": {}}}, 404: {"description": "There is none."}},
)
def get_catalog(state: TheState, format: Literal["json", "csv"] = "json") -> Response:
    """As a file that `PUT` and `catalog check` read. Fields at their default are left out."""
    if (catalog := catalog_in_use(state)).version is None:
        raise HTTPException(404, "there is no catalog yet")
    if format == "json":
        return JSONResponse(catalog.rows())
    columns = list(Item.model_fields)
    rows = ([_cell(row.get(name, "")) for name in columns] for row in catalog.rows())
    return csv_response(f"catalog {catalog.version}", columns, rows)


@router.put(
    "",
    dependencies=[allow("catalog")],
    response_model=Outcome,
    openapi_extra={"requestBody": {"required": True, "content": {"*/*": {}}}},
    responses={
        400: {"model": Refused, "description": "Nothing was changed."},
        413: {"description": "Over 64 MiB. The file may be gzipped."},
    },
)
async def put_catalog(
    request: Request, state: TheState, dry_run: bool = False, yes: bool = False
) -> Outcome | Response:
    """The body is any file that `catalog check` reads. One without items needs `yes`."""
    try:
        found = await preview(state, await read_body(request, MAX_UPLOAD_BYTES))
        if not (found.catalog.items or yes or dry_run):
            raise CatalogError("the catalog", [Remark("no_items")])
    except CatalogError as error:
        rows = [
            Problem(row=each.row or None, column=each.column or None, problem=each.text())
            for each in error.mistakes[:_MOST_TOLD]
        ]
        return JSONResponse(Refused(detail=error.lines[0], rows=rows).model_dump(), 400)
    if not dry_run:
        await publish(state, found.catalog)
    return Outcome(
        published=not dry_run,
        version=found.catalog.version,
        items=len(found.catalog.items),
        added=[item.id for item in found.change.added],
        changed=[item.id for item, _ in found.change.changed],
        withdrawn=[item.id for item in found.change.withdrawn],
        notes=list(map(str, found.notes[:_MOST_TOLD])),
    )


def _cell(value: object) -> object:
    return ";".join(value) if isinstance(value, list) else "false" if value is False else value
