"""What the API says of a user now."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Literal, Self

from pydantic import BaseModel, Field

from clustering.interests.interest import user_categories
from clustering.meaning.taxonomy import Category, audience_ids
from streams.catalog.items import standing
from streams.records.results import CurrentInterest, CurrentRecord, RecommendedItem
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.merge import merge_days
from streams.stages.recommend import MAX_ITEMS_PER_INTEREST

_KEYWORDS_EACH = 3
# The days may have been stored under a longer recommendations.ttl_days than this process was told.
_MIN_DAYS_READ = 60


class Current(BaseModel):
    """The unexpired days, merged."""

    user_id: str
    as_of: datetime | None = Field(description="The time of the newest page in it, if known.")
    interests: list[CurrentInterest] = Field(description="Heaviest first.")
    categories: list[Category] = Field(description="Of all the interests, heaviest first.")
    items: list[RecommendedItem] = Field(description="Those that are live now, best first.")


_Parts = tuple[list[CurrentInterest], list[RecommendedItem]]


def current(database: ResultsDatabase, settings: Settings, user_id: str, limit: int) -> Current:
    now = datetime.now(UTC)
    if record := database.current_record(user_id):
        interests, items = _unexpired(record, now)
    else:
        interests, items = _of_stored_days(database, settings, user_id, now)
    return Current(
        user_id=user_id,
        as_of=record.as_of if record else None,
        interests=interests[:limit],
        categories=user_categories(interests)[:limit],
        items=items[:limit],
    )


def _unexpired(record: CurrentRecord, now: datetime) -> _Parts:
    """Time passes also while no worker runs."""
    newest = record.as_of.date()
    interests = [
        each for each in record.interests if now < record.expires_at - (newest - each.last_day)
    ]
    labels = {each.label for each in interests}
    return interests, [i for i in record.items if i.interest in labels and _is_live(i, now)]


def _of_stored_days(
    database: ResultsDatabase, settings: Settings, user_id: str, now: datetime
) -> _Parts:
    """Without a record, the items are those of the days' recommendations."""
    first = now.date() - timedelta(max(_MIN_DAYS_READ, settings.recommendations.ttl_days + 2))
    days = {d.day: d for d in database.recommendations(user_id, str(first)) if d.expires_at > now}
    stored = database.day_interests(user_id, str(min(days, default=date.max)))
    strands = merge_days([each for each in stored if each.day in days])
    offers = [
        item.model_copy(
            update={
                "interest": merged.label,
                "score": round(merged.weight * min(1, item.score / part.weight), 6),
            }
        )
        for merged, parts in strands
        for day, part in parts
        for item in days[day].items
        if item.interest == part.label and _is_live(item, now)
    ]
    items: dict[str, RecommendedItem] = {}
    taken = Counter[str]()
    for item in sorted(offers, key=lambda item: -item.score):
        if item.id not in items and taken[item.interest] < MAX_ITEMS_PER_INTEREST:
            items[item.id] = item
            taken[item.interest] += 1
    return [strand.interest for strand in strands], list(items.values())


def _is_live(item: RecommendedItem, now: datetime) -> bool:
    return standing(item.start, item.end, now) == "live"


class Segment(BaseModel):
    id: str
    name: str
    value: str = Field(description="The interest's weight.")


class Data(BaseModel):
    id: str = "ashiato"
    name: str = "Ashiato"
    segment: list[Segment]


class AudienceSegment(BaseModel):
    id: str = Field(description="In the Interest branch of the IAB Audience Taxonomy 1.1.")


class Taxonomy(BaseModel):
    segtax: Literal[4] = 4


class AudienceData(BaseModel):
    id: str = "ashiato"
    name: str = "Ashiato"
    ext: Taxonomy
    segment: list[AudienceSegment]


class OpenRtbUser(BaseModel):
    """The `user` object of an OpenRTB 2.6 bid request. The panel id is left out of it."""

    kwarray: list[str]
    data: list[Data | AudienceData]

    @classmethod
    def of(cls, found: Current) -> Self:
        keywords = (k.term for each in found.interests for k in each.keywords[:_KEYWORDS_EACH])
        segments = {
            each.label: Segment(id=each.label, name=each.label, value=f"{each.weight:.4f}")
            for each in reversed(found.interests)
        }
        data: list[Data | AudienceData] = []
        if segments:
            data.append(Data(segment=list(segments.values())[::-1]))
        if audiences := [AudienceSegment(id=id) for id in audience_ids(found.categories)]:
            data.append(AudienceData(ext=Taxonomy(), segment=audiences))
        return cls(kwarray=list(dict.fromkeys(keywords)), data=data)
