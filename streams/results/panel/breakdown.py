"""Tells what an audience's members read, and when. No part under `min_users` is told."""

from functools import cached_property
from typing import NamedTuple

from clustering.meaning.taxonomy import branch, lineage, taxonomy
from streams.results.panel.audience import Audience
from streams.results.panel.categories import shown, users_by_category
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.shared_terms import Theme
from streams.results.panel.tables import IN_SHARD
from streams.results.panel.themes import Themes, ranked

_ROWS = 10


class ThemeShare(NamedTuple):
    """A theme, and how many of the members have it."""

    theme: Theme
    users: int
    lift: float
    """Its share among the members, divided by its share in the whole panel."""


class CategoryShare(NamedTuple):
    """A category, and how many of the members have it."""

    id: str
    users: int
    lift: float


class Breakdown:
    """The figures on one audience that the dashboard shows beside its users."""

    def __init__(self, panel: Panel, audience: Audience, members: Members) -> None:
        self._panel, self._audience, self._members = panel, audience, members

    def daily(self) -> list[int | None]:
        """Return how many members fitted on each day. None stands for too few to be shown."""
        return [shown(self._panel, n) for n in self._fitted([[day] for day in self._panel.days])]

    def halves(self) -> tuple[int, int] | None:
        """Return how many fitted in each half of the period, if both can be told."""
        period = self._panel.period
        earlier, later = self._fitted([period.earlier, period.later])
        is_known = period.earlier and period.earlier[0] in period.days
        is_told = None not in (shown(self._panel, earlier), shown(self._panel, later))
        return (earlier, later) if is_known and is_told else None

    def fitting(self) -> list[ThemeShare]:
        """Return the themes through which the members fit."""
        return self._shares(self._fitting)

    def other_interests(self) -> list[ThemeShare]:
        """Return the members' themes through which at most half of their users fit."""
        return self._shares(self._others)

    def other_categories(self) -> list[CategoryShare]:
        """Return the members' categories, but for those that were asked for.

        A child that has most of its parent's users is listed in the parent's place.
        """
        panel, everyone = self._panel, users_by_category(self._panel)
        users = users_by_category(panel, None if self._members.is_everyone else self._members.table)
        large = ranked(users, panel.min_users)
        parents = ((id, taxonomy()[id].parent) for id in large)
        hidden = {parent for id, parent in parents if users[id] * 2 > users.get(parent, 0)}
        for name in ("category", "with_category"):
            for id in self._audience.values.get(name, ()):
                hidden.update(lineage(id), branch(id))
        return [
            CategoryShare(id, users[id], self._lift(users[id], everyone.get(id, 0)))
            for id in [id for id in large if id not in hidden][:_ROWS]
        ]

    def _fitted(self, spans: list[list[str]]) -> list[int]:
        """Count the members who fitted within each of some spans of days."""
        counts = (f"count(*) filter ({self._members.fitted_on(days)})" for days in spans)
        query = f"select {', '.join(counts)} from {self._members.table}"
        return list(self._panel.tables.rows(query)[0]) if spans else []

    @cached_property
    def _themes(self) -> Themes:
        return Themes(self._panel)

    @cached_property
    def _fitting(self) -> dict[int, int]:
        """The number of members who fit through each theme."""
        if not self._members.hits:
            return {}
        rows = self._panel.tables.added_up(
            f"""select theme, count(distinct user) from ({self._members.hits})
            semi join (from {self._members.table} where {IN_SHARD}) using (user)
            join {self._panel.themes} using (key) group by theme"""
        )
        return {theme: users for theme, (users,) in rows.items()}

    @cached_property
    def _others(self) -> dict[int, int]:
        users = self._themes.users_among(self._members.numbers).items()
        return {id: n for id, n in users if self._fitting.get(id, 0) * 2 <= n}

    def _largest(self, users: dict[int, int]) -> list[int]:
        return ranked(users, self._panel.min_users)[:_ROWS]

    @cached_property
    def _described(self) -> dict[int, Theme]:
        """The themes of both lists. One query serves them."""
        return self._panel.terms.describe(
            self._largest(self._fitting) + self._largest(self._others)
        )

    def _shares(self, users: dict[int, int]) -> list[ThemeShare]:
        everyone = {id: each.users for id, each in self._themes.users.items() if id in users}
        return [
            ThemeShare(self._described[id], users[id], self._lift(users[id], everyone.get(id, 0)))
            for id in self._largest(users)
        ]

    def _lift(self, members: int, everyone: int) -> float:
        return members / self._members.count / (max(everyone, members) / self._panel.users)
