"""The forms of a look-up's answer.

The models serve only the API's description. The answers themselves are made of plain JSON values,
which is faster.
"""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from clustering.meaning.taxonomy import Category, audience_ids
from streams.records.holdout import Group
from streams.records.results import CurrentInterest, RecommendedItem
from streams.results.lookup import Json

# A bid request gets this many of each interest's keywords.
_KEYWORDS_PER_INTEREST = 3
_SOURCE = {"id": "ashiato", "name": "Ashiato"}
# Segments belong to no registered taxonomy. So their entry has no `segtax`, but an id of its own.
_SEGMENTS_SOURCE = {"id": "ashiato-segments", "name": "Ashiato segments"}


class Current(BaseModel):
    """A user's unexpired days, merged."""

    user_id: str
    group: Group = Field(description="`control` if the user is held out. The lists are then empty.")
    as_of: datetime | None = Field(description="The time of the newest page that it counts.")
    interests: list[CurrentInterest] = Field(description="Heaviest first.")
    categories: list[Category] = Field(description="Of all the interests, heaviest first.")
    items: list[RecommendedItem] = Field(description="Those that are live now, best first.")
    segments: list[str] = Field(description="The ids of all the user's segments, in order.")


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


class SavedSegment(BaseModel):
    id: str = Field(description="The id under which the segment was saved.")


class SegmentsData(BaseModel):
    id: str = "ashiato-segments"
    name: str = "Ashiato segments"
    segment: list[SavedSegment]


class OpenRtbUser(BaseModel):
    """The `user` object of an OpenRTB 2.6 bid request. The panel id is left out of it."""

    kwarray: list[str]
    data: list[Data | AudienceData | SegmentsData]


class OpenRtb25User(BaseModel):
    """The `user` object for OpenRTB 2.5 and for Prebid, whose bidders read `keywords`."""

    keywords: str = Field(description="With commas between them.")
    data: list[Data | AudienceData | SegmentsData]


def as_openrtb(answer: Json) -> Json:
    """Return a look-up's answer as an `OpenRtbUser`."""
    interests, data = answer["interests"], list[Json]()
    keywords = [k["term"] for each in interests for k in each["keywords"][:_KEYWORDS_PER_INTEREST]]
    weights = {each["label"]: each["weight"] for each in reversed(interests)}
    if weights:
        segments = [{"id": name, "name": name, "value": f"{w:.4f}"} for name, w in weights.items()]
        data.append(_SOURCE | {"segment": segments[::-1]})
    if ids := audience_ids(each["id"] for each in answer["categories"]):
        data.append(_SOURCE | {"ext": {"segtax": 4}, "segment": [{"id": id} for id in ids]})
    if answer["segments"]:
        data.append(_SEGMENTS_SOURCE | {"segment": [{"id": id} for id in answer["segments"]]})
    return {"kwarray": list(dict.fromkeys(keywords)), "data": data}


def as_openrtb_2_5(answer: Json) -> Json:
    """Return a look-up's answer as an `OpenRtb25User`.

    It is valid in OpenRTB 2.6 too, which allows either `keywords` or `kwarray`, but not both.
    """
    user = as_openrtb(answer)
    keywords = dict.fromkeys(keyword.replace(",", "") for keyword in user["kwarray"])
    return {"keywords": ",".join(keywords), "data": user["data"]}
