"""Knows the names of a page's site: declared by the page, spelled by its host, or well known."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple, Self

from clustering.text.clean import clean

MAX_NAME_CHARS = 40
_MAX_HOST_CHARS = 255
_MAX_SLOGAN_CHARS = 100
"""A known slogan is looked for in this much of a line's start."""
_KNOWN = tomllib.loads((files("clustering.html") / "lists/sites.toml").read_text("utf-8"))
_KNOWN_NAMES = frozenset(name.lower() for names in _KNOWN["names"].values() for name in names)
_HOST = re.compile(r"(?:(.*?)\.)??([^.]+)\.(?:(?:co|com|ne|or|ac|go|org|net)\.(?=..$))?[^.]+")
_MAIN_SUBDOMAIN = re.compile(r"|www|m|mobile|web|[a-z]{2}(?:-[a-z]{2})?")
_SERVICE = re.compile(r"(?i)(?<=\S) ?(?:search|news|home|online|japan|検索|ニュース|搜索|검색)$")
_NOT_LETTERS = re.compile(r"[\W_]+")


class Site(NamedTuple):
    """The site that a page belongs to."""

    host: str
    label: str
    """The part of its host that names it: "yahoo" of news.yahoo.co.jp."""
    names: tuple[str, ...]
    """Its known and declared names, the longest first."""
    slogan: str
    is_well_known: bool
    is_social: bool

    @classmethod
    def of(cls, host: str, declared_name: str = "", declared_slogan: str = "") -> Self:
        """Return the site of a host, with what a page of it declares."""
        parts = _HOST.fullmatch(host[-_MAX_HOST_CHARS:])
        subdomain, label = parts.groups("") if parts else ("", "")
        known = _KNOWN["names"].get(label, [])
        declared = [clean(declared_name)] if 1 < len(declared_name) <= MAX_NAME_CHARS else []
        return cls(
            host,
            label,
            tuple(sorted(filter(None, known + declared), key=len, reverse=True)),
            clean(declared_slogan),
            bool(known),
            label in _KNOWN["social"] and bool(_MAIN_SUBDOMAIN.fullmatch(subdomain)),
        )

    def is_named(self, text: str) -> bool:
        """Tell whether `text` is one of its names, or its host."""
        is_host = "." in text and f".{self.host}".endswith(f".{text.lower()}")
        return is_host or any(name.lower() in _forms(text) for name in self.names)

    def is_spelled(self, text: str) -> bool:
        """Tell whether its host spells `text`, as theguardian.com does The Guardian."""
        labels = self.host.replace("-", "").split(".")[-3:-1]
        forms = (_NOT_LETTERS.sub("", form) for form in _forms(text))
        return not text.islower() and any(form in labels for form in forms)

    def is_slogan(self, text: str) -> bool:
        """Tell whether `text` is its declared slogan, or holds that of a well-known site."""
        if self.slogan and text == self.slogan:
            return True
        return self.is_well_known and any(s in text[:_MAX_SLOGAN_CHARS] for s in _KNOWN["slogans"])


def _forms(text: str) -> tuple[str, ...]:
    """Return the text in lower case, and also as a bare name: "The BBC News" is "bbc"."""
    return text.lower(), _SERVICE.sub("", text).lower().removeprefix("the ")


def is_a_known_name(text: str) -> bool:
    """Tell whether the text is the name of any well-known site."""
    return not _KNOWN_NAMES.isdisjoint(_forms(text))
