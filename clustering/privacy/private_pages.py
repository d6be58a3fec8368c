"""Tells the pages that are their reader's own affair: mail, banking, accounts, intranets."""

import re
from itertools import islice
from unicodedata import normalize

from clustering.html.content import Content
from clustering.html.titles import title_parts
from clustering.privacy.host_rules import HostRules
from clustering.privacy.urls import Url
from clustering.text.cues import Screen
from clustering.text.word_lists import any_of, word_list

# A form or a label makes a page private only if there is no article beside it. An article has at
# least this many bytes, and four sentences in its opening.
_ARTICLE_BYTES = 400
_OPENING_CHARS = 4000
# A longer page is no statement or receipt, unless its title says so.
_STATEMENT_BYTES = 6000
# A text that is shorter than this, and has no sentence, says next to nothing.
_FEW_CHARS = 200
_SENTENCE = re.compile(r"[^.。\n]{10}(?:。|\.(?:\s|$))")

_LISTS = "clustering.privacy"
# "/checkout", "/login.php"
_SEGMENT = re.compile(rf"(?i){any_of('private-paths', _LISTS)}(?:\.\w+)?(?:;.*)?")
# "Inbox", "(3) Inbox", "Inbox (1,204 unread)"
_TITLE = re.compile(rf"(?i)(?:\(\d+\) )?{any_of('private-titles', _LISTS)}(?: ?\([\d,]+[^)]*\))?")
# A label and the start of its figure: "Available balance: $1"
_FIGURES = re.compile(rf"(?i){any_of('private-labels', _LISTS)}[ :\t\n]{{0,4}}[-¥$€£₩*•#]?[\d*•]")
_FIGURES_SCREEN = Screen([_FIGURES.pattern])
_FORM_WORDS = re.compile(f"(?i){any_of('form-words', _LISTS)}")
_SIGN_OUT = re.compile(
    r"(?:[Ll]og|[Ss]ign)\s*[Oo]ut|(?:LOG|SIGN)\s*OUT|ログアウト|退出|登出|로그아웃|Выйти"
)
# Under these, "checkout" and "login" are subjects: /docs/git/checkout, /wiki/Login.
_READING_MATTER = frozenset(word_list("public-paths", _LISTS))


def is_private_url(url: Url, hosts: HostRules) -> bool:
    """Tell whether a page is private by its scheme, its host or the start of its path."""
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
    """Tell whether a page is private by its title, a field for a secret, or a statement's figures.

    `title` and `text` have been through `clean`.
    """
    size = len(text.encode())
    has_private_title = any(_TITLE.fullmatch(part) for part in title_parts(title))
    has_figures = size <= _STATEMENT_BYTES and _FIGURES_SCREEN.suspects(text)
    if not (has_private_title or content.asks_for_secret or has_figures):
        return False
    fourth_sentence = islice(_SENTENCE.finditer(text, 0, _OPENING_CHARS), 3, 4)
    is_article = size >= _ARTICLE_BYTES and any(fourth_sentence)
    if not is_article and has_private_title:
        return True
    if content.asks_for_secret and not is_article and (not title or _speaks_of_signing_in(text)):
        return True
    if not (has_private_title or has_figures):
        return False
    is_signed_in = bool(_SIGN_OUT.search(normalize("NFKC", content.surroundings or text)))
    if has_private_title and (is_signed_in or content.asks_for_secret):
        return True
    if is_article and not is_signed_in:
        return False
    # A statement has two different labels, and one is enough on a short page behind a login.
    labels = {match[0][:6].lower() for match in _FIGURES.finditer(text)}
    return len(labels) >= (1 if is_signed_in and not is_article else 2)


def _speaks_of_signing_in(text: str) -> bool:
    """Tell whether a text has the words of a login form, or says next to nothing.

    A short post with a login box beside it does neither.
    """
    is_nearly_empty = len(text) < _FEW_CHARS and not _SENTENCE.search(text)
    return is_nearly_empty or bool(_FORM_WORDS.search(text))
