"""Builds the sample's events from its pages, sites and days."""

import json
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Template

from streams.files.lines import Line

_FOLDER = Path(__file__).parent
CATALOG = _FOLDER / "catalog.csv"
SEGMENTS = _FOLDER / "segments.json"
# The pages of one sitting are dated this far apart.
_READING_TIME = timedelta(minutes=4)


def sample_lines(timezone: ZoneInfo) -> Iterator[Line]:
    """Yield the sample's events as JSON Lines, dated on the days up to yesterday."""
    today = datetime.now(timezone).date()
    pages = dict(_articles()) | _load("other-pages")
    for sitting in _load("days")["sitting"]:
        day = today - timedelta(days=sitting["days_ago"])
        start = datetime.combine(day, sitting["start"], timezone)
        for number, slug in enumerate(sitting["pages"]):
            time = start + number * _READING_TIME
            event = {"user_id": sitting["user"], "timestamp": time.isoformat(), **pages[slug]}
            yield Line(slug, json.dumps(event, ensure_ascii=False).encode())


def _articles() -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each article's slug, with its URL and HTML."""
    sites, pages = _load("sites"), _load("pages-ja") | _load("pages-en")
    template = Template((_FOLDER / "page.html").read_text(encoding="utf-8"), autoescape=True)
    for slug, page in pages.items():
        site = sites[page["site"]]
        others = [p["title"] for p in pages.values() if p["site"] == page["site"] and p != page]
        html = template.render(site=site, page=page, other_titles=others)
        yield slug, {"url": f"https://{site['host']}/articles/{slug}", "html": html}


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
