"""Tells the pages that are their reader's own affair: mail, banking, accounts, intranets."""

import re
from functools import partial
from itertools import islice
from unicodedata import normalize

from clustering.html.content import Content
from clustering.html.titles import title_parts
from clustering.privacy.host_rules import HostRules
from clustering.privacy.urls import Url
from clustering.text.screen import Screen
from clustering.text.word_lists import any_of, word_list

# A form or a label makes a page private only if there is no article beside it.
_ARTICLE_BYTES = 400
_STATEMENT_BYTES = 6000
_SENTENCE = re.compile(r"[^.。\n]{10}(?:。|\.(?:\s|$))")

_any_of = partial(any_of, package="clustering.privacy")
_SEGMENT = re.compile(rf"{_any_of('private-paths')}(?:\.\w+)?(?:;.*)?", re.IGNORECASE)
_TITLE = re.compile(rf"(?:\(\d+\) )?{_any_of('private-titles')}(?: ?\([\d,]+[^)]*\))?", re.I)
_FIGURES = re.compile(rf"(?i){_any_of('private-labels')}[ :\t\n]{{0,4}}[-¥$€£₩*•#]?[\d*•]")
_FIGURES_SCREEN = Screen([_FIGURES.pattern])
_FORM_WORDS = re.compile(_any_of("form-words"), re.IGNORECASE)
_SIGN_OUT = re.compile(
    r"(?:[Ll]og|[Ss]ign)\s*[Oo]ut|(?:LOG|SIGN)\s*OUT|ログアウト|退出|登出|로그아웃|Выйти"
)
# Under these, "checkout" and "login" are subjects: /docs/git/checkout, /wiki/Login.
_READING_MATTER = frozenset(word_list("public-paths", "clustering.privacy"))


def is_private_url(url: Url, hosts: HostRules) -> bool:
    if url.scheme not in ("http", "https", ""):
        return True  # Files and the browser's own pages
    if (url.scheme or "." in url.host) and hosts.is_private(url.host):
        return True
    for segment in url.path.split("/")[1:4]:
        if segment.lower() in _READING_MATTER:
            break
        if _SEGMENT.fullmatch(segment):
            return True
    return False


def is_private_page(content: Content, title: str, text: str) -> bool:
    """`title` and `text` are the page's own, cleaned."""
    size = len(text.encode())
    has_private_title = any(_TITLE.fullmatch(part) for part in title_parts(title))
    is_article = size >= _ARTICLE_BYTES and any(islice(_SENTENCE.finditer(text, 0, 4000), 3, 4))
    if not is_article and has_private_title:
        return True
    if content.asks_for_secret and not is_article and (not title or _speaks_of_signing_in(text)):
        return True
    if not has_private_title and (size > _STATEMENT_BYTES or not _FIGURES_SCREEN.suspects(text)):
        return False
    is_signed_in = bool(_SIGN_OUT.search(normalize("NFKC", content.surroundings or text)))
    if has_private_title and (is_signed_in or content.asks_for_secret):
        return True
    if is_article and not is_signed_in:
        return False
    labels = {match[0][:6].lower() for match in _FIGURES.finditer(text)}
    return len(labels) >= (1 if is_signed_in and not is_article else 2)


def _speaks_of_signing_in(text: str) -> bool:
    """Or says next to nothing. A short post with a login box beside it does neither."""
    return (not _SENTENCE.search(text, 0, 4000) and len(text) < 200) or bool(
        _FORM_WORDS.search(text)
    )
