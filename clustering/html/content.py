"""From HTML to what a person came to read."""

import json
import re
from typing import NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from clustering.html.declared import Declared, declared_in
from clustering.html.kinds.page_kind import PageKind, kind_of
from clustering.html.main_text import main_lines
from clustering.html.outline import outline_of

_INPUT = re.compile("<(?i:input)")
_CRUMBS = ":is([class*=breadcrumb i], [id*=breadcrumb i], [aria-label*=breadcrumb i]) a"
# YouTube's player holds the whole description, and its meta tag only the start.
_PLAYER_DESCRIPTION = re.compile(
    r'"shortDescription":("(?:[^"\\\x00-\x1f]|\\["\\/nrt]|\\u[0-9a-f]{4})*+")'
)
_PRODUCTS = ("Product", "ProductGroup")
_SHORT_TEXT_CHARS = 2000
_MAX_CRUMBS = 6


class Content(NamedTuple):
    title: str = ""
    text: str = ""
    description: str = ""
    """Only of a page with little text."""
    site_name: str = ""
    """As the page declares it."""
    surroundings: str = ""
    """All that the page shows, with or without scripts, in menus and on buttons too."""
    asks_for_secret: bool = False
    """Whether a password or card number is asked for, other than in a header or sidebar."""
    kind: PageKind = "article"
    slogan: str = ""
    """Of the site, as the page declares it."""


def read_html(html: str, host: str = "", path: str = "", *, main_text: bool = True) -> Content:
    """With `main_text`, menus, banners and footers are left out."""
    tree = HTMLTree.parse(html)
    declared = declared_in(tree)
    title = tree.title or declared.tag("og:title")
    if tree.body is None:
        return Content(title)
    kind = kind_of(host, path, declared)
    surroundings = _all_text(tree, form_fields=True)
    may_have_inputs = bool(_INPUT.search(html))  # Quicker than a selector
    asks_for_secret = may_have_inputs and _asks_for_secret(tree)
    description = declared.tag("description", "og:description")
    if not main_text:
        text = _all_text(tree, form_fields=False)
    elif kind == "video" and (told := _video_description(html, declared) or description):
        text = told
    elif kind == "product":
        text = _product_text(tree, title, declared)
    else:
        text = _article_text(tree, title, declared, kind)
    return Content(
        title=title,
        text=text,
        description=description if len(text.strip()) <= _SHORT_TEXT_CHARS else "",
        site_name=declared.tag("og:site_name") or "".join(declared.of("WebSite", "name")[:1]),
        surroundings=surroundings,
        asks_for_secret=asks_for_secret,
        kind=kind,
        slogan="".join(declared.of("WebSite", "description")[:1]),
    )


def _all_text(tree: HTMLTree, *, form_fields: bool) -> str:
    return extract_plain_text(
        tree,
        list_bullets=False,
        alt_texts=False,
        noscript=True,
        form_fields=form_fields,
        skip_elements=["rt", "rp"],
    )


def _article_text(tree: HTMLTree, title: str, declared: Declared, kind: PageKind) -> str:
    """A page that scripts draw may hold its article as data alone."""
    shown = "\n".join(main_lines(outline_of(tree), title, kind))
    bodies = ("Article", "Posting")
    data = "\n".join(declared.of(bodies, "articleBody") or declared.of(bodies, "text"))
    return data if len(data) > 3 * len(shown) else shown


def _product_text(tree: HTMLTree, title: str, declared: Declared) -> str:
    """What it declares and does not show comes first: name, brand, category and description."""
    facts = [
        *declared.of(_PRODUCTS, "name"),
        *(declared.of(_PRODUCTS, "brand") or [declared.tag("product:brand", "og:brand")]),
        *(declared.of(_PRODUCTS, "category") or _breadcrumbs(tree, declared)),
    ]
    lines = main_lines(outline_of(tree), title, "product")
    described = "\n".join(declared.of(_PRODUCTS, "description")) or declared.tag("og:description")
    if sum(map(len, lines)) < len(described):
        facts += described.split("\n")
    shown = " ".join([title, *lines])
    return "\n".join([*(fact for fact in dict.fromkeys(facts) if fact[:40] not in shown), *lines])


def _breadcrumbs(tree: HTMLTree, declared: Declared) -> list[str]:
    """Without the first, which is the site."""
    assert tree.body is not None
    crumbs = declared.of("BreadcrumbList", "itemListElement") or [
        " ".join((link.text or "").split())
        for link in tree.body.query_selector_all(_CRUMBS).values()[: 1 + _MAX_CRUMBS]
    ]
    return [crumb for crumb in crumbs[1 : 1 + _MAX_CRUMBS] if "//" not in crumb]


def _video_description(html: str, declared: Declared) -> str:
    if player := _PLAYER_DESCRIPTION.search(html):
        return str(json.loads(player[1])).encode(errors="replace").decode()
    return "\n".join(declared.of("VideoObject", "description"))


def _asks_for_secret(tree: HTMLTree) -> bool:
    assert tree.body is not None
    field = "input:is([type=password i], [autocomplete^=cc- i])"
    aside = ":is(header, nav, aside, footer, dialog, [id*=header i], [class*=header i]) input"
    return tree.body.query_selector(f"{field}:not({aside})") is not None
