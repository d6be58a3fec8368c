"""Finds the interests that meet one condition of an audience, as a query for their `HIT`s."""

from collections.abc import Iterable

from clustering.interests.keyword_keys import wanted_keys
from storage.results.column_tables import HIT
from streams.results.panel.panel import Panel

EVERY_INTEREST = f"select {HIT} from interests"


def hits(panel: Panel, condition: str, value: str) -> str:
    """Return a query for the interests that meet a condition. One may come more than once."""
    given = panel.tables.value
    match condition:
        case "category":
            return f"select {HIT} from categories where category = {given(value)}"
        case "keyword":
            return any_of(_with_all(panel, keys) for keys in _keys(panel, value))
        case "about":
            return panel.about[value]
        case "item":
            return f"select {HIT} from ({offers_of(panel, panel.item_ids(value))})"
        case "interest":
            return in_theme(panel, EVERY_INTEREST, value)
        case "unmatched":  # Nothing matches for these users in this theme, on any day.
            counted = f"from interests where {panel.tells_of_catalog(panel.tables)}"
            return f"""select {HIT} from ({in_theme(panel, counted, value)})
                qualify not bool_or(is_matched) over (partition by user)"""
    raise ValueError(f"there is no condition {condition}")


def offers_of(panel: Panel, ids: Iterable[str]) -> str:
    """Return a query for the offers of some items, with their strengths and grounds."""
    items = ", ".join(map(panel.tables.value, ids))
    return f"select {HIT}, strength, grounds from offers where item in ({items})"


def in_theme(panel: Panel, query: str, theme: str) -> str:
    """Return a query for those of another query's interests that are in a theme."""
    keys = f"from {panel.themes} where theme = {panel.theme_of(int(theme))}"
    return f"select * from ({query}) semi join ({keys}) using (key)"


def any_of(queries: Iterable[str]) -> str:
    return " union all ".join(f"({query})" for query in queries)


def _keys(panel: Panel, keyword: str) -> list[frozenset[str]]:
    return wanted_keys(keyword, panel.word_keys(keyword))


def _with_all(panel: Panel, keys: frozenset[str]) -> str:
    """Return a query for the interests that have all of these keys."""
    having = (f"select {HIT} from words where word = {panel.tables.value(key)}" for key in keys)
    if len(keys) == 1:
        return next(having)
    return f"select {HIT} from ({any_of(having)}) group by all having count(*) = {len(keys)}"
