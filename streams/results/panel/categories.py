"""Counts the panel by the tree of categories. A category has the users of all below it."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from clustering.meaning.taxonomy import taxonomy
from storage.results.column_tables import BITMAP
from streams.results.panel.panel import Panel
from streams.results.panel.tables import IN_SHARD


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
    wanted = ", ".join(map(tables.value, ids)) or "null"
    daily = tables.bitmaps(
        f"select (category, day::varchar), users from readers where category in ({wanted})"
    )

    def count(id: str, days: list[str]) -> int:
        return reduce(or_, (daily.get((id, day), 0) for day in days), 0).bit_count()

    return [
        CategoryRow(
            id,
            count(id, period.days),
            count(id, period.later) - count(id, period.earlier),
            [shown(panel, count(id, [day])) for day in period.days],
        )
        for id in ids
    ]


def users_by_category(panel: Panel, members: str | None = None) -> dict[str, int]:
    """Return the number of users of each category, or of those among a table of members."""
    tables, query = panel.tables, "select category, bit_or(users) from readers group by category"
    readers = tables.remembered("categories", lambda: tables.bitmaps(query))
    if members:
        among = tables.bitmaps(f"select 0, {BITMAP} from {members} where {IN_SHARD}").get(0, 0)
        readers = {id: users & among for id, users in readers.items()}
    return {id: users.bit_count() for id, users in readers.items()}
