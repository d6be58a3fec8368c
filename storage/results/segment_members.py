"""Reads which segments the stored current records name."""

from collections.abc import Iterator

from sqlite_utils import Database

# So many records are read in one query. A long one would keep an erasure from emptying the log.
_BATCH_RECORDS = 2000
# A held-out user's record has its segments aside, and they count for analysis all the same.
_QUERY = """select user_id, json_extract(record, '$.segments', '$.segments_until',
        '$.withheld.segments', '$.withheld.segments_until')
    from current_records where user_id > ? and holds_until > ? order by user_id limit ?"""


def memberships(database: Database, now: float) -> Iterator[str]:
    """Yield a JSON array for each record that holds at the time `now`.

    It has the record's `segments` and `segments_until`, and then those that are withheld. Each of
    the four may be null.
    """
    after = ""
    while rows := database.conn.execute(_QUERY, [after, now, _BATCH_RECORDS]).fetchall():
        after = rows[-1][0]
        yield from (fields for _, fields in rows)
