"""Reduces an event to a page of terms. No result depends on an earlier event."""

import binascii
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from clustering.html.content import Content, Parsed, content_of, parse_html
from clustering.html.kinds.page_kind import kind_of
from clustering.html.kinds.searches import search_in_title, search_in_url, search_words
from clustering.html.kinds.shops import is_shop_page
from clustering.html.notices import notice_in
from clustering.html.subject import subject_of, subject_of_search
from clustering.meaning.subjects import SubjectOdds
from clustering.privacy.details import without_details
from clustering.privacy.greetings import reader_names
from clustering.privacy.private_pages import is_private_page, is_private_url
from clustering.privacy.urls import Url, split_url, stored_url
from clustering.text.analyser import Text
from clustering.text.clean import MAX_TEXT_CHARS, clean, one_line
from clustering.text.languages.choice import UNKNOWN, detect_language
from clustering.text.reading import NOTHING, Reading
from streams.errors import RejectedError
from streams.model.loading import load_model, loaded_bytes
from streams.records.digest import digest
from streams.records.event import MAX_PAGE_BYTES, Arrived, Event, check_page_size
from streams.records.log import Visit
from streams.records.page import Page
from streams.records.results import SkipReason
from streams.stages import recent
from streams.stages.limits import cpu_limit, memory_limit
from streams.stages.page_judge import judge_pages
from streams.stages.page_reader import PageReader

# Limits on parsing. A real page takes milliseconds, but twenty kilobytes of the right tags
# take minutes and gigabytes.
_HTML_CPU_SECONDS = 2
_HTML_MEMORY_BYTES = 900 * 2**20
# With the limit on URLs, this keeps a profile within one Kafka record.
_MAX_TITLE_CHARS = 200
# The reader's name is looked for in this much of the text around the main text.
_MAX_SURROUNDING_CHARS = 100_000
# The model reads a text of up to this length as it stands. Of a longer one, a gist says more.
_SHORT_TEXT_CHARS = 400
# A page whose gist scores no higher is plainly ordinary, and its text is not read as well.
_PLAIN_SCORE = -2.5
# A body is binary data if its start has more than this many control characters.
_MAX_CONTROL_CHARS = 24
_CHECKED_CHARS = 1024
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


class Extract(NamedTuple):
    """What is read from a page, without personal details."""

    title: str = ""
    text: str = ""
    language: str = UNKNOWN
    reading: Reading = NOTHING
    skipped: SkipReason | None = None
    source: str = ""
    """The text before it was cleaned. It may hold personal details, and is never stored."""
    to_read: Text | None = None
    """The part of the page that the analyser is to read."""
    running_text: str = ""
    """A short page as it was written, for the model. Empty if its gist would say the same."""
    subject_odds: SubjectOdds | None = None
    is_offer: bool = False
    text_digest: str = digest("")
    shows_url: bool = True
    reader_names: tuple[str, ...] = ()
    """The names by which the page greets its reader. They are never stored."""

    def page(self, event: Event, filters: str = "") -> Page:
        """Return what is stored of the event."""
        return Page.model_construct(
            event_id=event.id,
            has_default_id=event.event_id is None,
            timestamp=event.timestamp,
            url=stored_url(split_url(event.url), self.reader_names) if self.shows_url else "",
            title=self.title,
            language=self.language,
            text_digest=self.text_digest,
            skipped=self.skipped,
            filters=filters,
            subject_odds=self.subject_odds or {},
            is_offer=self.is_offer,
            reading=self.reading,
        )

    def text_as_written(self) -> str:
        """Return `text` in the page's own characters, except on lines that held a detail."""
        written = {clean(line): line for line in map(one_line, self.source.split("\n"))}
        lines = filter(None, map(str.strip, self.text.split("\n")))
        return "\n".join(written.get(line, line) for line in lines)


_PRIVATE = Extract(skipped="private", shows_url=False)
_UNREAD = Extract(skipped="no_text", shows_url=False)


