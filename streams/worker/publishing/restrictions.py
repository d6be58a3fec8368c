"""Tells how a member's record restricts one of their days, and so which results must not be out."""

from datetime import date
from math import floor

from storage.window.days import DayState
from storage.window.pages import DayKey
from streams.kafka.broker import Topic
from streams.records.digest import digest
from streams.records.member import Member
from streams.records.member_changes import PURPOSES
from streams.records.times import day_end, day_start
from streams.settings import Settings

_NO_ADS = "no ads"


class Restrictions:
    """What a member's record means for one day."""

    def __init__(self, member: Member, key: DayKey, settings: Settings) -> None:
        self._member = member
        purposes = member.purposes(settings.privacy.require_consent)
        self.has_ads, self.has_research = "ads" in purposes, "research" in purposes
        day, zone = date.fromisoformat(key.day), settings.day.timezone
        self.pauses = [
            (start, end)
            for start, end in member.unkept_spans
            if floor(start) < day_end(day, zone).timestamp()
            and day_start(day, zone).timestamp() < end
        ]
        """The times within the day of which no page is kept."""
        is_changed = self.pauses or member.removals.version
        self.of_interests = digest(self.pauses, member.removals.version) if is_changed else ""
        """A name for all that changes the day's interests. It is empty if nothing does."""
        withdrawals = {each: member.withdrawn_at(each) for each in PURPOSES if each not in purposes}
        self.name = self.of_interests
        """A name for all of this, as a day's mark has it. It is empty if nothing is restricted."""
        if withdrawals:
            self.name = f"{_NO_ADS * (not self.has_ads)} {digest(self.of_interests, withdrawals)}"

    @property
    def withheld_topics(self) -> set[Topic]:
        """The topics on which the day has no record."""
        topics: dict[Topic, bool] = {
            "profiles": self.has_research,
            "recommendations": self.has_ads,
            "interests": self.has_ads or self.has_research,
        }
        return {topic for topic, is_allowed in topics.items() if not is_allowed}

    def is_unknown_to_ads(self, state: DayState) -> bool:
        """Say whether `recommendations` surely has no record of the day, and is to get none.

        It then gets no tombstone either, which would tell ad delivery of the user and their day.
        """
        if self.has_ads or (state.settings_version and not state.restrictions.startswith(_NO_ADS)):
            return False
        # Otherwise a worker may have published the day, and have ended before it wrote the mark.
        began_later = state.first_arrival > self._member.withdrawn_at("ads")
        return began_later or state.restrictions == self.name

    def outdated_topics(self) -> set[Topic]:
        """Return the topics on which a record from before these restrictions must not stay."""
        topics = self.withheld_topics
        if self.of_interests:
            topics |= {"interests", "recommendations"}
        return topics | {"profiles"} if self.pauses else topics
