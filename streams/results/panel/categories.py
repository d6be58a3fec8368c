"""Counts the panel by the tree of categories. A category has the users of all below it."""

from collections.abc import Sequence
from typing import NamedTuple

from clustering.meaning.taxonomy import taxonomy
from streams.results.panel.panel import Panel
from streams.results.panel.period import among
from streams.results.panel.tables import bitmap_of


class CategoryRow(NamedTuple):
    """A category with its numbers of users, as the dashboard lists it."""

    id: str
    users: int
    change: int
    daily: list[int | None]
    """Users on each day of the period. None stands for too few to be shown."""


def children(panel: Panel, parent: str) -> list[CategoryRow]:
    """Return the categories under `parent` that have enough users, those with most first.

    The top of the tree has the empty id.
    """
    rows = category_rows(panel, [node.id for node in taxonomy().values() if node.parent == parent])
    return sorted((row for row in rows if row.users >= panel.min_users), key=lambda r: -r.users)


def shown(panel: Panel, users: int) -> int | None:
    """Return a number of users, or None if they are too few to be shown."""
    return None if 0 < users < panel.min_users else users


def category_rows(panel: Panel, ids: Sequence[str]) -> list[CategoryRow]:
    period, tables = panel.period, panel.compared_tables
    wanted = f"from readers where category in ({', '.join(map(tables.value, ids)) or 'null'})"
    counts = (
        f"ifnull(bit_count(bit_or(users) filter ({among(days)})), 0)"
        for days in (period.days, period.earlier, period.later)
    )
    totals = tables.added_up(f"select category, {', '.join(counts)} {wanted} group by category")
    daily = tables.added_up(f"select (category, day::varchar), bit_count(users) {wanted}")
    rows = []
    for id in ids:
        users, earlier, later = totals.get(id, (0, 0, 0))
        by_day = [shown(panel, daily.get((id, day), [0])[0]) for day in period.days]
        rows.append(CategoryRow(id, users, later - earlier, by_day))
    return rows


def users_by_category(panel: Panel, members: str | None = None) -> dict[str, int]:
    """Return the number of users of each category, or of those among a table of members."""

    def count() -> dict[str, int]:
        bitmap = f"bit_or(users) & {bitmap_of(members)}" if members else "bit_or(users)"
        query = f"select category, ifnull(bit_count({bitmap}), 0) from readers group by category"
        return {id: users for id, (users,) in panel.tables.added_up(query).items()}

    return count() if members else panel.tables.remembered("categories", count)
