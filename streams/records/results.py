"""Defines the results: profiles, recommendations and current records, and a day's interests."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, field_validator

from clustering.interests.interest import Ground, Intent, Interest
from clustering.meaning.taxonomy import Category
from streams.errors import Reason
from streams.records.holdout import Delivered
from streams.records.record import Record, Versioned

SettingsVersion = Annotated[
    str, Field(description="A hash of the release and settings behind this.")
]
Role = Literal["core", "attached", "single"]
SkipReason = Literal[
    "no_text", "private", "error_page", "bot_check", "needs_javascript", "front_page"
]


class PublicKeyword(Record, from_attributes=True):
    """A term that describes a cluster or an interest."""

    term: str
    weight: float = Field(description="1 for the first keyword.")


class PublicInterest(Record, from_attributes=True):
    """A cluster as ad delivery sees it."""

    # `model_validate` makes it from an `Interest`, and takes only the fields that are named here.
    label: str
    weight: float = Field(
        description="Its share of the distinct pages that ad delivery may see; half for a single."
    )
    keywords: list[PublicKeyword]
    categories: list[Category] = Field(
        default=[], description="Up to three, the best first. Never a special one."
    )
    intent: Intent = Field(
        default="reading", description="Whether the user is looking for something to buy."
    )


class ClusterPage(Record):
    """A page in a cluster."""

    event_id: str
    timestamp: datetime
    url: str = Field(description="Without credentials, query, fragment and secrets.")
    title: str
    role: Role = Field(description="Placed in phase 1, in phase 2, or a cluster of its own.")


class Cluster(Record):
    """The pages of a day that are about one subject."""

    label: str
    weight: float = Field(description="The cluster's share of the day's distinct pages.")
    sensitive: bool = Field(
        description="If so, label, keywords, categories, phrases, URLs and titles are empty."
    )
    keywords: list[PublicKeyword]
    categories: list[Category] = Field(default=[], description="Up to three, the best first.")
    phrases: list[str] = Field(description="Up to three, as the pages have them.")
    pages: list[ClusterPage]


class Skipped(Record):
    """An event that was not clustered."""

    event_id: str
    reason: SkipReason


class _UserDay(Versioned):
    """A record of one user's day."""

    user_id: str
    day: date

    @property
    def key(self) -> bytes:
        return f"{self.user_id}/{self.day}".encode()


class Profile(_UserDay):
    """A user's day as clusters of pages, heaviest first."""

    revision: int = Field(description="The number of events that the day holds.")
    settings_version: SettingsVersion
    clusters: list[Cluster]
    skipped: list[Skipped]
    dropped: int = Field(description="The number of events past the day's limit.")


class RecommendedItem(Record):
    """An item of the catalog that suits one of a user's interests."""

    id: str
    title: str
    url: str
    score: float = Field(
        description="In a current record, how likely the user is to choose it, as in a ranking. "
        "In a day's recommendation, the interest's weight times the strength."
    )
    strength: float | None = Field(
        default=None,
        description="From 0 to 1: the chance that its advertiser would accept the match. "
        "Null in a record of release 0.2 or earlier.",
    )
    interest: str = Field(description="The label of the interest that matched best.")
    matched: list[str] = Field(description="That interest's keywords that matched.")
    by: list[Ground] = Field(default=["words"], description="What spoke for it.")
    start: datetime | None
    end: datetime | None = Field(description="The first moment at which the item is not live.")


class Recommendation(Delivered, _UserDay):
    """A user's day for ad delivery. It holds no browsed URL or title."""

    revision: int = Field(description="The number of the day's pages that ad delivery may see.")
    settings_version: SettingsVersion
    expires_at: datetime
    catalog_version: str | None
    interests: list[PublicInterest]
    items: list[RecommendedItem]
    unmatched: list[str] | None = Field(
        default=None,
        description="The labels of the interests that no live item suits, though one might.",
    )


class DayInterests(_UserDay):
    """All that matching and merging need of a day. Nothing sensitive gets this far."""

    revision: int
    """The number of pages that ad delivery may see. The other fields count only those, too."""
    pages: int
    """The number of distinct ones, of which the interests' weights are shares."""
    newest: datetime | None
    """None if there is no such page."""
    interests: list[Interest]

    @field_validator("interests", mode="before")
    @classmethod
    def _without_tragedies(cls, interests: object) -> object:
        """Release 0.2 stored news of disasters as interests, with a mark."""
        if not isinstance(interests, list):
            return interests
        return [each for each in interests if not (type(each) is dict and each.get("is_tragic"))]

    @field_validator("interests")
    @classmethod
    def _numbered(cls, interests: list[Interest]) -> list[Interest]:
        return [each.model_copy(update={"id": id}) for id, each in enumerate(interests)]

    def encode(self) -> bytes:
        """Return the record as JSON. An interest's id is its place, which need not be stored."""
        return self.model_dump_json(exclude={"interests": {"__all__": {"id"}}}).encode()


class CurrentInterest(PublicInterest):
    """An interest over all of a user's unexpired days."""

    weight: float = Field(description="By its pages and their age. A user's add up to less than 1.")
    first_day: date
    last_day: date
    days: int = Field(description="The number of days on which the user had it.")
    pages: int | None = Field(
        default=None,
        description="The sum of its distinct pages on each day. With 1, it is no lasting interest. "
        "Null in a record of an earlier release.",
    )


class CurrentRecord(Delivered):
    """A user's unexpired days, merged for ad delivery. It holds no browsed URL or title."""

    user_id: str
    as_of: datetime = Field(description="The time of the newest page that ad delivery may see.")
    expires_at: datetime = Field(description="When the newest day with an interest expires.")
    settings_version: SettingsVersion
    interests: list[CurrentInterest] = Field(description="Heaviest first.")
    categories: list[Category] = Field(description="Of all those interests, heaviest first.")
    items: list[RecommendedItem] = Field(description="Those that are live, best first.")
    segments: list[str] = Field(
        default=[], description="The ids of the segments that the user is in, in order."
    )
    segments_until: dict[str, datetime] = Field(
        default={},
        description="For each of those that the user leaves before `expires_at`, if no further "
        "page comes, the time at which they do.",
    )


class Failure(Record):
    """An event that was rejected or lost, by its place in the log."""

    reason: Reason
    detail: str
    topic: str
    partition: int
    offset: int
    count: int = Field(default=1, description="Of records from `offset` on; more than 1 on expiry.")

    def __str__(self) -> str:
        return f"{self.topic}:{self.partition}@{self.offset}: {self.reason}: {self.detail}"


class DayResult(NamedTuple):
    """The three records that are made of one day."""

    profile: Profile
    recommendation: Recommendation
    interests: DayInterests


class AllowedResult(NamedTuple):
    """A day's records, without those of a purpose that its member has withdrawn."""

    profile: Profile | None
    recommendation: Recommendation | None
    interests: DayInterests


def user_categories(interests: Iterable[PublicInterest]) -> list[Category]:
    """Return the categories of a user's interests, the heaviest first.

    A category gets the weight of each interest that has it, times its own weight in that interest.
    """
    totals: defaultdict[str, float] = defaultdict(float)
    for interest in interests:
        for category in interest.categories:
            totals[category.id] += interest.weight * category.weight
    categories = [Category.of(id, round(total, 6)) for id, total in totals.items()]
    return sorted(categories, key=lambda category: (-category.weight, category.id))