class _View(NamedTuple):
    """An event whose HTML has been parsed."""

    event: Event
    url: Url
    parsed: Parsed | None
    """None if the URL is private."""

    @classmethod
    def of(cls, reader: PageReader, event: Event) -> Self:
        """Parse an event's page. A bad body raises RejectedError."""
        url, main_text = split_url(event.url), reader.settings.text.main_text
        if is_private_url(url, reader.private_hosts):
            return cls(event, url, None)
        if not (event.html or _has_only_a_body(event)):
            content = Content(text=event.text, kind=kind_of(url.host, url.path))
            return cls(event, url, Parsed(content))
        html = event.html or _body(event)
        with _html_limits():
            return cls(event, url, parse_html(html, url.host, url.path, main_text=main_text))

    def content(self) -> Content | None:
        with _html_limits():
            return self.parsed and content_of(self.parsed)


def preprocess(reader: PageReader, events: Sequence[Arrived]) -> list[Visit]:
    """Return each event's entry for the log of pages. A bad body raises RejectedError."""
    extracts = _recent_extracts(reader, [event for event, _ in events])
    pairs = zip(events, extracts, strict=True)
    return [_as_visit(each, extracted, reader.filters) for each, extracted in pairs]


def _recent_extracts(reader: PageReader, events: Sequence[Event]) -> list[Extract]:
    """Return what `extract` does, but no text. A page that was lately read is only parsed."""
    views = [_View.of(reader, event) for event in events]

    def read(numbers: list[int]) -> Iterator[Extract]:
        new = [views[number] for number in numbers]
        for extracted in _with_odds(reader, new, _words_of(reader, new)):
            yield extracted._replace(text="", source="", to_read=None, running_text="")

    keys = ((reader.name, e.url, e.title, e.search, parsed) for e, _, parsed in views)
    return recent.PAGES.recall(keys, read, lambda _, extracted: not extracted.reader_names)


def _as_visit(arrived: Arrived, extracted: Extract, filters: str = "") -> Visit:
    event, arrival = arrived
    return Visit(
        user_id=event.user_id,
        day=event.timestamp.date(),
        event_digest=event.digest,
        arrival=arrival,
        page=extracted.page(event, filters),
    )


def unread(arrived: Arrived) -> Visit:
    """Return the entry of an event past its day's limit. A bad body raises RejectedError."""
    if _has_only_a_body(arrived.event):
        _body(arrived.event)
    return _as_visit(arrived, _UNREAD)


def extract(reader: PageReader, events: Sequence[Event]) -> list[Extract]:
    """Read each event's page, also with the model. A bad body raises RejectedError."""
    views = [_View.of(reader, event) for event in events]
    return _with_odds(reader, views, _words_of(reader, views))


def extract_words(reader: PageReader, events: Sequence[Event]) -> list[Extract]:
    """Do all of `extract` that needs no model. Raises RejectedError."""
    return _words_of(reader, [_View.of(reader, event) for event in events])


def _with_odds(reader: PageReader, views: list[_View], extracts: list[Extract]) -> list[Extract]:
    """Have the model read the short pages that are not plainly ordinary."""
    # A gist drops words such as "I" and "my", which tell a person's trouble from a plant's.
    # The running text is not kept, so the model must read it now.
    short = [
        n
        for n, extracted in enumerate(extracts)
        if extracted.running_text and not extracted.skipped
    ]
    if short and (model := load_model(reader.settings.meaning)):
        # The model remembers the gists that it reads here, and the day will ask for them again.
        verdicts = judge_pages(reader, [extracts[n].page(views[n].event) for n in short])
        doubtful = [n for n, each in zip(short, verdicts, strict=True) if each.score > _PLAIN_SCORE]
        all_odds = model.subject_odds(extracts[number].running_text for number in doubtful)
        for number, odds in zip(doubtful, all_odds, strict=True):
            extracts[number] = extracts[number]._replace(subject_odds=odds)
    return extracts


