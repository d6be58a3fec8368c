"""An interest, from the day's clustering to ad delivery. Its stems are never published."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

_PUBLISHED = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Keyword(BaseModel):
    model_config = _PUBLISHED

    term: str
    weight: float = Field(description="1 for the first keyword.")
    stems: Annotated[str, SkipJsonSchema()] = Field(default="", exclude=True)
    """With spaces between them."""


class Interest(BaseModel):
    model_config = _PUBLISHED

    label: str
    weight: float = Field(description="The cluster's weight; half of it for a single page.")
    keywords: list[Keyword]
