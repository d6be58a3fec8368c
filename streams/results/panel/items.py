"""Counts whom the catalog's items reach, and tells why. A product's variants count as one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustering.interests.keyword_keys import loosely
from storage.window.pages import DayKey
from streams.catalog.items import Item
from streams.results.counting import GROUND_BITS
from streams.results.panel.conditions import offers_of
from streams.results.panel.day_sets import DaySets
from streams.results.panel.panel import Panel
from streams.results.panel.tables import Arrays

# The keywords that matched are counted over this many of a theme's users.
_USERS_ASKED = 30
_KEYWORDS_TOLD = 5
# A ground is told if it spoke for this share of the offers.
_LEAST_GROUND_SHARE = 1 / 3
# Records have strengths in so many steps.
_STRENGTH_STEPS = 10_000


class Reach(NamedTuple):
    """A product, and the number of users to whom it was recommended."""

    variants: Sequence[Item]
    users: int
    strength: float | None
    """The mean over its recommendations, if any has one."""


class ItemRow(NamedTuple):
    """A product as the dashboard lists it."""

    ids: list[str]
    title: str
    standing: str
    """As `Item.standing`; or `gone` if the catalog has lost it, or empty if there is no catalog."""
    users: int
    strength: float | None


class Why(NamedTuple):
    """The grounds and keywords by which an item was matched with a theme."""

    grounds: list[str]
    keywords: list[str]


def reach(panel: Panel, query: str = "") -> list[Reach]:
    """Return the catalog's products and all other recommended items, those with most users first.

    With a query, return only those that have each of its words in their id, group or title.
    """
    reaches = panel.tables.remembered(("reach", panel.catalog.version), lambda: _reaches(panel))
    for word in loosely(query).split():
        reaches = [each for each in reaches if any(_has(item, word) for item in each.variants)]
    return reaches


class _Offers(NamedTuple):
    """To whom the products were recommended, day by day."""

    products: list[list[Item]]
    sets: DaySets
    strengths: Arrays
    """By `day` and a product's `place`, the `offers` that have a strength, and their `total`."""


def _offers(panel: Panel) -> _Offers:
    catalog, tables = panel.catalog, panel.tables
    titles = panel.database.panel.item_titles()
    products = list(map(list, catalog.variants.values()))
    gone = (id for id in titles if id not in catalog.by_id)
    products += ([Item.model_construct(id=id, title=titles[id])] for id in gone)
    places = {item.id: place for place, variants in enumerate(products) for item in variants}
    place_of = f"""select unnest({tables.listed(places, "varchar")}) as item,
        unnest({tables.listed(places.values(), "integer")}) as place"""
    placed = f"from offers join ({place_of}) using (item)"
    # Strengths are added up as whole numbers, so that the order of the rows plays no part.
    strengths = tables.arrays(
        f"""select place, day, count(strength) as offers,
            ifnull(sum((strength * {_STRENGTH_STEPS})::integer), 0)::bigint as total
        {placed} group by all"""
    )
    sets = DaySets(tables, f"select day, user, false as flag, place {placed}", len(products))
    return _Offers(products, sets, strengths)


def _reaches(panel: Panel) -> list[Reach]:
    catalog, question = panel.catalog, ("offers", panel.catalog.version)
    products, sets, daily = panel.tables.of_these_or_all_days(question, lambda: _offers(panel))
    in_range = np.isin(daily["day"].astype("M8[D]"), np.array(panel.days, "M8[D]"))
    sums = (
        np.bincount(daily["place"][in_range], daily[name][in_range], len(products)).tolist()
        for name in ("offers", "total")
    )
    reaches, rows = [], zip(products, sets.users(panel.days).tolist(), *sums, strict=True)
    for place, (variants, users, offers, total) in enumerate(rows):
        if users or not catalog.version or place < len(catalog.variants):
            strength = round(total / offers / _STRENGTH_STEPS, 2) if offers else None
            reaches.append(Reach(variants, users, strength))
    return sorted(reaches, key=lambda each: -each.users)


def item_row(panel: Panel, product: Reach) -> ItemRow:
    ids, first = [item.id for item in product.variants], product.variants[0]
    standings = [item.standing(panel.now) for item in product.variants]
    standing: str = "live" if "live" in standings else standings[0]
    if first.id not in panel.catalog.by_id:
        standing = "gone" if panel.catalog.version else ""
    return ItemRow(ids, first.title, standing, product.users, product.strength)


def reasons(panel: Panel, ids: list[str], themes: Sequence[int]) -> dict[int, Why]:
    """Return for each theme what mostly spoke for these items, and the keywords that matched.

    A keyword is told only if it matched for `min_users` users.
    """
    shares = ", ".join(f"avg((grounds & {bit} > 0)::integer)" for bit in GROUND_BITS.values())
    rows = panel.tables.rows(
        f"""select theme, {shares} from ({offers_of(panel, ids)}) join {panel.themes} using (key)
        where list_contains({panel.tables.value(list(themes))}, theme) group by theme"""
    )
    by_theme, behind = {}, matches_behind(panel, ids, themes, _USERS_ASKED)
    for theme, *own_shares in rows:
        matched = Counter[str]()
        for key, rank in behind[theme]:
            offers = panel.database.panel.day(key)["offers"]
            own = (each for each in offers if each["item"] in ids and each["rank"] == rank)
            matched.update(sorted({keyword for each in own for keyword in each["matched"]}))
        grounds = zip(GROUND_BITS, own_shares, strict=True)
        by_theme[theme] = Why(
            [name for name, share in grounds if share >= _LEAST_GROUND_SHARE],
            sorted(k for k, n in matched.most_common(_KEYWORDS_TOLD) if n >= panel.min_users),
        )
    return by_theme


def matches_behind(
    panel: Panel, ids: list[str], themes: Sequence[int], users: int
) -> dict[int, list[tuple[DayKey, int]]]:
    """Return for each theme some interests for which these items were recommended.

    They are the latest of each of its first so many users by id. Each is given as its day, and its
    position among that day's interests.
    """
    latest = panel.tables.arrays(
        f"""select theme, user, max(day) as last_day, arg_max(rank, (day, -rank)) as rank
        from ({offers_of(panel, ids)}) join {panel.themes} using (key)
        where list_contains({panel.tables.value(list(themes))}, theme) group by all order by user"""
    )
    in_order, behind = panel.database.panel.in_order_of_id(), {}
    for theme in themes:
        rows = np.flatnonzero(latest["theme"] == theme)
        firsts = in_order[np.isin(in_order, latest["user"][rows])][:users]
        user_ids = panel.database.panel.user_ids(firsts)
        chosen = zip(firsts, rows[latest["user"][rows].searchsorted(firsts)], strict=True)
        behind[theme] = [
            (DayKey(user_ids[user], str(latest["last_day"][row])[:10]), latest["rank"].item(row))
            for user, row in chosen
            if user in user_ids
        ]
    return behind


def _has(item: Item, word: str) -> bool:
    return word in loosely(f"{item.id} {item.group} {item.title}")
