"""All that shapes results: the settings, and the files that they name, read once."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Self

from clustering.privacy.host_rules import HostRules
from clustering.text.word_lists import word_list
from streams.catalog import Item, read_catalog
from streams.digest import digest
from streams.settings import Settings
from streams.user_files import read_text

if TYPE_CHECKING:
    from clustering.matching import Matcher
    from clustering.text.terms import Analyser
    from streams.records.log import Page


@dataclass(frozen=True)
class Recipe:
    """Each pool process gets a copy, and builds its analyser and matcher when it needs them."""

    settings: Settings
    ng_words: list[str]
    sensitive_words: list[str]
    items: list[Item]
    """The highest bid first, which is how ties are broken."""

    @classmethod
    def load(cls, settings: Settings) -> Self:
        ng_words, sensitive = settings.text.ng_words, settings.privacy.sensitive_words
        return cls(
            settings,
            sorted(set(_entries(read_text(ng_words, "text.ng_words")))) if ng_words else [],
            _entries(read_text(sensitive, "privacy.sensitive_words")) if sensitive else [],
            items=[],
        ).with_catalog()

    def with_catalog(self) -> Self:
        """With the catalog as its file stands now."""
        path = self.settings.catalog
        items = read_catalog(path, self.settings.day.timezone) if path else []
        return replace(self, items=sorted(items, key=lambda item: (-item.bid, item.id)))

    @cached_property
    def settings_version(self) -> str:
        settings = self.settings
        return digest(
            version("ashiato"),
            settings.day.timezone,
            settings.text.model_dump(exclude={"ng_words"}),
            self.ng_words,
            settings.privacy.model_dump(exclude={"sensitive_words"}),
            self.sensitive_words,
            settings.clustering.model_dump(),
            settings.recommendations.model_dump(),
        )

    @cached_property
    def catalog_version(self) -> str | None:
        if self.settings.catalog is None:
            return None
        return digest([item.model_dump() for item in self.items])

    @cached_property
    def analyser(self) -> "Analyser":
        from clustering.privacy.sensitive_words import sensitive_entries, shipped_entries
        from clustering.text.terms import Analyser

        options = self.settings.text.model_dump(exclude={"ng_words", "main_text"})
        added = sensitive_entries(self.sensitive_words)
        return Analyser(self.ng_words, added, sensitive_words_in=shipped_entries, **options)

    @cached_property
    def matcher(self) -> "Matcher":
        from clustering.matching import ItemText, Matcher

        texts = [
            ItemText(i.title, i.description, i.keywords, i.negative_keywords) for i in self.items
        ]
        return Matcher(texts, self.analyser)

    @cached_property
    def private_hosts(self) -> HostRules:
        return private_hosts(self.settings)

    @cached_property
    def recent_pages(self) -> dict[str, "Page"]:
        """By the digest of their content, the least recently used first."""
        return {}


def private_hosts(settings: Settings) -> HostRules:
    """The shipped lists, with what the operator added and exempted."""
    private = [*word_list("private-hosts", "clustering.privacy"), *settings.privacy.private_hosts]
    verdicts = dict.fromkeys(private, True) | dict.fromkeys(settings.privacy.exempt_hosts, False)
    return HostRules(verdicts, tuple(word_list("private-subdomains", "clustering.privacy")))


def _entries(text: str) -> list[str]:
    """One a line. A list typed with commas, or saved from a spreadsheet, reads the same."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    entries = (entry.strip().strip('"') for line in lines for entry in re.split("[,;\t、，]", line))
    return list(filter(None, entries))
