"""Answers the call that ad servers make."""

from collections.abc import Callable
from typing import Any

import orjson
from fastapi import APIRouter, HTTPException, Request, Response

from streams.results.lookup import Json, look_up_for_ads
from streams.web.api.answers import Current, OpenRtb25User, OpenRtbUser, as_openrtb, as_openrtb_2_5
from streams.web.api.key_values import KeyValues, as_key_values
from streams.web.state import admit

_DEFAULT_LIMIT = 20
_MAX_LIMIT = 1000
_DEFAULT_FORMAT = "json"
_FORMATS: dict[str, Callable[[Json], Json]] = {
    _DEFAULT_FORMAT: lambda answer: answer,
    "openrtb": as_openrtb,
    "openrtb2.5": as_openrtb_2_5,
    "keyvalues": as_key_values,
}
# The other formats are passed on to bidders, who must treat a held-out user as any unknown one. So
# only the default format names the group in its body, and all name it in this header.
_GROUP_HEADER = "Ashiato-Group"
# The call reads its parameters itself, since FastAPI would take as long for that as the look-up
# does. These describe them in /openapi.json.
_SCHEMAS: dict[str, dict[str, Any]] = {
    "user_id": {"type": "string"},
    "limit": {"type": "integer", "minimum": 1, "maximum": _MAX_LIMIT, "default": _DEFAULT_LIMIT},
    "format": {"type": "string", "enum": list(_FORMATS), "default": _DEFAULT_FORMAT},
}
_PARAMETERS = [
    {"name": name, "in": "query", "required": False, "schema": schema}
    | ({"in": "path", "required": True} if name == "user_id" else {})
    for name, schema in _SCHEMAS.items()
]

router = APIRouter(prefix="/v1")


@router.get(
    "/users/{user_id:path}/recommendations",
    response_model=Current | OpenRtbUser | OpenRtb25User | KeyValues,
    openapi_extra={"parameters": _PARAMETERS, "security": [{"HTTPBearer": []}]},
    responses={503: {"description": "The service has not caught up with the topics."}},
)
async def get_recommendations(request: Request) -> Response:
    """Give the user's current record. An unknown or held-out user has empty lists."""
    admit(request, ("ads", "analyst"))
    (state := request.app.state.ashiato).require_fresh()
    user_id, query = request.path_params["user_id"], request.query_params
    given, form = query.get("limit", str(_DEFAULT_LIMIT)), query.get("format", _DEFAULT_FORMAT)
    if not (given.isascii() and given.isdigit() and 1 <= (limit := int(given[:9])) <= _MAX_LIMIT):
        raise HTTPException(400, f"limit: it should be a number from 1 to {_MAX_LIMIT}")
    if form not in _FORMATS:
        raise HTTPException(400, f"format: it should be one of {', '.join(_FORMATS)}")
    answer = state.writer.look(
        lambda file: look_up_for_ads(file, state.shared, user_id, limit),
        by_analyst=request.state.role == "analyst",
    )
    body, headers = orjson.dumps(_FORMATS[form](answer)), {_GROUP_HEADER: answer["group"]}
    return Response(body, headers=headers, media_type="application/json")
