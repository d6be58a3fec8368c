"""Defines the groups of the experiment, and the form of a held-out user's published records.

Consumers of the topics are ad delivery too. So a held-out user's record has empty lists, and a
consumer that knows nothing of the experiment honours it. The true record lies within, since the
panel and the report must know which segments and items that user would have had.
"""

from typing import Literal, Self

from pydantic import Field

from streams.records.record import Versioned

Group = Literal["treatment", "control"]


class Delivered(Versioned):
    """A record for ad delivery. Only a held-out user's has these fields."""

    group: Group = Field(
        default="treatment",
        exclude_if=lambda group: group == "treatment",
        description="`control` if the user is held out, and otherwise absent.",
    )
    withheld: Self | None = Field(
        default=None,
        exclude_if=lambda record: record is None,
        description="What a held-out user would have had. Serving ads by it spoils the lift.",
    )

    def for_group(self, group: Group) -> Self:
        """Return the record as it is published for a user of this group."""
        if group == "treatment":
            return self
        emptied = {name: type(value)() for name, value in self if isinstance(value, list | dict)}
        return self.model_copy(update={**emptied, "group": group, "withheld": self})

    def whole(self) -> Self:
        """Return the record with all that was withheld. It keeps its group."""
        return self.withheld.model_copy(update={"group": self.group}) if self.withheld else self
