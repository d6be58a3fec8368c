"""What the internal topics `settings`, `catalog` and `erased` hold."""

from typing import Any, Protocol, TypeVar

from pydantic import FiniteFloat, ValidationError

from streams.records.record import Versioned, refuse_newer


class SharedSettings(Versioned):
    values: dict[str, Any]


class CatalogHead(Versioned):
    """Names the parts, which are written first. So a catalog takes effect whole or not at all."""

    version: str | None
    """None once the catalog has been taken away."""
    items: int
    parts: list[str]
    earlier_versions: list[str]


class Erased(Versioned):
    until: FiniteFloat


class _Received(Protocol):
    topic: str
    value: bytes


Kept = TypeVar("Kept", bound=Versioned)


def decode(model: type[Kept], message: _Received | None) -> Kept | None:
    """None for no record, or a stray one. One from a later release is an error."""
    if message is None:
        return None
    try:
        return model.model_validate_json(message.value)
    except ValidationError:
        refuse_newer(message.value, message.topic)
        return None
