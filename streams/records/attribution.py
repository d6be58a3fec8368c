"""Defines what was known of a user when items were shown to them, for one day."""

from typing import NamedTuple, Self

import orjson

from clustering.interests.interest import Ground


class ItemMatch(NamedTuple):
    """An item's match with one of a user's interests."""

    since: float
    """0 for an interest of earlier days. For one of the same day, the time of its first page."""
    strength: float
    by: list[Ground]
    interest: str
    """The label. It is empty if nothing speaks for the item."""
    category: str
    """The id of that interest's first category, if it has one."""


class DayMatches(NamedTuple):
    """The matches of the items that a user was shown on one day, and the user's segments."""

    items: dict[str, list[ItemMatch]]
    """Each item's matches, in order of `since`. Without any, it is not known to suit the user."""
    segments: list[tuple[float, list[str]]]
    """The user's segments from each of these times on. The first time is 0."""

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        items, segments = orjson.loads(encoded)
        return cls({id: list(map(ItemMatch._make, each)) for id, each in items.items()}, segments)

    def encode(self) -> bytes:
        return orjson.dumps(self, default=list)

    def described(self) -> dict[str, object]:
        """Return the same with a name for each value, as an export has it."""
        return {
            "items": {id: [each._asdict() for each in own] for id, own in self.items.items()},
            "segments": [{"since": since, "ids": ids} for since, ids in self.segments],
        }

    def match_at(self, item_id: str, time: float) -> ItemMatch | None:
        return next((each for each in reversed(self.items[item_id]) if each.since < time), None)

    def segments_at(self, time: float) -> list[str]:
        return next(ids for since, ids in reversed(self.segments) if since < time)
