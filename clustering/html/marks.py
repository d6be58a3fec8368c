"""Tells what an element is, by its tag, its role and the names of its classes."""

import re
from enum import IntEnum, auto
from functools import lru_cache

import re2


class Mark(IntEnum):
    """The part that an element plays in its page. One that has several marks gets the first."""

    OVERLAY = auto()
    """Cookie banners and dialogs."""
    HIDDEN = auto()
    MENU = auto()
    """Links, buttons and labels, which hold no prose."""
    ASIDE = auto()
    """What may hold prose of its own: sidebars, footers, captions, other articles."""
    BODY = auto()
    """The text of an article or a post."""
    COMMENTS = auto()
    REVIEWS = auto()
    SALE = auto()
    """Prices, delivery and returns."""
    MAIN = auto()
    """The page's own part, as against the site's."""
    NONE = auto()


_BY_TAG = {
    "main": Mark.MAIN,
    "dialog": Mark.OVERLAY,
    "noscript": Mark.HIDDEN,
    **dict.fromkeys(("nav", "menu", "form"), Mark.MENU),
    **dict.fromkeys(("aside", "footer", "figcaption", "button", "label"), Mark.ASIDE),
}
_BY_ROLE = {
    "main": Mark.MAIN,
    "tooltip": Mark.HIDDEN,
    **dict.fromkeys(("dialog", "alertdialog"), Mark.OVERLAY),
    **dict.fromkeys(("navigation", "search", "menu", "menubar", "toolbar"), Mark.MENU),
    **dict.fromkeys(("banner", "contentinfo", "complementary"), Mark.ASIDE),
}
# These match whole words of a class, an id or an itemprop, once that is written-like-this.
_NAMES = {
    Mark.OVERLAY: """cookie cookiebot cookiebar consent gdpr onetrust modal popup dialog drawer
        off-?canvas lightbox""",
    Mark.HIDDEN: """^hidden$ ^hide$ ^d-none$ sr-only visually-?hidden screen-?reader offscreen
        tooltip skip-link skip-to""",
    Mark.MENU: """g?nav g?navi navbar navigation menu submenu megamenu breadcrumb pankuzu topicpath
        pagination pager toolbar topbar toc table-of-contents filter facet refinement sort dropdown
        btn ^button$ headerlink editsection actions controls search-(?:form|box|bar) meta metadata
        tags taglist ad promo ^(?:site-|global-|main-|top-)?header$ masthead
        (?:card|item|post|entry|article)-footer social sns""",
    Mark.ASIDE: """footer copyright legal disclaimer disclosure side-?bar aside widget-area
        (?:right|left)-rail share sharing sharedaddy newsletter subscribe subscription sign-?up
        login related similar recommend(?:ed|ation)? popular trending upsell cross-?sell
        recently-viewed outbrain taboola (?:latest|recent)-(?:post|news|article) advert
        advertisement bnr sponsor caption credit byline author profile signature respond
        comment-?form feedback contact cta notice announcement""",
    Mark.BODY: """(?:article|entry|post|story|blog|message|comment|news)-?(?:body|content|text)
        cooked ^text$ bb-wrapper post-?message""",
    Mark.COMMENTS: "comment commentlist disqus",
    Mark.REVIEWS: "review rating",
    Mark.SALE: """price shipping delivery returns cart payment buy-?box stock warranty swatch
        variant quantity""",
    Mark.MAIN: "^main$ ^main-?content$",
}
_NAMED_MARKS = list(_NAMES)
_BY_NAME = re2.Set.SearchSet()
for _names in _NAMES.values():
    _BY_NAME.Add(f"(?:^|-)(?:{'|'.join(_names.split())})s?(?:-|$)")
_BY_NAME.Compile()
_ATTRIBUTE = re.compile(r' (class|id|itemprop|role|style|hidden|aria-hidden)="([^"]*)"')
_UNSEEN = re.compile(r"display: *none|visibility: *hidden")
# Tabs and answers open at a click, some parts show on wide screens alone, and React sends a
# page's parts hidden, for a script to move into place.
_SHOWN_LATER = re.compile(
    r'(?i:answer|accordion|collaps|faq|tab-?pane|tab-?content)|\bid="S:'
    r"|(?:md|lg|xl)[:-](?:block|flex|grid|inline)"
)
_BETWEEN_WORDS = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")
# These tell of a state or a subject, or are a style: has-sidebar, tag-cookies, md:hidden.
_NO_NAME = re.compile(
    r"^(?:not|is|tag|category|format|type)[-_]|text-caption|(?:^|[-_])(?:has|no|with|without)[-_]|[:\[]"
)
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
# A longer id is made from a heading or at random.
_MAX_ID_CHARS = 30
_MAX_NAMES_CHARS = 500
# A page has some two hundred names, so this keeps those of a few hundred sites.
_CACHED_NAMES = 50_000
# An enum is slow to give its members, and these are needed for nearly every element.
_NO_MARK = Mark.NONE
_HIDDEN = Mark.HIDDEN


def mark_of(tag: str, attributes: str) -> Mark:
    """Return an element's mark. `attributes` are as the parser writes them."""
    first_mark = _BY_TAG.get(tag, _NO_MARK)
    for name, value in _ATTRIBUTE.findall(f" {attributes}"):
        if name in ("class", "itemprop"):
            mark = _mark_of_names(value[:_MAX_NAMES_CHARS])
        elif name == "id":
            if tag in _HEADINGS or len(value) > _MAX_ID_CHARS:
                continue
            mark = _mark_of_name(value)
        elif name == "role":
            mark = _BY_ROLE.get(value, Mark.NONE)
        elif _UNSEEN.search(value) if name == "style" else value != "false":
            mark = Mark.HIDDEN
        else:
            continue
        if mark < first_mark and not (mark is _HIDDEN and _SHOWN_LATER.search(attributes)):
            first_mark = mark
    return first_mark


@lru_cache(_CACHED_NAMES)
def _mark_of_names(names: str) -> Mark:
    return min(map(_mark_of_name, names.split()), default=_NO_MARK)


@lru_cache(_CACHED_NAMES)
def _mark_of_name(name: str) -> Mark:
    """Return the mark of one class or id, such as MENU for "mainNav"."""
    words = _BETWEEN_WORDS.sub("-", name).lower().strip("-")
    hits = _BY_NAME.Match(words.encode())
    return _NAMED_MARKS[min(hits)] if hits and not _NO_NAME.search(name) else _NO_MARK
