"""What is valid in a catalog, but surely not meant."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache

from clustering.meaning.taxonomy import is_special
from clustering.text.analyser import Analyser, Text
from clustering.text.clean import clean
from streams.catalog.items import Item


def advice(items: Sequence[Item], analyser: Analyser) -> Iterator[str]:
    now = datetime.now(UTC)
    texts = list({text for item in items for text in item.keywords or [item.title]})
    readings = analyser.read_all(Text(clean(text)) for text in texts)
    mentions = {text: reading.mentions for text, reading in zip(texts, readings, strict=True)}

    @cache
    def flaw(keyword: str) -> str | None:
        if not analyser.word_keys(keyword):
            return "holds no word that can match"
        if any(not mention.is_hint for mention in mentions[keyword]):
            return "is sensitive, and no interest ever has it"
        return None

    for item in items:
        for keyword in item.keywords:
            if found := flaw(keyword):
                yield f"item {item.id!r}: the keyword {keyword!r} {found}"
        if not item.keywords and (found := flaw(item.title)):
            yield f"item {item.id!r} has no keywords, and its title {found}"
        for id in filter(is_special, item.categories):
            yield f"item {item.id!r}: the category {id} is special, and no interest ever has it"
        if item.active and item.end and item.end <= now:
            yield f"item {item.id!r} has ended"
