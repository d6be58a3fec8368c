"""Tells the kind of a page from its address and from what it declares."""

import re
from typing import Literal

from clustering.html.declared import Declared

PageKind = Literal["article", "product", "listing", "video", "thread", "question"]
"""A question is a thread whose answers have comments. An article is any other page."""

_UNDECLARED = Declared({}, [], [])
_THREAD = re.compile(
    r"/(?:threads?|t|topic|questions|comments|discussions?)/.*\d|viewtopic|showthread|/read\.cgi/"
    r"|/question_detail/|/(?:forums?|boards?|issues|bbs)/.*\d{3}|^(?:forums?|community|discuss)\..*\d{3}"
)
_PRODUCT = re.compile(
    r"^(?:item|detail|product)\.|/(?:dp|ip|itm|items?|products?|goods|listing)/[^/]|/p/[^/]*\d{5}"
)
_LISTING = re.compile(r"/(?:collections|product-category|zgbs|bestsellers)/")
_VIDEO = re.compile(r"^youtu\.be/.|/(?:watch(?:/|$)|(?:videos?|shorts|reels?)/[^/]*[\dA-Z])")
_VIDEO_TYPES = ("video", "video.other", "video.episode")


def kind_of(host: str, path: str, declared: Declared = _UNDECLARED) -> PageKind:
    address, types, og_type = host + path, declared.types(), declared.tag("og:type").lower()
    every_type = {*types, *declared.item_types}
    if "QAPage" in every_type and "Answer" in declared.item_types:
        return "question"
    if every_type & {"DiscussionForumPosting", "QAPage"}:
        return "thread"
    if og_type == "product.group" or "CollectionPage" in types:
        return "listing"
    # More products than its own and a variant are a listing's entries.
    products = types.count("Product") + types.count("ProductGroup")
    if products in (1, 2) or og_type in ("product", "product.item"):
        return "product"
    if any(name.endswith(("Article", "BlogPosting", "Recipe")) for name in types):
        return "article"
    if og_type in _VIDEO_TYPES or (_VIDEO.search(address) and og_type != "article"):
        return "video"
    if _THREAD.search(address):
        return "thread"
    if declared.item_types.count("Product") > 2:
        return "listing"
    if "Product" in declared.item_types or _PRODUCT.search(address):
        return "product"
    return "listing" if _LISTING.search(path) else "article"
