"""Gives a look-up's answer as key-values for Google Ad Manager."""

import re
from hashlib import sha256

from pydantic import BaseModel, Field

from streams.results.lookup import Json

# Ad Manager takes no longer value.
_MAX_VALUE_CHARS = 40
# Ad Manager reserves most punctuation, and commas, spaces, & and % would need care in an ad tag.
_UNSAFE = re.compile(r"[^A-Za-z0-9_.:/-]+")
# With this many hex digits, two of a million ids have the same hash once in 500 catalogs.
_HASH_CHARS = 12


class KeyValues(BaseModel):
    """Page-level targeting for Google Ad Manager."""

    ashiato_seg: list[str] = Field(description="The ids of the user's segments.")
    ashiato_cat: list[str] = Field(description="Ids of the IAB Content Taxonomy 3.1.")
    ashiato_item: list[str] = Field(description="Items' ids, rewritten where Ad Manager needs it.")


def as_key_values(answer: Json) -> Json:
    """Return a look-up's answer as `KeyValues`."""
    return {
        "ashiato_seg": answer["segments"],
        "ashiato_cat": [category["id"] for category in answer["categories"]],
        "ashiato_item": [item_value(item["id"]) for item in answer["items"]],
    }


def item_value(item_id: str) -> str:
    """Return the value that stands for an item in Ad Manager.

    It is the id itself if Ad Manager takes that. Otherwise it is as much of the id as can stay, and
    a hash that keeps it apart from other ids.
    """
    if len(item_id) <= _MAX_VALUE_CHARS and not _UNSAFE.search(item_id):
        return item_id
    readable = _UNSAFE.sub("-", item_id)[: _MAX_VALUE_CHARS - _HASH_CHARS - 1].strip("-")
    digest = sha256(item_id.encode()).hexdigest()[:_HASH_CHARS]
    return f"{readable}_{digest}" if readable else digest
