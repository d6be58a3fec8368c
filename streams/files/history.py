"""Events from a browser's history. It has titles only, and nothing is fetched."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.errors import AshiatoError, RejectedError
from streams.files.lines import InputFile, Line, encode_event

# By a table that only this browser has: each visit's id, epoch seconds, URL and title.
# Frames, downloads and the early hops of a redirect are left out.
_VISITS = {
    # Chrome counts microseconds from 1601.
    "urls": """select visits.id, visit_time / 1e6 - 11644473600, urls.url, title
        from visits join urls on urls.id = visits.url
        where transition & 0xff not in (3, 4)
        and (transition & 0x20000000 or not transition & 0xd0000000)""",
    "moz_places": """select visits.id, visit_date / 1e6, url, title
        from moz_historyvisits as visits join moz_places on moz_places.id = place_id
        where visit_type not in (4, 7, 8)""",
    # Safari counts seconds from 2001.
    "history_items": """select visits.id, visit_time + 978307200, url, title
        from history_visits as visits join history_items on history_items.id = history_item""",
}


def read_history(source: InputFile) -> Iterator[Line]:
    # A running browser locks its database, and keeps the newest visits in a file beside it.
    with TemporaryDirectory() as folder:
        with (copy := Path(folder, "history")).open("wb") as file:
            shutil.copyfileobj(source.content, file)
        if (log := Path(f"{source.name}-wal")).is_file():
            shutil.copyfile(log, f"{copy}-wal")
        try:
            with closing(sqlite3.connect(copy)) as database:
                yield from _visits(source, database)
        except sqlite3.Error as error:
            raise AshiatoError(
                f"cannot read {source.name} as a browser's history: {error}"
            ) from None


def _visits(source: InputFile, database: sqlite3.Connection) -> Iterator[Line]:
    database.text_factory = lambda text: text.decode(errors="replace")
    tables = {name for (name,) in database.execute("select name from sqlite_master")}
    if not (query := next((_VISITS[name] for name in _VISITS if name in tables), None)):
        raise AshiatoError(f"{source.name} is not the history of Chrome, Firefox or Safari")
    is_empty = True
    for number, seconds, url, title in database.execute(query):
        if title and str(url).startswith(("http://", "https://")):
            is_empty = False
            event = {"user_id": source.user_id, "timestamp": seconds, "url": url, "title": title}
            yield Line(f"{source.name}, visit {number}", encode_event(event))
    if is_empty:
        source.reject(source.name, RejectedError("bad_body", "the history holds no pages"))
