"""What the internal topics `settings`, `catalog`, `erased` and `progress` hold."""

from typing import Any, Protocol, TypeVar

from pydantic import FiniteFloat, ValidationError

from streams.records.record import Versioned, refuse_newer

_VERSIONS_REMEMBERED = 100


class SharedSettings(Versioned):
    values: dict[str, Any]


class CatalogHead(Versioned):
    """Names the parts, which are written first. So a catalog takes effect whole or not at all."""

    version: str | None
    """None once the catalog has been taken away."""
    items: int
    parts: list[str]
    earlier_versions: list[str]

    def followed_by(self, version: str | None, items: int, parts: list[str]) -> "CatalogHead":
        earlier = list(filter(None, [self.version, *self.earlier_versions]))[:_VERSIONS_REMEMBERED]
        return CatalogHead(version=version, items=items, parts=parts, earlier_versions=earlier)


NO_HEAD = CatalogHead(version=None, items=0, parts=[], earlier_versions=[])


class Erased(Versioned):
    until: FiniteFloat


class Progress(Versioned):
    """Keyed by a partition of `browse`, all of whose events before `offset` are accounted for."""

    offset: int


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
