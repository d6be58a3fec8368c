"""From an event to a page of terms. No state."""

import binascii
import re
from collections.abc import Iterator
from contextlib import contextmanager

from clustering.text.clean import clean, one_line
from clustering.text.decode import decode, decompress
from clustering.text.main_text import Content, headline, read_html
from streams.digest import digest
from streams.errors import JobKilledError, RejectedError
from streams.recipe import Recipe
from streams.records.event import MAX_PAGE_BYTES, Event, check_page_size, parse_event
from streams.records.log import Page, Visit
from streams.selection import Selection

PAGE_CPU_SECONDS = 20
# These bound the size of a profile, which has to fit in one Kafka record.
_MAX_TITLE_CHARS = 200
_MAX_URL_BYTES = 1000
_CREDENTIALS = re.compile(r"^([^/]*//)?[^/]*@")


def preprocess(recipe: Recipe, raw: bytes, arrival: float) -> Visit:
    """Raises RejectedError."""
    return _visit(recipe, parse_event(raw, recipe.settings.day.timezone, arrival), arrival)


def preprocess_selected(
    recipe: Recipe, raw: bytes, arrival: float, selection: Selection
) -> Visit | None:
    """As `preprocess`, but an event outside `selection` is not analysed."""
    event = parse_event(raw, recipe.settings.day.timezone, arrival)
    if not selection.includes(event.user_id, event.timestamp.date()):
        return None
    return _visit(recipe, event, arrival)


def _visit(recipe: Recipe, event: Event, arrival: float) -> Visit:
    main_text = recipe.settings.text.main_text
    content = _content(event, main_text)
    title = one_line(event.title or content.title)[:_MAX_TITLE_CHARS]
    heading, text = clean(headline(title) if main_text else title), clean(content.text)
    page = Page(
        event_id=event.id,
        timestamp=event.timestamp,
        url=_bare_url(event.url),
        title=title,
        text_digest=digest((text or heading).split()),
        terms=recipe.analyser.terms(text, heading),
    )
    return Visit(
        user_id=event.user_id,
        day=event.timestamp.date(),
        event_digest=event.digest,
        arrival=arrival,
        page=page,
    )


@contextmanager
def blaming_the_page() -> Iterator[None]:
    """Around the wait for a page's job. What the page broke rejects that event and no other."""
    try:
        yield
    except (RejectedError, ImportError, MemoryError, OSError):
        raise  # The last three are the machine's fault, and would reject every event.
    except JobKilledError as error:
        raise RejectedError("unreadable_page", f"reading the page {error}") from None
    except Exception as error:
        cause = f"reading the page raised {type(error).__name__}"
        raise RejectedError("unreadable_page", cause) from None


def _content(event: Event, main_text: bool) -> Content:
    if event.html or (event.body_base64 and not event.text):
        return read_html(event.html or _body(event), main_text=main_text)
    return Content("", event.text)


def _body(event: Event) -> str:
    try:
        body = binascii.a2b_base64("".join(event.body_base64.split()), strict_mode=True)
    except ValueError:
        raise RejectedError("bad_body", "body_base64 is not base64") from None
    try:
        content = decompress(body, event.content_encoding, MAX_PAGE_BYTES + 1)
    except ValueError as error:
        raise RejectedError("bad_body", str(error)) from None
    check_page_size(content)
    return decode(content, event.content_type, event.url)


def _bare_url(url: str) -> str:
    """Credentials, queries and fragments hold passwords, session ids and searches."""
    bare = _CREDENTIALS.sub(r"\1", re.split("[?#]", url, maxsplit=1)[0])
    return one_line(bare).encode()[:_MAX_URL_BYTES].decode(errors="ignore")
