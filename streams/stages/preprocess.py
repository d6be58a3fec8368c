"""From an event to a page of terms. No state."""

import binascii
import re
from collections.abc import Collection, Generator
from typing import NamedTuple

from clustering.privacy.details import without_details
from clustering.privacy.greetings import reader_names
from clustering.privacy.private_pages import is_private_page, is_private_url
from clustering.privacy.urls import split_url, stored_url
from clustering.text.clean import MAX_TEXT_CHARS, clean, one_line
from clustering.text.languages.choice import UNKNOWN, detect_language
from clustering.text.main_text import Content, read_html
from clustering.text.notices import notice_in
from clustering.text.reading import NOTHING, Reading
from clustering.text.titles import without_site_name
from streams.digest import digest
from streams.errors import RejectedError
from streams.limits import cpu_limit, memory_limit
from streams.recipe import Recipe
from streams.records.event import MAX_PAGE_BYTES, Event, check_page_size
from streams.records.log import Page, Visit
from streams.records.results import SkipReason

# A real page takes milliseconds. Twenty kilobytes of the right tags take minutes and gigabytes.
_HTML_CPU_SECONDS = 2
_HTML_MEMORY_BYTES = 900 * 2**20
# With the limit on URLs, this keeps a profile within one Kafka record.
_MAX_TITLE_CHARS = 200
_MAX_SURROUNDING_CHARS = 100_000
_CACHED_PAGES = 1000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


class Extract(NamedTuple):
    """What is read from a page, without personal details."""

    url: str = ""
    title: str = ""
    text: str = ""
    language: str = UNKNOWN
    reading: Reading = NOTHING
    skipped: SkipReason | None = None
    source: str = ""
    names: Collection[str] = ()

    def text_as_written(self) -> str:
        """`text` in the page's own characters, except on the lines that held a personal detail."""
        lines = filter(None, map(one_line, self.source.lstrip()[:MAX_TEXT_CHARS].split("\n")))
        return "\n".join(
            line if clean(line) in self.text else without_details(clean(line), self.names)
            for line in lines
        )


def preprocess(recipe: Recipe, event: Event, arrival: float) -> Generator[None, None, Visit]:
    """Raises RejectedError. A page that an earlier batch had is not analysed again.

    It pauses between steps, for the other pages of its batch to take theirs.
    """
    cache = recipe.recent_pages
    if (page := cache.pop(event.content_digest, None)) is None:
        found = yield from extract(recipe, event)
        page = Page.model_construct(
            url=found.url,
            title=found.title,
            language=found.language,
            text_digest=digest(" ".join((found.text or found.title).split())),
            skipped=found.skipped,
            reading=found.reading,
        )
    cache[event.content_digest] = page
    if len(cache) > _CACHED_PAGES:
        del cache[next(iter(cache))]
    return Visit(
        user_id=event.user_id,
        day=event.timestamp.date(),
        event_digest=event.digest,
        arrival=arrival,
        page=page.model_copy(update={"event_id": event.id, "timestamp": event.timestamp}),
    )


def extract(recipe: Recipe, event: Event) -> Generator[None, None, Extract]:
    # 1. A private page leaves nothing behind.
    url = split_url(event.url)
    if is_private_url(url, recipe.private_hosts):
        return Extract(skipped="private")
    main_text = recipe.settings.text.main_text
    content = _content(event, main_text)
    yield
    spelled = one_line((event.title or content.title)[: 10 * _MAX_TITLE_CHARS])
    title, text = clean(spelled), clean(content.text)
    if is_private_page(content, title, text):
        return Extract(skipped="private")
    notice = notice_in(content, title, text)

    # 2. Personal details go before anything else sees the text.
    names = reader_names(f"{title}\n{content.surroundings[:_MAX_SURROUNDING_CHARS] or text}")
    if (safe_title := without_details(title, names)) != title:
        title = spelled = safe_title
    text = without_details(text or clean(content.description), names)
    shown = stored_url(url, names), spelled[:_MAX_TITLE_CHARS]
    found = Extract(*shown, text, source=content.text or content.description, names=names)
    if notice:
        return found._replace(skipped=notice)

    # 3. Terms.
    headline, body = title, text
    if main_text:
        headline, body = without_site_name(title, text, content.site_name, url.host)
    language = detect_language(f"{headline}\n{body}")
    yield
    words = recipe.analyser.split(body, headline, language)
    yield
    reading = recipe.analyser.read_words(words)
    yield
    skipped: SkipReason | None = None if reading.keys else "no_text"
    return found._replace(language=language, reading=reading, skipped=skipped)


def _content(event: Event, main_text: bool) -> Content:
    if not (event.html or (event.body_base64 and not event.text)):
        return Content(text=event.text)
    html = event.html or _body(event)
    with cpu_limit(_HTML_CPU_SECONDS), memory_limit(_HTML_MEMORY_BYTES):
        return read_html(html, main_text=main_text)


def _body(event: Event) -> str:
    from clustering.text.decode import decode, decompress  # Slow to load, and often not needed

    try:
        body = binascii.a2b_base64("".join(event.body_base64.split()), strict_mode=True)
    except ValueError:
        raise RejectedError("bad_body", "body_base64 is not base64") from None
    try:
        content = decompress(body, event.content_encoding, MAX_PAGE_BYTES + 1)
    except ValueError as error:
        raise RejectedError("bad_body", str(error)) from None
    check_page_size(content)
    html = decode(content, event.content_type, event.url)
    if len(_CONTROL.findall(html, 0, 1024)) > 24:
        raise RejectedError("bad_body", "the body is binary data, not HTML")
    return html
