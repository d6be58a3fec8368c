"""Reads a page's HTML: its title, its main text, and what it declares about itself."""

import json
import re
from typing import NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from clustering.html.declared import Declared, declared_in
from clustering.html.kinds.page_kind import PageKind, kind_of
from clustering.html.main_text import main_lines
from clustering.html.outline import markup_of, outline_of

_INPUT = re.compile("<(?i:input)")
_CRUMBS = ":is([class*=breadcrumb i], [id*=breadcrumb i], [aria-label*=breadcrumb i]) a"
# YouTube's player holds the whole description, and its meta tag only the start.
_PLAYER_DESCRIPTION = re.compile(
    r'"shortDescription":("(?:[^"\\\x00-\x1f]|\\["\\/nrt]|\\u[0-9a-f]{4})*+")'
)
_PRODUCTS = ("Product", "ProductGroup")
_ARTICLES = ("Article", "Posting")
_SHORT_TEXT_CHARS = 2000
"""A page with no more text than this also gives its description."""
_MAX_CRUMBS = 6
_DECLARED_TO_SHOWN_RATIO = 3
"""A declared article takes the place of the shown text if it is over so many times as long."""
_FACT_START_CHARS = 40
"""A product's declared fact counts as shown if the page shows this much of its start."""


class Content(NamedTuple):
    """What has been read from one page."""

    title: str = ""
    text: str = ""
    description: str = ""
    """The declared description, if the page has little text."""
    site_name: str = ""
    """The site's name, as the page declares it."""
    surroundings: str = ""
    """All that the page shows, with or without scripts, in menus and on buttons too."""
    asks_for_secret: bool = False
    """Whether a password or card number is asked for, other than in a header or sidebar."""
    kind: PageKind = "article"
    slogan: str = ""
    """The site's slogan, as the page declares it."""


class Parsed(NamedTuple):
    """All that is taken from the parser. Pages that are equal in this have the same content.

    It has no scripts, so two views of a page are often equal here although their bytes differ.
    """

    content: Content
    """If there is `markup`, it still lacks its text."""
    markup: str | None = None
    """The body in which the main text is to be found."""
    declared_text: str = ""
    """The article, or the product's description, as the page declares it."""
    facts: tuple[str, ...] = ()
    """A product's declared name, brand and category."""


def read_html(html: str, host: str = "", path: str = "", *, main_text: bool = True) -> Content:
    """Return a page's content. With `main_text`, menus, banners and footers are left out."""
    return content_of(parse_html(html, host, path, main_text=main_text))


def parse_html(html: str, host: str = "", path: str = "", *, main_text: bool = True) -> Parsed:
    """Do the first half of `read_html`, which is the parser's and is the quicker."""
    tree = HTMLTree.parse(html)
    declared = declared_in(tree)
    title = tree.title or declared.tag("og:title")
    if tree.body is None:
        return Parsed(Content(title))
    may_have_inputs = bool(_INPUT.search(html))  # Quicker than a selector
    content = Content(
        title=title,
        description=declared.tag("description", "og:description"),
        site_name=declared.tag("og:site_name") or "".join(declared.of("WebSite", "name")[:1]),
        surroundings=_all_text(tree, form_fields=True),
        asks_for_secret=may_have_inputs and _asks_for_secret(tree),
        kind=kind_of(host, path, declared),
        slogan="".join(declared.of("WebSite", "description")[:1]),
    )
    if not main_text:
        return Parsed(content._replace(text=_all_text(tree, form_fields=False)))
    if content.kind == "video" and (
        text := _video_description(html, declared) or content.description
    ):
        return Parsed(content._replace(text=text))
    if content.kind == "product":
        facts = _product_facts(tree, declared)
        text = "\n".join(declared.of(_PRODUCTS, "description")) or declared.tag("og:description")
        return Parsed(content, markup_of(tree), text, facts)
    text = "\n".join(declared.of(_ARTICLES, "articleBody") or declared.of(_ARTICLES, "text"))
    return Parsed(content, markup_of(tree), text)


def content_of(parsed: Parsed) -> Content:
    """Do the second half of `read_html`, which finds the main text."""
    content = parsed.content
    if parsed.markup is not None:
        lines = main_lines(outline_of(parsed.markup), content.title, content.kind)
        text_of = _product_text if content.kind == "product" else _article_text
        content = content._replace(text=text_of(parsed, lines))
    is_short = len(content.text.strip()) <= _SHORT_TEXT_CHARS
    return content if is_short else content._replace(description="")


def _all_text(tree: HTMLTree, *, form_fields: bool) -> str:
    """Return all text of the page, with its boilerplate, but without the readings in ruby."""
    return extract_plain_text(
        tree,
        list_bullets=False,
        alt_texts=False,
        noscript=True,
        form_fields=form_fields,
        skip_elements=["rt", "rp"],
    )


def _article_text(parsed: Parsed, lines: list[str]) -> str:
    """Return the main text. A page that scripts draw may hold its article only as JSON-LD."""
    shown, declared = "\n".join(lines), parsed.declared_text
    return declared if len(declared) > _DECLARED_TO_SHOWN_RATIO * len(shown) else shown


def _product_text(parsed: Parsed, lines: list[str]) -> str:
    """Return the main text, after any name, brand, category or description that it lacks."""
    facts = list(parsed.facts)
    if sum(map(len, lines)) < len(parsed.declared_text):
        facts += parsed.declared_text.split("\n")
    shown = " ".join([parsed.content.title, *lines])
    unshown = (fact for fact in dict.fromkeys(facts) if fact[:_FACT_START_CHARS] not in shown)
    return "\n".join([*unshown, *lines])


def _product_facts(tree: HTMLTree, declared: Declared) -> tuple[str, ...]:
    return (
        *declared.of(_PRODUCTS, "name"),
        *(declared.of(_PRODUCTS, "brand") or [declared.tag("product:brand", "og:brand")]),
        *(declared.of(_PRODUCTS, "category") or _breadcrumbs(tree, declared)),
    )


def _breadcrumbs(tree: HTMLTree, declared: Declared) -> list[str]:
    """Return the page's breadcrumbs without the first, which is the site."""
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
    """Tell whether the page's own part has a field for a password or a card's number."""
    assert tree.body is not None
    field = "input:is([type=password i], [autocomplete^=cc- i])"
    aside = ":is(header, nav, aside, footer, dialog, [id*=header i], [class*=header i]) input"
    return tree.body.query_selector(f"{field}:not({aside})") is not None
