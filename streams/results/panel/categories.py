"""Counts the panel by the tree of categories. A category has the users of all below it."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from clustering.meaning.taxonomy import taxonomy
from storage.results.column_tables import BITMAP
from streams.results.panel.panel import Panel
from streams.results.panel.tables import IN_SHARD, Tables

# The users of so many days together are held in memory, so that a range reads only its ends.
_BLOCK_DAYS = 4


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
    tables = panel.tables
    readers = tables.remembered("categories", lambda: _readers(tables))
    if members:
        among = tables.bitmaps(f"select 0, {BITMAP} from {members} where {IN_SHARD}").get(0, 0)
        readers = {id: users & among for id, users in readers.items()}
    return {id: users.bit_count() for id, users in readers.items()}


def hold_categories(tables: Tables) -> None:
    """Keep each category's users in memory by blocks of days. Those of all days serve any range."""
    days = tables.days
    starts = range(0, len(days) - _BLOCK_DAYS + 1, _BLOCK_DAYS)
    blocks = [frozenset(days[start : start + _BLOCK_DAYS]) for start in starts]
    tables.remembered("category blocks", lambda: {each: _read(tables, each) for each in blocks})


def _readers(tables: Tables) -> dict[str, int]:
    """Return each category's users as bits."""
    days, held = set(tables.days), tables.of_all_days("category blocks") or {}
    blocks = [block for block in held if block <= days]
    readers = _read(tables, days.difference(*blocks))
    for block in blocks:
        for id, users in held[block].items():
            readers[id] = readers.get(id, 0) | users
    return readers


def _read(tables: Tables, days: Collection[str]) -> dict[str, int]:
    listed = ", ".join(f"date '{day}'" for day in days)
    query = f"select category, bit_or(users) from readers where day in ({listed}) group by category"
    return tables.bitmaps(query) if days else {}
