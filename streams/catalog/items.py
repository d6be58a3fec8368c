"""An item of the catalog: an ad, a product or other content."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Standing = Literal["live", "scheduled", "ended", "withdrawn"]


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    title: str
    description: str = ""
    url: str = ""
    keywords: tuple[str, ...] = ()
    negative_keywords: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    group: str = ""
    match: Literal["broad", "words"] = "broad"
    start: datetime | None = None
    end: datetime | None = None
    """The first moment at which it is not live."""
    bid: float = Field(default=0, allow_inf_nan=False)
    active: bool = True

    @property
    def product(self) -> tuple[str, str]:
        """The same for the variants of a group, and for no other items."""
        return self.group, "" if self.group else self.id

    def standing(self, at: datetime) -> Standing:
        return standing(self.start, self.end, at) if self.active else "withdrawn"

    def is_live_between(self, start: datetime, end: datetime) -> bool:
        return self.active and max(self.start or start, start) < min(self.end or end, end)


def standing(start: datetime | None, end: datetime | None, at: datetime) -> Standing:
    return "scheduled" if start and at < start else "ended" if end and end <= at else "live"
