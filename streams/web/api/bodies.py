"""Describes the body of a call in /openapi.json.

A call reads its body itself, once the token is checked and within a limit. So FastAPI does not know
of the body.
"""

from typing import Any

from pydantic import BaseModel


def takes(model: type[BaseModel], *, many: bool = False) -> dict[str, Any]:
    """Describe a body of one JSON object. With `many`, an array or JSON Lines will do too."""
    one = model.model_json_schema()
    schema = {"oneOf": [one, {"type": "array", "items": one}]} if many else one
    lines = {"application/x-ndjson": {"schema": {"type": "string"}}} if many else {}
    content = {"application/json": {"schema": schema}, **lines}
    return {"requestBody": {"required": True, "content": content}}
