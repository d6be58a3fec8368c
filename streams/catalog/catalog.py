"""A catalog's items with their version, and the index that matches them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from streams.catalog.items import Item, read_catalog
from streams.records.digest import digest
from streams.settings import Settings

if TYPE_CHECKING:
    from clustering.interests.matching import Matcher
    from clustering.text.analyser import Analyser


class Catalog:
    def __init__(self, items: Iterable[Item] | None) -> None:
        """None is no catalog at all, which has no version."""
        self.items = sorted(items or (), key=lambda item: (-item.bid, item.id))
        """The highest bid first, which is how ties are broken."""
        self.version = None if items is None else digest([i.model_dump() for i in self.items])
        self._matcher: Matcher | None = None

    @staticmethod
    def read(path: Path | None, timezone: ZoneInfo) -> "Catalog":
        return Catalog(read_catalog(path, timezone)) if path else NO_CATALOG

    def matcher(self, analyser: "Analyser", settings: Settings) -> "Matcher":
        """Built once, with what belongs to the pipeline that the catalog is part of."""
        from clustering.interests.matching import Matcher
        from clustering.interests.word_index import ItemText
        from streams.model.loading import item_meanings

        if self._matcher is None:
            texts = [
                ItemText(
                    item.title,
                    item.description,
                    item.keywords,
                    item.negative_keywords,
                    item.categories,
                    is_exact=item.match == "words",
                )
                for item in self.items
            ]
            meanings = item_meanings(settings, [text.gist for text in texts])
            self._matcher = Matcher(texts, analyser, meanings)
        return self._matcher


NO_CATALOG = Catalog(None)
