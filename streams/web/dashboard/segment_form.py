"""Holds what the dashboard's form for saving a segment carries, and links a segment to its edit."""

from typing import NamedTuple

from streams.records.digest import digest
from streams.records.segment import UNWANTED, WANTED, Segment, parse_segment
from streams.results.panel.audience import Audience

SAVED_NAMES = (*WANTED, *UNWANTED, "intent")
"""The names of an audience's values that a segment can have too."""


class SegmentForm(NamedTuple):
    """A segment that is about to be saved."""

    segment: Segment
    """Its conditions. Its name only fills that field."""
    name: str = ""
    id: str = ""
    replaces: str = ""
    """The `version_of` the segment that is being edited, or nothing for a new one."""

    def address(self) -> dict[str, object]:
        """Return the parameters of the audience's page that has these conditions."""
        conditions = self.segment.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
        return conditions | ({"edit": self.id, "replaces": self.replaces} if self.replaces else {})


def form_of(id: str, segment: Segment) -> SegmentForm:
    """Return the form with which an edit of a saved segment begins."""
    return SegmentForm(segment, segment.name, id, version_of(segment))


def version_of(segment: Segment) -> str:
    """Return a value that tells whether someone else has changed a segment during an edit."""
    return digest(segment.as_rule())


def segment_of(audience: Audience) -> Segment:
    """Return a segment with those of an audience's conditions that it can have.

    Raises SegmentError.
    """
    values = audience.values
    intents = values.get("intent", ())
    fields = {name: values.get(name) for name in SAVED_NAMES} | {
        "name": "-",
        "intent": intents[0] if len(intents) == 1 else None,
        "min_days": audience.min_days,
        "min_pages": audience.min_pages,
    }
    return parse_segment("draft", fields)
