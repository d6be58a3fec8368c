"""All that shapes results: the settings, and the files that they name, read once."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Self

from clustering.matching import ItemText, Matcher
from clustering.text.terms import Analyser
from streams.catalog import Item, read_catalog
from streams.digest import digest
from streams.settings import Settings
from streams.user_files import read_text


@dataclass(frozen=True)
class Recipe:
    """Each pool process gets a copy, and builds its analyser and matcher when it needs them."""

    settings: Settings
    ng_words: list[str]
    items: list[Item]

    @classmethod
    def load(cls, settings: Settings) -> Self:
        ng_words, catalog = settings.text.ng_words, settings.catalog
        return cls(
            settings,
            _entries(read_text(ng_words, "text.ng_words")) if ng_words else [],
            read_catalog(catalog, settings.day.timezone) if catalog else [],
        )

    @cached_property
    def settings_version(self) -> str:
        settings = self.settings
        return digest(
            version("ashiato"),
            settings.day.timezone,
            settings.text.model_dump(exclude={"ng_words"}),
            self.ng_words,
            settings.clustering.model_dump(),
            settings.recommendations.model_dump(),
        )

    @cached_property
    def catalog_version(self) -> str | None:
        if self.settings.catalog is None:
            return None
        return digest([item.model_dump() for item in self.items])

    @cached_property
    def analyser(self) -> Analyser:
        text = self.settings.text
        return Analyser(
            self.ng_words,
            drop_ng_words=text.drop_ng_words,
            compounds=text.compounds,
            compound_parts=text.compound_parts,
        )

    @cached_property
    def matcher(self) -> Matcher:
        texts = (
            ItemText(i.title, i.description, i.keywords, i.negative_keywords) for i in self.items
        )
        return Matcher(texts, self.analyser)


def _entries(text: str) -> list[str]:
    """One a line. A list typed with commas, or saved from a spreadsheet, reads the same."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    entries = {entry.strip().strip('"') for line in lines for entry in re.split("[,;\t、，]", line)}
    return sorted(entries - {""})
