"""Events from Google Takeout: Chrome's history, and My Activity of Search, YouTube or Chrome."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from streams.errors import RejectedError
from streams.files.history import PastVisit, history_lines
from streams.files.json_events import json_values
from streams.files.lines import InputFile, Line

_NOT_SHOWN = ("AUTO_SUBFRAME", "MANUAL_SUBFRAME", "KEYWORD_GENERATED")
# My Activity tells what was done with a page, in the account's language.
_DEED = re.compile(
    r"^(?:Watched|Visited|Viewed|Searched for|已?[观觀]看了?|[访訪][问問]了|搜[索尋]了"
    r"|Просмотрено видео|Посещена страница)\s"
    r"|\s?(?:を(?:視聴|表示|検索)しました|にアクセスしました"
    r"|을\(를\) (?:시청|방문|검색)(?:함|했습니다\.?))$"
)
_REDIRECT = re.compile(r"https://www\.google\.[a-z.]+/url\?(?:.*?&)?q=(http[^&]+)")


def read_chrome_history(source: InputFile) -> Iterator[Line]:
    return history_lines(source, _visits(source, "Browser History.item", _in_chrome))


def read_activity(source: InputFile) -> Iterator[Line]:
    return history_lines(source, _visits(source, "item", _in_activity))


def _visits(
    source: InputFile, prefix: str, read: Callable[[str, Any], PastVisit | None]
) -> Iterator[PastVisit]:
    for place, entry in json_values(source, prefix, is_utf8=True):
        try:
            visit = read(place, entry)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            source.reject(
                place, RejectedError("bad_field", "the entry is not as Takeout writes it")
            )
            continue
        if visit:
            yield visit


def _in_chrome(place: str, entry: Any) -> PastVisit | None:
    if entry.get("page_transition") in _NOT_SHOWN:
        return None
    return PastVisit(place, int(entry["time_usec"]) / 1e6, entry["url"], entry.get("title"))


def _in_activity(place: str, entry: Any) -> PastVisit | None:
    """An ad that was played is listed like a video, and a video that is gone by its address."""
    details = (detail.get("name", "") for detail in entry.get("details", ()))
    if "titleUrl" not in entry or any(re.search("Google (?:Ads|広告|광고)", d) for d in details):
        return None
    url, title = entry["titleUrl"], _DEED.sub("", entry.get("title", ""))
    if redirect := _REDIRECT.match(url):
        url = unquote(redirect[1])
    return PastVisit(place, entry["time"], url, "" if title.startswith("http") else title)
