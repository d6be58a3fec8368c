"""Finds what the fields of an audience's form suggest. A browser filters these lists by itself."""

from difflib import get_close_matches
from typing import NamedTuple

from clustering.interests.keyword_keys import loosely
from clustering.meaning import taxonomy
from streams.results.panel.categories import users_by_category
from streams.results.panel.items import item_row, reach
from streams.results.panel.panel import Panel
from streams.results.panel.period import DEFAULT_DAYS, Asked
from streams.results.panel.themes import Themes

# So many items are suggested, those with most users.
_MOST_SUGGESTED = 200
# The keywords are the heaviest of so many themes.
_THEMES = 100
_KEYWORDS_A_THEME = 3
# So many names are offered in place of one that is unknown.
_CLOSE_NAMES = 4


class Suggestion(NamedTuple):
    """What a field is filled with, and a remark that the browser shows beside that."""

    value: str
    remark: str = ""


def suggestions(panel: Panel, language: str) -> dict[str, list[Suggestion]]:
    """Return the suggestions for each kind of field. None tells of fewer than `min_users`.

    They go by the usual range whatever the page's is, since that one has been counted ahead.
    """
    panel = panel.over(Asked(last_days=DEFAULT_DAYS))
    users = users_by_category(panel) if panel.days else {}
    is_common = {id for id, count in users.items() if count >= panel.min_users}
    # All categories are there, since a segment may wait for users. Those that have some are first.
    ids = sorted(_ordinary_categories(), key=lambda id: -users[id] if id in is_common else 0)
    keywords, items = [], []
    if panel.days:
        themes = panel.terms.describe(Themes(panel).top()[:_THEMES]).values()
        keywords = [each for theme in themes for each in theme.keywords[:_KEYWORDS_A_THEME]]
        items = [item_row(panel, each) for each in reach(panel)[:_MOST_SUGGESTED] if each.users]
    products = [panel.catalog.by_id.get(item.ids[0]) for item in items]
    return {
        "category": [_category(id, language) for id in ids],
        "keyword": list(map(Suggestion, dict.fromkeys(keywords))),
        "item": [
            Suggestion(product.group if product and item.ids[1:] else item.ids[0], item.title)
            for item, product in zip(items, products, strict=True)
        ],
        "segment": [Suggestion(id, each.name) for id, each in panel.segments.items()],
    }


def close_categories(typed: str, language: str) -> list[str]:
    """Return the names of the categories that someone who typed an unknown one may have meant."""
    names = {
        loosely(taxonomy.name(id, each)): taxonomy.name(id, language)
        for id in _ordinary_categories()
        for each in ("en", "ja")
    }
    holding = [name for name in names if loosely(typed) in name]
    close = [*sorted(holding, key=len), *get_close_matches(loosely(typed), names, _CLOSE_NAMES)]
    return list(dict.fromkeys(names[name] for name in close))[:_CLOSE_NAMES]


def _ordinary_categories() -> list[str]:
    return [id for id in taxonomy.taxonomy() if not taxonomy.is_special(id)]


def _category(id: str, language: str) -> Suggestion:
    """Suggest a category by its name, with those above it, or by its id if another has the name."""
    name, *above = (taxonomy.name(each, language) for each in taxonomy.lineage(id))
    path = " › ".join(reversed(above))
    return (
        Suggestion(name, path) if taxonomy.find(name) == id else Suggestion(id, f"{path} › {name}")
    )
