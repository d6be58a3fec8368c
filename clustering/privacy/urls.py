"""Takes from a URL all that may be a secret, or may name its reader."""

import re
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

from clustering.html.kinds.searches import path_without_search
from clustering.privacy.details import looks_like_a_token, without_details
from clustering.privacy.rule import GAP
from clustering.text.clean import clean, one_line

# With the other limits, this keeps a profile within one Kafka record.
MAX_URL_BYTES = 1000
# A URL's parts as a browser reads them. It takes the host from after the last @.
_SCHEME = r"(?:([A-Za-z][\w+.-]*):(?!\d)(//)?|//)?"  # "https://", "mailto:", or none
_CREDENTIALS = "(?:[^/?#]*@)?"  # "ann:secret@"
_AUTHORITY = "([^/?#]*)"  # "host.org:8080"
_PATH = "([^?#]*)"
_PARTS = re.compile(rf"\s*{_SCHEME}{_CREDENTIALS}{_AUTHORITY}{_PATH}")
# The segment after one of these is a secret, whatever it looks like: /password-reset/….
_BEFORE_A_SECRET = re.compile(
    r"(?i)(?:(?:password|email|account)[-_]?)?"
    r"(?:reset|tokens?|verify|verification|confirm|confirmation|activate|activation|invites?"
    r"|invitations?|unsubscribe|sessions?|magic|key|otp|share|sid)"
    r"(?:[-_]?(?:password|email|account|link|code))?"
)
# The number that ends a headline is no personal detail: "tents-for-the-winter-20260401123.html".
_ARTICLE_NUMBER = re.compile(r"^((?:[A-Za-z\d]{1,15}-){3,}[A-Za-z]+)-\d{6,15}(?:\.html?)?$")


class Url(NamedTuple):
    """The parts of a URL that may be kept."""

    scheme: str
    host: str
    """The host in lower case, and without the port."""
    origin: str
    """The scheme, the host and the port, as they were written."""
    path: str


def split_url(url: str) -> Url:
    """Return a URL's parts without credentials, query and fragment, which often hold secrets."""
    match = _PARTS.match(url[: 8 * MAX_URL_BYTES])
    assert match is not None
    scheme, slashes, authority, path = match.groups("")
    host = re.sub(r":\d*$", "", authority).lower().rstrip(".")
    origin = f"{scheme}:{slashes}{authority}" if scheme else authority
    return Url(scheme.lower(), host, origin, path)


def stored_url(url: Url, names: Collection[str] = ()) -> str:
    """Return a URL with a gap for each segment that is a secret, a personal detail or a search."""
    path = path_without_search(url.path, url.host)
    segments = [segment.partition(";")[0] for segment in path.split("/")]
    kept = [
        GAP if segment and _is_secret(segment, before, names) else segment
        for before, segment in zip(["", *segments], segments, strict=False)
    ]
    return one_line(url.origin + "/".join(kept)).encode()[:MAX_URL_BYTES].decode(errors="ignore")


def _is_secret(segment: str, before: str, names: Collection[str]) -> bool:
    """Tell whether a path segment must go, given the one before it and the reader's names."""
    text = _ARTICLE_NUMBER.sub(r"\1", clean(unquote(segment)))
    spaced = re.sub("[+_-]", " ", text)
    is_slug = spaced != text and not any(map(str.isdigit, text))
    return (
        bool(_BEFORE_A_SECRET.fullmatch(before))
        or looks_like_a_token(re.sub("[_-]", "", text) if _has_mixed_case(text) else text)
        or without_details(text, names) != text
        or (is_slug and without_details(spaced, names) != spaced)
        or _is_an_address(spaced)
    )


def _has_mixed_case(text: str) -> bool:
    """Tell whether words have capitals inside, as base64 does, whose - and _ separate nothing."""
    return len(re.findall(r"[a-z\d][A-Z]", text)) > 2


def _is_an_address(spaced: str) -> bool:
    """Tell whether a segment opens with a house number and a street, in either order."""
    has_house_number = re.match(r"\d{1,5} \D|\D{4,60} \d{1,4}\b", spaced)
    return bool(has_house_number) and without_details(spaced.title())[0] == GAP
