"""A user's unexpired days as one recommendation."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Literal, Self

from pydantic import BaseModel, Field

from clustering.interests.interest import Interest, user_categories
from clustering.meaning.taxonomy import Category, audience_ids
from streams.records.results import RecommendedItem
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.recommend import MAX_ITEMS_PER_INTEREST

_DAILY_DECAY = 0.7
_KEYWORDS_EACH = 3
# Workers may run with a longer recommendations.ttl_days than this process was told.
_MIN_DAYS_READ = 60


class Current(BaseModel):
    """Each day counts 0.7 times as much as the next, and what recurs adds up."""

    user_id: str
    interests: list[Interest] = Field(description="Heaviest first. Weights add up to at most 1.")
    categories: list[Category] = Field(description="Of all the interests, heaviest first.")
    items: list[RecommendedItem] = Field(description="Those that are live now, best first.")


def current(database: ResultsDatabase, settings: Settings, user_id: str, limit: int) -> Current:
    now = datetime.now(settings.day.timezone)
    first = str(now.date() - timedelta(max(_MIN_DAYS_READ, settings.recommendations.ttl_days + 1)))
    days = [day for day in database.recommendations(user_id, first) if day.expires_at > now]
    themes = {
        (day, interest.label): interest.theme
        for day, interest in database.panel.interests(
            user_id, first, str(now.date() + timedelta(2))
        )
    }
    shares = [_DAILY_DECAY ** (days[-1].day - day.day).days for day in days]

    # The days come oldest first, so the newest gives the words.
    interests: dict[int | str, Interest] = {}
    items: dict[str, tuple[int | str, RecommendedItem]] = {}
    for day, share in zip(days, (share / sum(shares) for share in shares), strict=True):
        for interest in day.interests:
            theme = themes.get((str(day.day), interest.label), interest.label)
            weight = interest.weight * share + (
                interests[theme].weight if theme in interests else 0
            )
            interests[theme] = interest.model_copy(update={"weight": round(weight, 6)})
        for item in day.items:
            theme = themes.get((str(day.day), item.interest), item.interest)
            score = item.score * share + (items[item.id][1].score if item.id in items else 0)
            items[item.id] = theme, item.model_copy(update={"score": round(score, 6)})

    chosen, taken = [], Counter[int | str]()
    for theme, item in sorted(items.values(), key=lambda each: -each[1].score):
        is_live = (item.start or now) <= now and (item.end is None or now < item.end)
        if is_live and taken[theme] < MAX_ITEMS_PER_INTEREST:
            taken[theme] += 1
            label = interests[theme].label if theme in interests else item.interest
            chosen.append(item.model_copy(update={"interest": label}))
    heaviest = sorted(interests.values(), key=lambda interest: -interest.weight)
    categories = user_categories(heaviest)[:limit]
    return Current(
        user_id=user_id, interests=heaviest[:limit], categories=categories, items=chosen[:limit]
    )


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
