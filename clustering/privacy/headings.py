"""Finds the sensitive words in a visit's headings: the title and URL that a profile would show.

A page's reading lacks some of them, as it leaves out the URL and the site's name.
"""

import re
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import unquote

from clustering.html.titles import title_parts
from clustering.privacy.urls import split_url
from clustering.text.analyser import Analyser, Text, sentence_hash
from clustering.text.clean import clean, sentences
from clustering.text.reading import Mention, Reading

_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z][a-z])")
# Letters between two numbers, as in a product's id, spell a word only by chance.
_RANDOM_ID = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]*+\d++[A-Za-z]++\d[A-Za-z0-9]*")


class Headed(Protocol):
    """A page, as far as its headings are concerned."""

    url: str
    title: str
    language: str
    reading: Reading


def heading_mentions(analyser: Analyser, pages: Sequence[Headed]) -> list[list[Mention]]:
    """Return for each page the listed words in its headings, each once."""
    titles = [title_sentences(page.title) for page in pages]
    unread = [_unread(page, title) for page, title in zip(pages, titles, strict=True)]
    texts = list(dict.fromkeys(text for page_texts in unread for text in page_texts))
    listed = dict(zip(texts, analyser.mentions_in(texts), strict=True))
    by_page = []
    for page, title, page_texts in zip(pages, titles, unread, strict=True):
        mentions = [mention for mention in page.reading.mentions if mention.sentence in title]
        mentions += [mention for text in page_texts for mention in listed[text]]
        by_entry = {mention.entry: mention._replace(in_headline=True) for mention in mentions}
        by_page.append(list(by_entry.values()))
    return by_page


def title_sentences(title: str) -> dict[int, str]:
    """Return a title's sentences, under the hashes by which a reading names them."""
    parts = "\n".join(title_parts(clean(title)))
    return {sentence_hash(sentence): sentence for sentence in sentences(parts)}


def _unread(page: Headed, title: dict[int, str]) -> list[Text]:
    """Return the segments of the URL, and the title's sentences that the reading lacks."""
    url = split_url(page.url)
    segments = _RANDOM_ID.sub(" ", clean(unquote(url.host + url.path))).split("/")
    lines = [_BETWEEN_WORDS.sub(" ", segment).strip() for segment in segments]
    lines += [line for key, line in title.items() if key not in page.reading.sentences]
    # A few words do not tell their language, and those in a URL are mostly English.
    language = page.language if page.language in ("ja", "ko", "zh") else "en"
    return [Text("", line, language) for line in lines if line]
