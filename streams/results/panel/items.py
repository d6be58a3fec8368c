"""Whom the catalog's items reach, and why. The variants of a product count as one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storage.window.pages import DayKey
from streams.catalog.items import Item
from streams.results.panel.counts import GROUND_BITS
from streams.results.panel.keywords import loosely
from streams.results.panel.pairs import keys_of, numbers, paired, users_by_key, users_of
from streams.results.panel.panel import Panel

_USERS_ASKED, _KEYWORDS_TOLD = 30, 5


class Reach(NamedTuple):
    variants: Sequence[Item]
    users: int


class ItemRow(NamedTuple):
    ids: list[str]
    title: str
    standing: str
    """An item's, `gone` if the catalog no longer has it, or empty if none is known."""
    users: int


class Why(NamedTuple):
    grounds: list[str]
    keywords: list[str]


def reach(panel: Panel, query: str = "") -> list[Reach]:
    """Each product of the catalog, and each item that was recommended: most users first."""
    catalog, offered = panel.catalog, panel.snapshot.items
    gone = offered.keys() - catalog.by_id.keys() if catalog.version else None
    titles = panel.database.panel.item_titles(gone)
    products = [*catalog.variants.values()]
    products += ([Item.model_construct(id=id, title=title)] for id, title in titles.items())
    places = {item.id: place for place, own in enumerate(products) for item in own}
    place_of = numbers(places.get(id, len(products)) for id in offered)
    pairs = (paired(place_of[day.offered], users_of(day.offers)) for day in panel.days)
    users = users_by_key(pairs, len(products))[: len(products)]
    is_listed = users > 0
    is_listed[: len(catalog.variants) if catalog.version else None] = True
    order = np.flatnonzero(is_listed)[np.argsort(-users[is_listed], kind="stable")].tolist()
    found = [Reach(products[place], users.item(place)) for place in order]
    for word in loosely(query).split():
        found = [each for each in found if any(_has(item, word) for item in each.variants)]
    return found


def item_row(panel: Panel, found: Reach) -> ItemRow:
    ids, first = [item.id for item in found.variants], found.variants[0]
    standings = [item.standing(panel.now) for item in found.variants]
    standing: str = "live" if "live" in standings else standings[0]
    if first.id not in panel.catalog.by_id:
        standing = "gone" if panel.catalog.version else ""
    return ItemRow(ids, first.title, standing, found.users)


def reasons(panel: Panel, ids: list[str], themes: Sequence[int]) -> dict[int, Why]:
    """For each theme: what mostly spoke for these items, and keywords that matched for enough."""
    offered = list(zip(panel.days, panel.is_offered(ids), strict=True))
    if not offered:
        return {}
    pairs = np.concatenate([day.offers[own] for day, own in offered])
    grounds = np.concatenate([day.grounds[own] for day, own in offered])
    days = np.repeat(range(len(offered)), [own.sum() for _, own in offered])
    found = {}
    for theme in themes:
        own = np.flatnonzero(keys_of(pairs) == theme)
        users, firsts = np.unique(users_of(pairs[own]), return_index=True)
        matched = Counter[str]()
        for user, day in zip(users[:_USERS_ASKED], days[own[firsts]], strict=False):
            key = DayKey(panel.snapshot.user_ids[user], panel.period.days[day])
            offers = panel.database.panel.offers(key)
            matched.update({k for id, t, _, ks in offers if id in ids and t == theme for k in ks})
        found[theme] = Why(
            [name for name, bit in GROUND_BITS.items() if (grounds[own] & bit > 0).mean() >= 1 / 3],
            sorted(k for k, n in matched.most_common(_KEYWORDS_TOLD) if n >= panel.min_users),
        )
    return found


def _has(item: Item, word: str) -> bool:
    return word in loosely(f"{item.id} {item.group} {item.title}")
