"""Finds the users who fit an audience."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from clustering.arrays import Flags, Integers
from storage.results.column_tables import HIT
from streams.results.panel.audience import CONDITIONS, EXCLUSIONS, NARROWINGS, Audience
from streams.results.panel.conditions import EVERY_INTEREST, any_of, hits, in_theme
from streams.results.panel.panel import Panel

# The ids of so many members are looked up at a time.
_BATCH_USERS = 2000


class Member(BaseModel):
    user_id: str
    days: int = Field(description="On how many days any condition held, or else they browsed.")
    last_day: date
    why: dict[str, list[str]] = Field(description="By name, the given values that held.")

    def cells(self) -> list[object]:
        """Return the fields' values, in order, as a row of a CSV has them."""
        return [self.user_id, self.days, str(self.last_day), self._why()]

    def grounds(self) -> str:
        """Return in a few words why the user is a member."""
        return self._why()

    def _why(self) -> str:
        return "; ".join(f"{name}: {', '.join(values)}" for name, values in self.why.items())


class Overlap(NamedTuple):
    """How the members of two audiences compare."""

    both: int
    only_first: int
    only_second: int


class Members:
    """The users of a panel who fit an audience. Users are held by their numbers."""

    columns = tuple(Member.model_fields)
    """The names of the cells of each member."""

    def __init__(self, panel: Panel, audience: Audience, draft: str | None = None) -> None:
        """Find them. `draft` is one more condition: a query for the interests that it would reach.

        The texts of `about` must have been matched: see `Scans.descriptions`.
        """
        self._panel, self._audience = panel, (audience := audience.settled(panel))
        values, tables = audience.values, panel.tables
        self._segments = {id: Members(panel, each) for id, each in audience.segments(panel).items()}
        self._by_value = {
            name: {value: self._of_intent(hits(panel, name, value)) for value in values[name]}
            for name in CONDITIONS
            if name in values
        }
        by_name = [any_of(queries.values()) for queries in self._by_value.values()]
        by_name += [self._of_intent(f"select {HIT} from ({draft})")] if draft else []
        through_segments = (each.hits for each in self._segments.values() if each.hits)
        self.hits: str = any_of([*by_name, *through_segments])
        """A query for the interests that meet any condition, also of users who do not fit."""
        self.is_everyone = not draft and audience == Audience({})
        self.table = tables.keep(self._fitting(by_name))
        """The name of a table of each member's `user` and `days`, a bit a day, the newest first."""
        self.count = tables.number(f"select count(*) from {self.table}")

    def _of_intent(self, query: str) -> str:
        """Return a query for those of another query's interests that have the audience's intent."""
        intents = self._audience.values.get("intent", ())
        if len(intents) != 1:
            return query
        return f"from ({query}) where is_shopping = {intents[0] == 'shopping'}"

    def _fitting(self, by_name: list[str]) -> str:
        """Return the query that makes `table`. `by_name` has the hits of each condition."""
        audience, values = self._audience, self._audience.values
        if not by_name:
            # Only someone's interests tell against them, so hidden pages select nobody.
            asks_of_interests = values.keys() & {"intent", *EXCLUSIONS} or audience.min_pages > 1
            if asks_of_interests or audience.min_days > 1:
                by_name = [self._of_intent(EVERY_INTEREST)]
            elif not self._segments:
                by_name = ["select day, user from users"]
        holding = list(map(self._days_by_user, by_name))
        if self._segments:
            in_any = any_of(f"from {each.table}" for each in self._segments.values())
            holding.append(f"select user, bit_or(days) as days from ({in_any}) group by user")
        fitting = holding[0]
        if len(holding) > 1:
            fitting = f"""select user, bit_or(days) as days from ({any_of(holding)})
                group by user having count(*) = {len(holding)}"""
        allowed = [
            self._allowed(name, value)
            for name in (*EXCLUSIONS, *NARROWINGS)
            for value in values.get(name, ())
        ]
        return f"select * from ({fitting}) where {' and '.join(allowed) or 'true'}"

    def _days_by_user(self, query: str) -> str:
        """Return a query for the users who have enough days and pages among some hits."""
        min_days, min_pages = self._audience.min_days, self._audience.min_pages
        enough = f"bit_count(days) >= {min_days}"
        if min_pages > 1:
            query = f"select distinct day, user, rank, pages from ({query})"
            enough += f" and sum(pages) >= {min_pages}"
        days = self._panel.days
        ages = f"""select unnest({self._panel.tables.value(days[::-1])}::date[]) as day,
            unnest(range({len(days)})) as age"""
        return f"""select user, bitstring_agg(age, 0, {max(len(days) - 1, 0)}) as days
            from ({query}) join ({ages}) using (day) group by user having {enough}"""

    def _allowed(self, name: str, value: str) -> str:
        """Return the condition on which an exclusion or a narrowing lets a user stay."""
        if name == "on":
            return self.fitted_on([value])
        if name == "via":
            via = in_theme(self._panel, self.hits, value) if self.hits else "select null as user"
            return f"user in (select user from ({via}))"
        sense, _, condition = name.partition("_")
        among = f"(select user from ({hits(self._panel, condition, value)}))"
        return f"user not in {among}" if sense == "not" else f"user in {among}"

    def fitted_on(self, days: Sequence[str]) -> str:
        """Return the condition for the rows of `table` whose member fitted on any of these days."""
        bits = "".join(str(int(day in days)) for day in reversed(self._panel.days))
        if bits.count("1") == 1:  # This is several times as quick.
            return f"get_bit(days, {bits.index('1')}) = 1"
        return f"bit_count(days & '{bits or 0}'::bit) > 0"

    def overlap(self, other: "Members") -> Overlap:
        """Compare these members with those of another audience of the same panel."""
        query = f"select count(*) from {self.table} semi join {other.table} using (user)"
        both = self._panel.tables.number(query)
        return Overlap(both, self.count - both, other.count - both)

    # Lists of the members

    @cached_property
    def _figures(self) -> dict[str, Integers]:
        """Each member's number, their count of days, and the age of the last, by number."""
        query = f"""select user, bit_count(days) as days, bit_position('1', days) - 1 as age
            from {self.table} order by user"""
        return dict(self._panel.tables.arrays(query))

    @property
    def numbers(self) -> Integers:
        return self._figures["user"]

    def _places(self, users: Sequence[int] | Integers) -> Integers:
        """Return these members' positions among all, which are in order of number."""
        return self.numbers.searchsorted(users)

    def _in_order(self, after: str = "", min_draw: float = 0) -> Integers:
        everyone = self._panel.database.panel.in_order_of_id(after, min_draw)
        return everyone[np.isin(everyone, self.numbers)]

    def by_id(self, after: str = "") -> Integers:
        """Return the members whose ids come after `after`, in order of id.

        Such a list goes to ad delivery, so it lacks those who are held out.
        """
        return self._in_order(after, self._panel.holdout)

    @property
    def held_out(self) -> int:
        """The number of members whom `by_id` leaves out."""
        return len(self._in_order()) - len(self.by_id()) if self._panel.holdout else 0

    def keenest_first(self) -> Integers:
        """Return the members, those who fitted on most days first."""
        users = self._in_order()
        return users[np.argsort(-self._figures["days"][self._places(users)], kind="stable")]

    def described(self, users: Sequence[int] | Integers) -> Iterator[Member]:
        """Yield these members with their ids, their days, and the values that held for them."""
        return (member for _, member in self._described(users))

    def _described(self, users: Sequence[int] | Integers) -> Iterator[tuple[int, Member]]:
        """Yield the position of each member too. One who has been erased meanwhile is left out."""
        days, ages = self._figures["days"], self._figures["age"]
        for start in range(0, len(users), _BATCH_USERS):
            batch = users[start : start + _BATCH_USERS]
            ids = self._panel.database.panel.user_ids(batch)
            for user, place in zip(batch, self._places(batch).tolist(), strict=True):
                if user not in ids:
                    continue
                why: dict[str, list[str]] = {}
                for (name, value), holds in self._held.items():
                    if holds[place]:
                        why.setdefault(name, []).append(value)
                last_day = date.fromisoformat(self._panel.days[-1 - ages.item(place)])
                member = Member(
                    user_id=ids[user], days=days.item(place), last_day=last_day, why=why
                )
                yield place, member

    @cached_property
    def _held(self) -> dict[tuple[str, str], Flags]:
        """For each given value, a flag for each member: whether it held for them."""
        in_segments = {id: f"from {each.table}" for id, each in self._segments.items()}
        held = {}
        for name, queries in (self._by_value | {"segment": in_segments}).items():
            for value, query in queries.items():
                held[name, value] = np.ones(self.count, bool)  # The only value holds for all.
                if len(queries) > 1:
                    users = self._panel.tables.arrays(f"select distinct user from ({query})")
                    held[name, value] = np.isin(self.numbers, users["user"])
        return held
