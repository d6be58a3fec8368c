"""From HTML to what a person came to read."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from clustering.text.word_lists import any_of

_CONSENT = ("cookie-", "cookie_", "cookieb", "cookien", "consent", "gdpr", "onetrust")


def _having(attribute: str, *parts: str) -> str:
    """The attribute comes first, so that an element without it is passed over at once."""
    return f"[{attribute}]:is({', '.join(f'[{attribute}*={part} i]' for part in parts)})"


_FURNITURE = [
    _having("class", "caption", "related", "byline", "newsletter"),
    *(f"{_having(name, *_CONSENT)}:not(html, body, main, article)" for name in ("id", "class")),
    "[role$=dialog]",
    "[id]:is(#cookie, #cookies, #respond)",
    "form:is([id*=comment i], [class*=comment i], [action*=comment i])",
]
# The extractor takes one such character between two tags for an icon: the と of
# <a>温泉</a>と<a>旅館</a>. With a word joiner beside it, it stays.
_LONE_CHARACTER = re.compile(r">\s*+[\u3000-\ud7ff\uff00-\uffef](?=\s*+<)")
_JOINER = "\u2060"
# The extractor does not close a link that holds no text.
_LINK = re.compile(r"<a [^<]*+(?:<(?!/?a[ >])[^<]*+)*+</a>")
_INPUT = re.compile("<(?i:input)")
_TAG = re.compile(r"<[^<>]*>")
_PROSE = re.compile(r"\.[\"”’)]?\s|[.!?！？][\"”’)」]?$")
_OTHER_ARTICLES = re.compile(any_of("other-articles", "clustering.html"), re.IGNORECASE)
_COOKIE_NOTICE = re.compile(any_of("cookie-notices", "clustering.html"), re.IGNORECASE)
_SHORT_TEXT_CHARS = 2000
_MAX_LINES = 5000
_MAX_NOTICE_CHARS = 400
_MAX_HEADING_CHARS = 24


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


_WeighedLine = tuple[str, float]
"""Its text, and how far it speaks for being part of the article, in bytes."""


def read_html(html: str, *, main_text: bool = True) -> Content:
    """With `main_text`, menus, banners and footers are left out."""
    tree = HTMLTree.parse(_LONE_CHARACTER.sub(rf"\g<0>{_JOINER}", html))
    title = (tree.title or _meta(tree, "og:title")).replace(_JOINER, "")
    if tree.body is None:
        return Content(title)
    text = _main_text(tree, title) if main_text else _extract(tree, noscript=True)
    may_have_inputs = bool(_INPUT.search(html))  # Quicker than a selector
    is_short = len(text.strip()) <= _SHORT_TEXT_CHARS
    return Content(
        title=title,
        text=text,
        description=_meta(tree, "description", "og:description") if is_short else "",
        site_name=_meta(tree, "og:site_name"),
        surroundings=_extract(tree, noscript=True, form_fields=True),
        asks_for_secret=may_have_inputs and _asks_for_secret(tree),
    )


def _extract(tree: HTMLTree, *skipped: str, **options: object) -> str:
    return extract_plain_text(
        tree,
        list_bullets=False,
        alt_texts=False,
        skip_elements=["rt", "rp", *skipped],
        **options,  # type: ignore[arg-type]
    ).replace(_JOINER, "")


def _main_text(tree: HTMLTree, title: str) -> str:
    """The headline is left out too, if the title has it."""

    def without(furniture: list[str]) -> str:
        marked_up = _extract(
            tree,
            "noscript",
            *furniture,
            main_content=True,
            comments=False,
            post_meta=False,
            links=True,
            preserve_formatting="minimal_html",
        )
        return _article(list(_lines(marked_up, title)))

    # A class such as "has-related" may sit on the element that holds everything.
    return without(_FURNITURE) or without([])


def _lines(marked_up: str, title: str) -> Iterator[_WeighedLine]:
    lines = own_lines = _TAG.sub("", marked_up).split("\n")
    if "<a " in marked_up:
        unlinked = _LINK.sub(lambda link: "\n" * link[0].count("\n"), marked_up)
        own_lines = _TAG.sub("", unlinked).split("\n")
    pairs = zip(map(str.strip, lines), own_lines, strict=False)
    among_other_articles = False
    for line, own in islice(filter(itemgetter(0), pairs), _MAX_LINES):
        text, own = unescape(line), own.strip()
        if _is_cookie_notice(text) or (len(text) * 2 > len(title) and text in title):
            continue
        size, is_prose = len(text.encode()), "。" in own or bool(_PROSE.search(own))
        if len(text) <= _MAX_HEADING_CHARS and _OTHER_ARTICLES.match(text):
            among_other_articles = True
        elif is_prose and text.endswith(("。", ".")):
            among_other_articles = False
        if among_other_articles or (len(own) * 4 < len(text) and not is_prose):
            yield text, -size - 10
        else:
            yield text, size if is_prose else size / 10


def _is_cookie_notice(text: str) -> bool:
    return "ookie" in text and len(text) <= _MAX_NOTICE_CHARS and bool(_COOKIE_NOTICE.search(text))


def _article(lines: list[_WeighedLine]) -> str:
    """The stretch of lines that is worth most. A page of nothing but links is kept whole."""
    best, most, start, worth = None, 0.0, 0, 0.0
    for end, (_, own) in enumerate(lines):
        if worth <= 0:
            start, worth = end, 0
        worth += own
        if worth > most:
            best, most = slice(start, end + 1), worth
    kept = [(text, own) for text, own in lines[best] if own > 0] if best else lines
    return "\n".join([text for text, _ in kept])


def _meta(tree: HTMLTree, *names: str) -> str:
    """The first that says something. resiliparse takes seconds to walk a thousand elements."""
    for name in names:
        selector = f'meta[name="{name}" i], meta[property="{name}" i]'
        element = tree.head.query_selector(selector) if tree.head else None
        if element and (content := element.getattr("content")):
            return content
    return ""


def _asks_for_secret(tree: HTMLTree) -> bool:
    assert tree.body is not None
    field = "input:is([type=password i], [autocomplete^=cc- i])"
    aside = ":is(header, nav, aside, footer, dialog, [id*=header i], [class*=header i]) input"
    return tree.body.query_selector(f"{field}:not({aside})") is not None
