"""Turns the product exports of Shopify and WooCommerce into rows of a catalog, one a variant."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from w3lib.html import remove_tags_with_content, replace_entities, replace_tags

from streams.files.delimited import NamedRow

Cells = dict[str, str]

# Shopify has two generations of names, and WooCommerce writes them in the shop's language.
_SHOPIFY = {
    "url_handle": "handle",
    "body_(html)": "description",
    "published_on_online_store": "published",
    "variant_sku": "sku",
    "variant_price": "price",
    "variant_inventory_tracker": "inventory_tracker",
    "variant_inventory_qty": "inventory_quantity",
    "variant_inventory_policy": "continue_selling_when_out_of_stock",
}
_WOOCOMMERCE = {
    "タイプ": "type",
    "名前": "name",
    "公開済み": "published",
    "簡単な説明": "short_description",
    "説明": "description",
    "在庫の有無": "in_stock?",
    "在庫あり_?": "in_stock?",
    "タグ": "tags",
    "親": "parent",
    "外部_url": "external_url",
}
_DESCRIPTIONS = ("short_description", "description")
# What the ad team may have added to an export. Its other columns mean what the shop means by them.
_ADDED = ("url", "keywords", "negative_keywords", "iab_categories", "match", "start", "end", "bid")


class Shop(NamedTuple):
    name: str
    address: str
    """An example for `feed.url`."""
    rows: Callable[[Sequence[NamedRow]], Iterator[tuple[int, Cells, Cells]]]
    """Each variant's row, its cells with those of its product, and a catalog's cells for it."""

    def as_catalog(self, rows: Sequence[NamedRow], mapped: Sequence[str]) -> list[NamedRow]:
        return [
            (row, own | {name: cells[name] for name in (*_ADDED, *mapped) if cells.get(name)})
            for row, cells, own in self.rows(rows)
        ]


def shop_of(columns: set[str]) -> Shop | None:
    shopify = {_SHOPIFY.get(name, name) for name in columns}
    if {"handle", "title"} <= shopify and ("id" not in columns or "option1_value" in columns):
        return Shop("Shopify", "https://shop.example/products/{group}", _shopify)
    woocommerce = {_WOOCOMMERCE.get(name, name) for name in columns}
    if {"id", "type", "name", "published"} <= woocommerce and "title" not in columns:
        return Shop("WooCommerce", "https://shop.example/?p={group}", _woocommerce)
    return None


def _shopify(rows: Sequence[NamedRow]) -> Iterator[tuple[int, Cells, Cells]]:
    """Only a product's first row has its title and status. Some rows hold only a further image."""
    named = [(row, _filled(cells, _SHOPIFY)) for row, cells in rows]
    skus = Counter(cells.get("sku") for _, cells in named)
    products: dict[str, Cells] = {}
    for row, own in named:
        product = products.setdefault(handle := own.get("handle", ""), own)
        options = [own[name] for n in "123" if (name := f"option{n}_value") in own]
        if product is not own and not (options or own.keys() & {"sku", "price"}):
            continue
        cells, sku = product | own, own.get("sku")
        by_options = "/".join([handle, *(each for each in options if each != "Default Title")])
        sells_on = own.get("continue_selling_when_out_of_stock", "").lower() in ("continue", "true")
        is_tracked = "inventory_tracker" in own and not sells_on
        status = cells.get("status", "")
        yield row, cells, {
            "id": sku if sku and skus[sku] == 1 else by_options,
            "title": cells.get("title", ""),
            "description": _text(cells.get("description", "")),
            "keyword": _tags(cells),
            "group": handle,
            "status": "hidden" if status.lower() == "unlisted" else status,
            "published": cells.get("published", ""),
            "in_stock": own.get("inventory_quantity", "") if is_tracked else "",
        }  # fmt: skip


def _woocommerce(rows: Sequence[NamedRow]) -> Iterator[tuple[int, Cells, Cells]]:
    """A variation names its product by SKU or id. The product itself then cannot be bought."""
    named = [(row, _filled(cells, _WOOCOMMERCE)) for row, cells in rows]
    for _, own in named:  # A table's tools may have written 1 as 1.0.
        own |= {name: own[name].removesuffix(".0") for name in ("id", "published") if name in own}
    products: defaultdict[str, Cells] = defaultdict(dict)
    for _, own in named:
        products[f"id:{own.get('id')}"] = products[own.get("sku", "")] = own
    products[""] = {}
    varied = {products[own["parent"]].get("id") for _, own in named if "parent" in own} - {None}
    for row, own in named:
        if own.get("id") in varied:
            continue
        product = products[own.get("parent", "")]
        cells = product | own
        texts = [each.get(name, "") for each in (product, own) for name in _DESCRIPTIONS]
        # 0 is private, -1 a draft and 2 pending.
        states = [each.get("published", "").lstrip("'") for each in (product, own)]
        is_published = {"0", "-1", "2"}.isdisjoint(states)
        yield row, cells, {
            "id": own.get("id") or own.get("sku", ""),
            "title": cells.get("name", ""),
            "description": _text(" ".join(texts).replace("\\n", " ")),
            "link": cells.get("external_url", ""),
            "keyword": _tags(cells),
            "group": product.get("id") or own.get("parent", "").removeprefix("id:"),
            "published": states[1] if is_published else "false",
            "in_stock": own.get("in_stock?", ""),
        }  # fmt: skip


def _filled(cells: Cells, names: dict[str, str]) -> Cells:
    own = {name: cell for name, cell in cells.items() if cell}
    return own | {names[name]: own[name] for name in own if name in names}


def _tags(cells: Cells) -> str:
    """Those like color:red or __badge are for the shop's software."""
    return ",".join(tag for tag in cells.get("tags", "").split(",") if not re.search("[:_]", tag))


def _text(html: str) -> str:
    bare = replace_tags(remove_tags_with_content(html[:20_000], ("script", "style")), " ")
    return " ".join(replace_entities(bare).split())
