"""From HTML to what a person came to read."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from clustering.text.word_lists import word_list

_FURNITURE = [
    *(f"[class*={name} i]" for name in ("caption", "related", "byline", "newsletter")),
    *(
        f"[{attribute}*={name} i]:not(html, body, main, article)"
        for attribute in ("id", "class")
        for name in ("cookie-", "cookie_", "cookieb", "cookien", "consent", "gdpr", "onetrust")
    ),
    "[role$=dialog]",
    "#cookie, #cookies, #respond, form[id*=comment i], form[class*=comment i]",
    "form[action*=comment i]",
]
# The extractor takes one such character between two tags for an icon: the と of
# <a>温泉</a>と<a>旅館</a>. With a word joiner beside it, it stays.
_LONE_CHARACTER = re.compile(r">\s*+[\u3000-\ud7ff\uff00-\uffef](?=\s*+<)")
_JOINER = "\u2060"
# The extractor does not close a link that holds no text.
_LINK = re.compile(r"<a [^<]*+(?:<(?!/?a[ >])[^<]*+)*+</a>")
_TAG = re.compile(r"<[^<>]*>")
_PROSE = re.compile(r"。|\.[\"”’)]?\s|[.!?！？][\"”’)」]?$")
_OTHER_ARTICLES = re.compile("|".join(word_list("other-articles")), re.IGNORECASE)
_COOKIE_NOTICE = re.compile("|".join(word_list("cookie-notices")), re.IGNORECASE)
# Far more than is read. It bounds what a batch of pages holds at once.
_MAX_CHARS = 500_000
_MAX_LINES = 5000
_MAX_NOTICE_CHARS = 400
_MAX_HEADING_CHARS = 24


class Content(NamedTuple):
    title: str = ""
    text: str = ""
    description: str = ""
    site_name: str = ""
    """As the page declares it."""
    surroundings: str = ""
    """All the text that the page shows, with its menus, and what it shows without scripts."""
    asks_for_secret: bool = False
    """Whether a password or card number is asked for, other than in a header or sidebar."""


class _Line(NamedTuple):
    text: str
    worth: float
    """How far it speaks for being part of the article, in bytes."""


def read_html(html: str, *, main_text: bool = True) -> Content:
    """With `main_text`, menus, banners and footers are left out."""
    tree = HTMLTree.parse(_LONE_CHARACTER.sub(rf"\g<0>{_JOINER}", html))
    title = (tree.title or _meta(tree, "og:title")).replace(_JOINER, "")
    if tree.body is None:
        return Content(title)
    everything = _extract(tree, noscript=True)
    text = _main_text(tree, title) if main_text else everything
    return Content(
        title=title,
        text=text.lstrip()[:_MAX_CHARS],
        description=_meta(tree, "description") or _meta(tree, "og:description"),
        site_name=_meta(tree, "og:site_name"),
        surroundings=everything[:_MAX_CHARS],
        asks_for_secret=_asks_for_secret(tree),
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


def _lines(marked_up: str, title: str) -> Iterator[_Line]:
    unlinked = _LINK.sub(lambda link: "\n" * link[0].count("\n"), marked_up)
    pairs = zip(*(_TAG.sub("", each).split("\n") for each in (marked_up, unlinked)), strict=False)
    among_other_articles = False
    for line, own in islice((pair for pair in pairs if pair[0].strip()), _MAX_LINES):
        text = unescape(line.strip())
        if _is_cookie_notice(text) or (len(text) * 2 > len(title) and text in title):
            continue
        size, is_prose = len(text.encode()), bool(_PROSE.search(own.strip()))
        if len(text) <= _MAX_HEADING_CHARS and _OTHER_ARTICLES.match(text):
            among_other_articles = True
        elif is_prose and text.endswith(("。", ".")):
            among_other_articles = False
        if among_other_articles or (len(own.strip()) * 4 < len(text) and not is_prose):
            yield _Line(text, -size - 10)
        else:
            yield _Line(text, size if is_prose else size / 10)


def _is_cookie_notice(text: str) -> bool:
    return len(text) <= _MAX_NOTICE_CHARS and "ookie" in text and bool(_COOKIE_NOTICE.search(text))


def _article(lines: list[_Line]) -> str:
    """The stretch of lines that is worth most. A page of nothing but links is kept whole."""
    best, most, start, worth = None, 0.0, 0, 0.0
    for end, line in enumerate(lines):
        if worth <= 0:
            start, worth = end, 0
        worth += line.worth
        if worth > most:
            best, most = slice(start, end + 1), worth
    kept = [line for line in lines[best] if line.worth > 0] if best else lines
    return "\n".join(line.text for line in kept)


def _meta(tree: HTMLTree, name: str) -> str:
    """One query for each name: resiliparse takes seconds to walk a list of a thousand elements."""
    selector = f'meta[name="{name}" i], meta[property="{name}" i]'
    element = tree.head.query_selector(selector) if tree.head else None
    return (element.getattr("content") or "") if element else ""


def _asks_for_secret(tree: HTMLTree) -> bool:
    assert tree.body is not None
    field = "input:is([type=password i], [autocomplete^=cc- i])"
    aside = ":is(header, nav, aside, footer, dialog, [id*=header i], [class*=header i]) input"
    return tree.body.query_selector(f"{field}:not({aside})") is not None
