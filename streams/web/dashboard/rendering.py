"""Draws the dashboard's pages, in the browser's language. They have no scripts."""

import base64
import re
import tomllib
from collections.abc import Sequence
from datetime import MAXYEAR, MINYEAR, datetime, time, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from clustering.meaning import taxonomy
from streams.web.asking import PREFILLED, has_typed_dates
from streams.web.dashboard.charts import bars
from streams.web.state import COOKIE, Refusal, State

Listed = TypeVar("Listed")

PAGE_ROWS = 50
_FOLDER = Path(__file__).parent


def _joined(pattern: str) -> str:
    """Return the text of all files that match a pattern, in the order of their names."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob(pattern)))


# They are parsed as one document, so that a name which stands in two files is an error.
_TEXTS = tomllib.loads(_joined("texts/*.toml"))
_LANGUAGES = ("en", "ja")
# Inline, so that the login page needs nothing else that is open to all.
_STYLE = _joined("styles/*.css")
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; img-src data:; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'; "
    f"style-src 'sha256-{base64.b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
)

_UNSET: tuple[object, ...] = (None, "", [])

PageNumber = Annotated[int, Query(ge=1)]


class Paged(NamedTuple, Generic[Listed]):
    """One page of a list, with its number and the number of pages."""

    rows: Sequence[Listed]
    number: int
    pages: int


def paged(rows: Sequence[Listed], number: int, size: int = PAGE_ROWS) -> Paged[Listed]:
    """Return the page of this number, or the last if there are fewer."""
    pages = max(1, -(-len(rows) // size))
    number = min(number, pages)
    return Paged(rows[(number - 1) * size : number * size], number, pages)


def link(path: str, **query: object) -> str:
    """Return an address with these parameters, leaving out empty ones. `from_` gives `from`."""
    given = {name.rstrip("_"): value for name, value in query.items() if value not in _UNSET}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


class View:
    """One request as the templates see it: its language, its parameters and its role."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.state: State = request.app.state.ashiato
        self.language = _language(request.headers.get("accept-language", ""))
        self.wants_csv = request.query_params.get("format") == "csv"

    def text(self, name: str, /, **values: object) -> str:
        """Return the text of this name in the folder `texts`, with the values filled in.

        English texts give "one|many" where a number `n` decides.
        """
        forms = _TEXTS[name][_LANGUAGES.index(self.language)].split("|")
        return str(forms[0 if values.get("n") == 1 else -1].format(**values))

    def here(self, **changes: object) -> str:
        """Return this page's address with some parameters changed."""
        return link(self._request.url.path, **{**self.given(), **changes})

    def given(self) -> dict[str, list[str]]:
        """Return the request's parameters, without those that are empty or have no effect."""
        query = self._request.query_params
        unused = (PREFILLED, "last_days") if has_typed_dates(query) else (PREFILLED,)
        names = (name for name in query if name not in unused)
        return {name: list(filter(None, query.getlist(name))) for name in names}

    def go(self, path: str, **query: object) -> str:
        """Return a link that keeps the chosen range of days, unless it has one of its own."""
        if "to" in query:
            return link(path, **query)
        given = self.given()
        names = ["last_days"] if given.get("last_days") else ["from", "to"]
        return link(path, **query, **{name: given.get(name) for name in names})

    def refusal(self, status: int, text: str) -> Refusal:
        """Return an error whose page shows the text of this name."""
        return Refusal(status, text, text)

    def posting(self, path: str) -> str:
        """Return the address for a form that changes something, with the session's seal."""
        return link(path, seal=self.seal(path))

    def seal(self, purpose: str, *parts: str) -> str:
        return self.state.access.seal(self._request.cookies.get(COOKIE, ""), purpose, *parts)

    @property
    def role(self) -> str | None:
        return getattr(self._request.state, "role", None)

    def why_nothing(self) -> str:
        """Return the name of the text that says why there are no results."""
        if not self.state.settings.kafka.bootstrap:
            return "no_results_file"
        return "no_broker" if self.state.connection.broker is None else "no_results_stream"

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(self.html(template, **values), status)

    def html(self, template: str, /, **values: Any) -> str:
        page = _ENVIRONMENT.get_template(f"{template}.html")
        helpers = {"t": self.text, "here": self.here, "go": self.go, "lang": self.language}
        return page.render(view=self, **helpers, **values)


TheView = Annotated[View, Depends()]


def _language(accepted: str) -> str:
    """Return the one of the dashboard's languages that an Accept-Language header likes best."""
    wishes = re.findall(r"(?:^|,)\s*(en|ja)\b[\w-]*\s*(?:;\s*q=(\d(?:\.\d+)?))?", accepted.lower())
    return str(max(wishes, key=lambda wish: float(wish[1] or 1), default=("en",))[0])


def _as_in_catalog(moment: datetime, *, is_end: bool = False) -> str:
    """Write an item's start or end as a catalog does, where a date alone is that whole day."""
    if moment.year in (MINYEAR, MAXYEAR):  # Catalogs write these for "no start" and "no end".
        return ""
    if moment.time() != time.min:
        return f"{moment:%Y-%m-%d %H:%M}"
    return str(moment.date() - timedelta(days=1 if is_end else 0))


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals |= {
    "style": Markup(_STYLE),
    "link": link,
    "bars": bars,
    "category_name": taxonomy.name,
}
# A URL that has lost a secret segment leads nowhere.
_ENVIRONMENT.tests["web_address"] = lambda url: bool(re.fullmatch(r"(?i)https?://[^…]+", url))
_ENVIRONMENT.filters["percent"] = lambda share: f"{share:.0%}" if share >= 0.005 else "<1%"
_ENVIRONMENT.filters["as_in_catalog"] = _as_in_catalog
_ENVIRONMENT.filters["number"] = "{:,}".format
