"""Writes the panel's tables as Parquet files for a warehouse. docs/panel.md has their columns.

They come from recommendations, so they hold no sensitive cluster and no page.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from clustering.meaning import taxonomy
from storage.results.column_tables import write_parquet
from streams.files.draft import draft_of
from streams.results.counting import GROUND_BITS
from streams.results.panel.panel import Panel
from streams.results.panel.themes import Themes
from streams.stages.holdout import group_of


def dump(panel: Panel, folder: Path) -> dict[str, int]:
    """Write a file for each table, and return their numbers of rows. Raises OSError.

    Earlier files are replaced only once all new ones are written.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tables, rows = panel.tables, {}
    with ExitStack() as drafts:
        for name, query in _queries(panel).items():
            draft = drafts.enter_context(draft_of(folder / f"{name}.parquet"))
            rows[name] = tables.run(query, partial(write_parquet, tables.cursor, draft))
    return rows


def _queries(panel: Panel) -> dict[str, str]:
    tables = panel.tables

    def table(**columns: tuple[Iterable[object], str]) -> str:
        lists = (f'unnest({tables.listed(*given)}) as "{name}"' for name, given in columns.items())
        return tables.keep(f"select {', '.join(lists)}")

    ids = panel.database.panel.user_ids(tables.arrays("select distinct user from users")["user"])
    groups = (group_of(user_id, panel.holdout) for user_id in ids.values())
    people = table(
        user=(ids, "integer"), user_id=(ids.values(), "varchar"), group=(groups, "varchar")
    )
    themes = Themes(panel)
    shown = themes.rows(themes.top())
    named = table(
        theme=([row.theme.id for row in shown], "bigint"),
        label=([row.theme.name("en") or None for row in shown], "varchar"),
        keywords=([row.theme.keywords for row in shown], "varchar[]"),
        users=([row.users for row in shown], "bigint"),
    )
    titles = panel.database.panel.item_titles() | {e.id: e.title for e in panel.catalog.items}
    nodes = taxonomy.taxonomy().values()
    grounds = (f"if(grounds & {bit} > 0, '{name}', null)" for name, bit in GROUND_BITS.items())
    return {
        "users": f'select user_id, "group" from {people}',
        "days": f"""select user_id, day, pages, nullif(catalog, '') as catalog_version
            from users join {people} using (user)""",
        "interests": f"""select user_id, day, rank + 1 as rank, label, weight, pages,
                if(is_shopping, 'shopping', 'reading') as intent, keywords, categories, theme,
                is_matched
            from interests join {people} using (user) left join {panel.themes} using (key)""",
        "recommendations": f"""select user_id, day, item as item_id, rank + 1 as interest_rank,
                strength, list_filter([{", ".join(grounds)}], lambda e: e is not null) as grounds
            from offers join {people} using (user)""",
        "themes": f"from {named}",
        "items": "from " + table(item_id=(titles, "varchar"), title=(titles.values(), "varchar")),
        "categories": "from "
        + table(
            category=([node.id for node in nodes], "varchar"),
            name=([taxonomy.name(node.id) for node in nodes], "varchar"),
            parent=([node.parent or None for node in nodes], "varchar"),
        ),
    }
