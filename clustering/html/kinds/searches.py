"""Finds what a person searched for, in a page's address or title.

This is also part of the mitmproxy addon, so it uses only the standard library.
"""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote_plus

_MAX_SEARCH_CHARS = 200
_MAX_ADDRESS_CHARS = 8000
_ADDRESS = re.compile(r"(?:[^/?#]*//)?(?:[^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*)")
_SEARCH_PAGE = re.compile(
    r"(?i)^(?:m\.)?(?:search|s|so|list)\.|/(?:\w*[-_])?(?:catalog|site|yand)?search(?:[-_]?results?)?"
    r"(?:[/.]|$)|/(?:s|results|find|web|srch|suche|recherche|poisk)/?$|/sch/|/s/ref="
)
# Elsewhere, most of these names hold tokens, page numbers, or the keyword of an ad.
_ON_SEARCH_PAGES = (
    "q query keyword keywords k kw _nkw wd word words term terms text p s st qt searchword"
).split()
_ON_HOME_PAGES = ("q", "s")
_ON_ANY_PAGE = re.compile(r"(?i)search(?:[-_]?(?:query|terms?|text|keywords?|words?|key))?")
_WORDS_IN_PATH = re.compile(
    r"(?i)(?:/[a-z]{2}(?:-[a-z]{2})?|/maps)?/search/(?:mall/|keyword/)?"
    r"(?!(?:advanced|results?|index|all|top|people|users?|images|videos|news|…)(?:/|$))"
    r"([^/.]+)(?:/(?:[\d@-].*)?)?"
)
_FOR_PEOPLE = re.compile(r"(?i)/(?:people|users?|members?|customers?|patients?|contacts?)(?:/|$)")
# An operator says where to look, or what is not wanted.
_OPERATOR = re.compile(r"(?<!\S)(?:-\S+|[a-z]+:\S+|OR|AND)(?!\S)")
_LINK_OR_TOKEN = re.compile(r"(?=.*[/=]|.*\d.*[A-Za-z].*\d.{4}|.{32})[!-~]{6,}")
_ENGINE = r"(?:Google|Yahoo!?|Bing|Brave|Ecosia|Daum|네이버|百度|搜狗)"
_SEARCH_WORD = r"(?:Search(?: Results)?|検索|(?:통합)?검색|搜索|搜尋|Suche)"
_IN_TITLES = (
    r"[「\"“](.+?)[」\"”] ?(?:の検索結果|的搜索结果|的搜尋結果|검색 ?결과)(?:一覧)?(?:\W|\d|$)",
    rf"(.+?)(?: [-–:] |_)(?:{_ENGINE} ?{_SEARCH_WORD}|Поиск в Google)$",
    r"(.+?)(?: at DuckDuckGo$| [-—] Яндекс: ?наш)",
    r"(?i)(?:search results for|you searched for|результаты поиска по запросу):? "
    r"(.+?)(?: [-–|] |$)",
)
_IN_TITLES_OF_SEARCH_PAGES = (
    rf"(.+?)(?: [-–|:] |_| ?の)(?:\S+ )?(?:{_SEARCH_WORD}|Bing$|YouTube$|通販 ?(?:$|[-|]))",
    r"(?i)(?:search(?: results)?|検索結果|amazon[.\w]+) ?: ?(.+?)(?: [-–|] |$)",
)


def search_in_url(url: str) -> str:
    """Nothing else of a query ever leaves this module."""
    host, path, query = _address_parts(url)
    if _FOR_PEOPLE.search(path):
        return ""
    fields = dict(parse_qsl(query, encoding="latin-1"))
    names = [name for name in fields if _ON_ANY_PAGE.fullmatch(name)]
    if _SEARCH_PAGE.search(host + path):
        names += _ON_SEARCH_PAGES
    elif path in ("", "/"):
        names += _ON_HOME_PAGES
    encoded = [fields[name] for name in names if name in fields]
    if in_path := _WORDS_IN_PATH.fullmatch(path):
        encoded.append(unquote_plus(in_path[1], "latin-1"))
    texts = (_decoded(each, fields.get("ie", "utf-8")) for each in encoded)
    return next(filter(None, map(search_words, texts)), "")


def search_in_title(title: str, url: str) -> str:
    """`title` is in NFKC."""
    host, path, _ = _address_parts(url)
    if _FOR_PEOPLE.search(path):
        return ""
    forms = _IN_TITLES + (_IN_TITLES_OF_SEARCH_PAGES if _SEARCH_PAGE.search(host + path) else ())
    bare = re.sub(r"^(?:\(\d+\) |【[^】]*】)", "", title[: 2 * _MAX_SEARCH_CHARS])
    return next((search_words(found[1]) for form in forms if (found := re.match(form, bare))), "")


def search_words(typed: str) -> str:
    """Empty for what is no search: a link, a token, a number, or a long text that was pasted."""
    words = " ".join(_OPERATOR.sub(" ", typed).split()).strip('"“”「」')
    is_search = len(words) <= _MAX_SEARCH_CHARS and any(map(str.isalpha, words))
    return words if is_search and not _LINK_OR_TOKEN.fullmatch(words) else ""


def path_without_search(path: str) -> str:
    found = _WORDS_IN_PATH.fullmatch(path)
    return f"{path[: found.start(1)]}…" if found else path


def _address_parts(url: str) -> tuple[str, ...]:
    found = _ADDRESS.match(url.strip()[:_MAX_ADDRESS_CHARS])
    assert found is not None
    return found.groups()


def _decoded(text: str, encoding: str) -> str:
    """`text` has a character for each escaped byte, unless it was never escaped."""
    if max(text, default="") > "\xff":
        return text
    for each in (encoding, "utf-8"):
        with suppress(ValueError, LookupError):
            return text.encode("latin-1").decode(each)
    return ""
