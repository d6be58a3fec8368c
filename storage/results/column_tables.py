"""Defines the panel's tables of columns, and writes those of one part as Parquet."""

import errno
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING

from storage.errors import DamagedRowError
from storage.results.panel import SHARD_USERS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

HIT = "day, user, rank, key, pages, is_shopping"
"""The columns that tell of one interest. All tables by which a condition finds one have them."""
BITMAP = f"bitstring_agg(user % {SHARD_USERS}, 0, {SHARD_USERS - 1})"
"""The aggregate that has a bit for each user of one shard."""
# A term's row lists this many of its users, so a `web.min_users` up to this is checked exactly.
# They are text with spaces between them, over which a query skips faster than over a list.
_LISTED_USERS = 100

TABLES = {
    "users": "select day, user, row.pages, row.catalog from days order by user",
    "interests": f"""select {HIT}, is_matched, catalog, label, weight, categories, keywords
        from interests order by user, rank""",
    # These three are sorted by what a condition asks for, so that it reads only a few row groups.
    "categories": f"select unnest(within) as category, {HIT} from interests order by 1, user",
    "words": f"select unnest(words) as word, {HIT} from interests order by 1, user",
    "offers": f"""select item, {HIT}, grounds, strength
        from (select day, user, unnest(row.offers, max_depth := 2) from days)
        left join interests using (day, user, rank) order by item, user""",
    # These three sum the day up: for counting categories, for naming themes, and for forming them.
    "readers": f"""select day, category, {BITMAP}::blob as users
        from (select day, unnest(within) as category, user from interests)
        group by all order by category""",
    "terms": f"""select day, key, term, keyword, sum(weight)::bigint as weight,
            count_if(keyword = label)::integer as labels,
            array_to_string(min(user, {_LISTED_USERS}), ' ') as users
        from (select day, key, user, label, unnest(terms) as term, unnest(keywords) as keyword,
            unnest(weights) as weight from interests)
        group by all order by key, term""",
    "keys": """select key, count(*) as interests,
            max({'pages': pages, 'draw': draw, 'day': day, 'rank': rank, 'user': user}) as fullest
        from interests group by key""",
}
"""The query that makes each table from a part's rows."""

# These are the types of `PanelStore.lines`.
_INTEREST = """struct(label varchar, key bigint, weight double, pages integer, is_shopping boolean,
    is_matched boolean, categories varchar[], "within" varchar[], keywords varchar[],
    terms varchar[], weights integer[], words varchar[])"""
_OFFER = "struct(item varchar, rank integer, grounds utinyint, strength double)"
_ROW = f"struct(pages integer, catalog varchar, interests {_INTEREST}[], offers {_OFFER}[])"
_DAYS = f"""select $day::date as day, * from read_json($file, format = 'newline_delimited',
    hive_partitioning = false, columns = {{user: 'integer', draw: 'double', row: '{_ROW}'}})"""
_NO_DAYS = f"select null::date as day, 0 as user, 0::double as draw, null::{_ROW} as row limit 0"
_INTERESTS = """select day, user, draw, row.catalog,
    unnest(range(len(row.interests)))::integer as rank, unnest(row.interests, max_depth := 2)
    from days"""


def connect() -> "DuckDBPyConnection":
    """Open a DuckDB in memory that writes no temporary file, and fetches no extension."""
    import duckdb  # Most commands never need it, and it is slow to import.

    engine = duckdb.connect(
        config={
            "temp_directory": "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # The system caches the files. A second copy would outlive their erasure.
            "enable_external_file_cache": False,
            "preserve_insertion_order": False,
        }
    )
    return quiet(engine)


def quiet(engine: "DuckDBPyConnection") -> "DuckDBPyConnection":
    """Keep a connection from drawing its progress on the standard output."""
    return engine.execute("set enable_progress_bar = false")


def write_tables(day: str, lines: Iterable[str], folder: Path) -> None:
    """Write each of the `TABLES` into a folder. Raises OSError and DamagedRowError."""
    import duckdb

    # DuckDB parses a file several times as fast as a parameter.
    with (rows := folder / "rows.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(lines)
    with closing(connect()) as engine:
        try:
            values = {"day": day, "file": escape(str(rows.absolute()))}
            engine.execute(f"create table days as {_DAYS}", values)
        except duckdb.InvalidInputException:  # Its message quotes the row.
            raise DamagedRowError("a row of the database is damaged") from None
        finally:
            rows.unlink()
        engine.execute(f"create view interests as {_INTERESTS}")
        for name, query in TABLES.items():
            write_parquet(engine, folder / f"{name}.parquet", query)


def empty_table(name: str) -> str:
    """Return a query that has the columns of one of the `TABLES`, and no rows."""
    return f"with days as ({_NO_DAYS}), interests as ({_INTERESTS}) {TABLES[name]}"


def write_parquet(
    engine: "DuckDBPyConnection", path: Path, query: str, values: Mapping[str, object] = {}
) -> int:
    """Write a query's rows into a file that only its owner may read, and count them.

    Raises OSError if the file cannot be written.
    """
    import duckdb

    path.touch(mode=0o600)
    statement = f"copy ({query}) to $file (format parquet, use_tmp_file false)"
    try:
        ((rows,),) = engine.execute(statement, {"file": str(path.absolute()), **values}).fetchall()
    except duckdb.IOException as error:
        if str(path) not in str(error):  # It is about a file that the query reads.
            raise
        raise _system_error(str(error)) from None
    return int(rows)


def _system_error(message: str) -> OSError:
    """Return the error of the system with whose words one of DuckDB's messages ends."""
    codes = (code for code in errno.errorcode if message.endswith(os.strerror(code)))
    code = next(codes, errno.EIO)
    return OSError(code, os.strerror(code))