def _words_of(reader: PageReader, views: Sequence[_View]) -> list[Extract]:
    # All pages take one step before the next, while its code is in the processor's cache.
    contents, main_text = [view.content() for view in views], reader.settings.text.main_text
    extracts = [
        _PRIVATE if content is None else _with_digest(_safe_text(event, url, content, main_text))
        for (event, url, _), content in zip(views, contents, strict=True)
    ]
    texts = {
        number: extracted.to_read for number, extracted in enumerate(extracts) if extracted.to_read
    }
    for number, reading in zip(texts, _readings(reader, [*texts.values()]), strict=True):
        skipped: SkipReason | None = None if reading.keys else "no_text"
        extracts[number] = extracts[number]._replace(reading=reading, skipped=skipped)
    return extracts


def _readings(reader: PageReader, texts: list[Text]) -> list[Reading]:
    """Analyse each text once, although the menus and ads around it change from view to view."""
    return recent.PAGES.recall(
        ((reader.analyser_name, *text) for text in texts),
        lambda numbers: reader.analyser.read_all([texts[number] for number in numbers]),
    )


def _with_digest(extracted: Extract) -> Extract:
    words = (extracted.text or extracted.title).split()
    return extracted._replace(text_digest=digest(" ".join(words)))


def _safe_text(event: Event, url: Url, content: Content, main_text: bool) -> Extract:
    """Return a page's text without personal details, and the part of it that is to be read."""
    # 1. A private page leaves nothing behind.
    spelled = one_line((event.title or content.title)[: 10 * _MAX_TITLE_CHARS])
    title, text = clean(spelled), clean(content.text)
    if is_private_page(content, title, text):
        return _PRIVATE
    notice = notice_in(content, title, text)

    # 2. Personal details go before anything else sees the text.
    names = reader_names(f"{title}\n{content.surroundings[:_MAX_SURROUNDING_CHARS] or text}")
    if (safe_title := without_details(title, names)) != title:
        title = spelled = safe_title
    text = without_details(text or clean(content.description), names)
    source = (content.text or content.description).lstrip()[:MAX_TEXT_CHARS]
    extracted = Extract(spelled[:_MAX_TITLE_CHARS], text, source=source, reader_names=tuple(names))

    # 3. The kind of page decides what is read. A search is its words, whatever the page shows.
    if search := without_details(clean(_search(event, title)), names):
        heading = extracted.title if search in title else search[:_MAX_TITLE_CHARS]
        extracted = extracted._replace(title=heading, text=search, source="")
        return _to_read(extracted, subject_of_search(search), "")
    query = event.url.partition("#")[0].partition("?")[2]
    subject = (
        subject_of(content, url.host, url.path, query, title, text) if main_text else (title, text)
    )
    if notice or subject is None:
        return extracted._replace(skipped=notice or "front_page")
    return _to_read(extracted, *subject)._replace(
        running_text=_running_text(title, *subject), is_offer=is_shop_page(content.kind, text)
    )


def _running_text(title: str, headline: str, body: str) -> str:
    """Return a short page as one text, with its whole title: a site's name may tell its subject."""
    text = " ".join((body if body.startswith(title) else f"{title} {body}").split())
    return text if len(body) <= _SHORT_TEXT_CHARS and text != headline else ""


def _search(event: Event, title: str) -> str:
    """Return the words that were searched for, if the page is a search."""
    return (
        search_words(event.search) or search_in_url(event.url) or search_in_title(title, event.url)
    )


def _to_read(extracted: Extract, headline: str, body: str) -> Extract:
    language = detect_language(f"{headline}\n{body}")
    return extracted._replace(language=language, to_read=Text(body, headline, language))


@contextmanager
def _html_limits() -> Iterator[None]:
    with cpu_limit(_HTML_CPU_SECONDS), memory_limit(_HTML_MEMORY_BYTES + loaded_bytes()):
        yield


def _has_only_a_body(event: Event) -> bool:
    return bool(event.body_base64 and not (event.html or event.text))


def _body(event: Event) -> str:
    """Return the HTML in an event's raw body."""
    from clustering.html.decode import decode, decompress  # Slow to load, and often not needed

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
    if len(_CONTROL.findall(html, 0, _CHECKED_CHARS)) > _MAX_CONTROL_CHARS:
        raise RejectedError("bad_body", "the body is binary data, not HTML")
    return html
