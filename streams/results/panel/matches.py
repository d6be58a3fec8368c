"""Tells how strongly an item or a draft matched each user, and whom each floor would leave.

*Matches* are a query for the `HIT` of each interest that was matched, with its `strength` and its
`grounds`. A strength is null where an earlier release made the match.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from clustering.arrays import Integers
from clustering.interests.interest import Ground
from storage.window.pages import DayKey
from streams.results.counting import GROUND_BITS
from streams.results.panel.audience import Audience
from streams.results.panel.conditions import offers_of
from streams.results.panel.members import Member, Members
from streams.results.panel.panel import Panel
from streams.results.panel.tables import Arrays

FLOORS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
"""The floors of strength for which a page tells the reach."""


def offered(panel: Panel, ids: list[str]) -> str:
    """Return the matches by which these items were recommended."""
    return f"from {panel.tables.keep(offers_of(panel, ids))}"


def reaching(matches: str, floor: float | None) -> str:
    """Return the matches that reach a floor, or all of them."""
    return matches if floor is None else f"from ({matches}) where strength >= '{floor}'::double"


class MatchedMember(Member):
    strength: float | None = Field(description="Of the user's strongest match in the range.")
    by: list[Ground] = Field(description="What spoke for that match.")
    interest: str = Field(description="The label of that match's interest.")

    def cells(self) -> list[object]:
        strength = "" if self.strength is None else self.strength
        return [*super().cells(), strength, " ".join(self.by), self.interest]

    def grounds(self) -> str:
        by = f", by {' and '.join(self.by)}" if self.by else ""
        return f"strength {self.strength:.2f} for {self.interest}{by}"


class MatchedMembers(Members):
    """The users whom an item has matched, each with their strongest match."""

    columns = tuple(MatchedMember.model_fields)

    def __init__(self, panel: Panel, audience: Audience, matches: str) -> None:
        """Find the users of `matches` who fit the audience too."""
        super().__init__(panel, audience, matches)
        self._matches = matches

    @cached_property
    def _strongest(self) -> Arrays:
        """Each member's strongest match, by number. Of equals it is the earliest."""
        return self._panel.tables.arrays(
            f"""select ifnull(strength, 'nan') as strength, grounds, day::varchar as day,
                ifnull(rank, -1) as rank
            from (select distinct on (user) user, strength, grounds, day, rank
                from ({self._matches}) semi join {self.table} using (user)
                order by user, strength desc nulls last, day, rank, grounds)
            order by user"""
        )

    def keenest_first(self) -> Integers:
        """Return the members, those with the strongest matches first."""
        users = super().keenest_first()
        return users[np.argsort(-self._strongest["strength"][self._places(users)], kind="stable")]

    def described(self, users: Sequence[int] | Integers) -> Iterator[MatchedMember]:
        for place, member in self._described(users):
            strength, grounds, day, rank = (each.item(place) for each in self._strongest.values())
            interests = self._panel.database.panel.day(DayKey(member.user_id, day))["interests"]
            yield MatchedMember(
                **vars(member),
                strength=None if np.isnan(strength) else strength,
                by=[ground for ground, bit in GROUND_BITS.items() if grounds & bit],
                interest=interests[rank]["label"] if 0 <= rank < len(interests) else "",
            )


def users_reached(panel: Panel, audience: Audience, matches: str) -> int:
    """Count the users of some matches who fit an audience too."""
    return Members(panel, audience, matches).count


def users_by_floor(
    panel: Panel, audience: Audience, matches: str, floors: Sequence[float | None]
) -> list[int]:
    """Count `users_reached` at each of some floors. None is no floor."""
    if audience.values:  # A narrowing goes by the days and themes of the matches that are left.
        return [users_reached(panel, audience, reaching(matches, floor)) for floor in floors]
    query = f"select ifnull(max(strength), 'nan') as strength from ({matches}) group by user"
    strongest = panel.tables.arrays(query)["strength"]
    return [len(strongest) if each is None else int((strongest >= each).sum()) for each in floors]
