"""Packs a closed day's pages into one compressed value, which takes a third of the space."""

import sqlite3
from collections.abc import Iterable
from math import inf

import msgpack

from storage.window.packing import pack, unpack
from storage.window.pages import DAY, DayKey, PageStore, StoredPage, intact

# A day of more pages stays unpacked, since packing would hold the worker up for seconds.
_MAX_PACKED_PAGES = 5000


class PackingPageStore(PageStore):
    """A page store in which a day is either a row for each page, or one packed row.

    It can also hold a *place* for an event whose page is lost: a row with no content, whose time is
    infinity, so that the event itself replaces it.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.unpacked: set[DayKey] = set()
        """The days that may be closed but not packed, and so may need packing again."""

    def pack_day(self, key: DayKey) -> None:
        """Replace a day's rows with one packed row, unless it is too large or lacks pages."""
        if not 0 < self._count_rows(key) <= _MAX_PACKED_PAGES or self.lacks_pages(key):
            return
        query = f"select * from pages where {DAY} order by time, event_id"
        rows = [(*rest, intact(page)) for _, _, *rest, page in self._execute(query, key)]
        values = [*key, len(rows), rows[-1][1], pack(msgpack.packb(rows))]
        self._execute("insert into packed_days values (?, ?, ?, ?, ?)", values)
        self._execute(f"delete from pages where {DAY}", key)

    def put_page(self, page: StoredPage) -> bool:
        """Store a page, and say whether that changed the day. A packed day is unpacked first."""
        self.unpack_day(DayKey(page.user_id, page.day))
        return super().put_page(page)

    def unpack_day(self, key: DayKey) -> None:
        """Give each page of a packed day its own row again."""
        if packed := self.packed_pages(key):
            self._execute(f"delete from packed_days where {DAY}", key)
            for packed_page in packed:
                super().put_page(packed_page)
            self.unpacked.add(key)

    def packed_pages(self, key: DayKey) -> list[StoredPage]:
        """Return a packed day's pages by time and id, or an empty list for any other day."""
        row = self._execute(f"select pages from packed_days where {DAY}", key).fetchone()
        return [StoredPage(*key, *each) for each in msgpack.unpackb(unpack(row[0]))] if row else []

    def whole_pages(self, key: DayKey) -> list[StoredPage]:
        """Return all of the day's pages, packed or not, without the places that are held."""
        rows = self._execute(f"select * from pages where {DAY} and digest != ''", key)
        return self.packed_pages(key) or [StoredPage(*row) for row in rows]

    def pages(self, key: DayKey, limit: int, until: float) -> tuple[list[bytes], int]:
        if not (packed := self.packed_pages(key)):
            return super().pages(key, limit, until)
        pages = [each.page for each in packed if each.time <= until]
        return pages[:limit], len(pages[limit:])

    def day_keys(self) -> list[DayKey]:
        return sorted(super().day_keys() + self._keys("select user_id, day from packed_days"))

    def first_page_after(self, key: DayKey, time: float) -> float:
        """Return the time of the day's first page after `time`, or infinity if there is none."""
        query = f"select 1 from packed_days where {DAY} and last_time > ?"
        if self._execute(query, [*key, time]).fetchone():
            return min(each.time for each in self.packed_pages(key) if each.time > time)
        query = f"select ifnull(min(time), ?) from pages where {DAY} and time > ?"
        return float(self._execute(query, [inf, *key, time]).fetchone()[0])

    def expect_pages(self, key: DayKey, event_ids: Iterable[str]) -> bool:
        """Hold a place for each event that the day lacks, and say whether any was added."""
        places = [StoredPage(*key, event_id, inf, "", b"") for event_id in event_ids]
        return any(list(map(self.put_page, places)))

    def release_places(self, key: DayKey, event_id: str) -> None:
        """Stop holding places for this id, and for those that are this id with `#` and a number."""
        query = f"delete from pages where {DAY} and time = ? and event_id between ? and ?"
        self._execute(query, [*key, inf, event_id, f"{event_id}#~"])

    def count_pages(self, key: DayKey) -> int:
        row = self._execute(f"select count from packed_days where {DAY}", key).fetchone()
        return row[0] if row else self._count_rows(key)

    def lacks_pages(self, key: DayKey) -> bool:
        """Say whether the day still holds a place for a lost page."""
        # Places are held at the end of time, where the index finds them.
        query = f"select 1 from pages where {DAY} and time = ?"
        return bool(self._execute(query, [*key, inf]).fetchone())

    def _count_rows(self, key: DayKey) -> int:
        return int(self._execute(f"select count(*) from pages where {DAY}", key).fetchone()[0])
