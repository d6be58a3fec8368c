"""Holds on which days each user had each theme or product, so that any range is soon counted.

Finding distinct users is the costliest part of counting a panel. DuckDB reads each row as one
integer, and sorting those is quicker than grouping them. A set of days is held as bits.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Flags, Integers
from storage.results.panel import SHARD_USERS
from streams.results.panel.period import among
from streams.results.panel.tables import Tables

Bits = NDArray[np.uint32]
"""Sets of days. A column is a set, and each row has the bits of one lot of days."""

# So many days are sorted at a time, which bounds the memory. Their bits must fit into `Bits`.
_LOT_DAYS = 32
# The integer of a row ends in its day's place in the lot, and then in its flag.
_PAIR = 32 * 2


class Pairs(NamedTuple):
    """The pairs of a thing and a user within one shard, one thing after another."""

    starts: Integers
    """Where each thing's pairs start, and last of all where they end."""
    users: NDArray[np.int32]
    days: Bits
    flagged: Bits
    """The days on which one of the pair's rows had the flag."""

    def tally(self, holds: Flags) -> Integers:
        """Return for each thing the number of its pairs for which something holds."""
        return np.diff(np.flatnonzero(holds).searchsorted(self.starts))


class DaySets:
    """The days of every pair of a thing and a user."""

    def __init__(self, tables: Tables, query: str, things: int) -> None:
        """`query` has the columns `day`, `user`, `flag`, and `place`, which numbers the things."""
        self._lots = [tables.days[n : n + _LOT_DAYS] for n in range(0, len(tables.days), _LOT_DAYS)]
        self._things = things
        self.shards = [self._pairs(tables, query, shard) for shard in tables.shards]

    def bits(self, days: Collection[str]) -> Bits:
        """Return the one set of these days."""
        rows = [sum(1 << n for n, day in enumerate(lot) if day in days) for lot in self._lots]
        return np.array(rows, np.uint32)[:, None]

    def users(self, days: Collection[str], members: Integers | None = None) -> Integers:
        """Count each thing's users on any of these days, or only those among some members."""
        counts, wanted = np.zeros(self._things, int), self.bits(days)
        for pairs in self.shards:
            holds = meet(pairs.days, wanted)
            if members is not None:
                holds &= np.isin(pairs.users, members, kind="table")
            counts += pairs.tally(holds)
        return counts

    def _pairs(self, tables: Tables, query: str, shard: int) -> Pairs:
        lots = list(self._by_lot(tables, query, shard))
        pairs = np.concatenate([own for own, _ in lots])
        pairs.sort()
        pairs = pairs[_firsts(pairs)]
        sets = np.zeros((2, len(lots), len(pairs)), np.uint32)
        for row, (own, own_sets) in enumerate(lots):
            sets[:, row, pairs.searchsorted(own) if len(lots) > 1 else slice(None)] = own_sets
        starts = pairs.searchsorted(np.arange(self._things + 1) * SHARD_USERS)
        return Pairs(starts, (pairs % SHARD_USERS + shard * SHARD_USERS).astype(np.int32), *sets)

    def _by_lot(
        self, tables: Tables, query: str, shard: int
    ) -> Iterator[tuple[Integers, list[Bits]]]:
        """Yield for each lot of days the sorted numbers of its pairs, and their two sets."""
        for lot in self._lots:
            places = {"day": np.array(lot, "M8[s]"), "twice": np.arange(len(lot), dtype="i4") * 2}
            days = f"select day::date as day, twice from {tables.table_of(places)}"
            rows = tables.arrays(
                f"""select place::bigint * {SHARD_USERS * _PAIR}
                    + ((user - {shard * SHARD_USERS}) * {_PAIR} + twice + flag::integer) as n
                from ({query}) join ({days}) using (day) where {among(lot)}""",
                shard,
            )["n"]
            rows.sort()
            ends = rows.astype(np.uint8) % _PAIR
            bits = np.uint32(1) << (ends >> 1)
            rows //= _PAIR
            firsts = _firsts(rows)
            yield (
                rows[firsts],
                [np.bitwise_or.reduceat(e, firsts) for e in (bits, bits * (ends & 1))],
            )


def meet(sets: Bits, others: Bits) -> Flags:
    """Tell for each set of days whether it shares a day with the other's."""
    return np.asarray((sets & others).any(axis=0))


def _firsts(ordered: Integers) -> Integers:
    """Return the position at which each distinct value of a sorted array begins."""
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_first)
