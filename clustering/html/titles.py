"""Parts a page's title into its headline and the name of its site."""

import re
from typing import NamedTuple

from clustering.text.clean import clean

_BAR = re.compile(r" ?\| ?| [-–—:·»/]{1,2} |(?<=[^\x00-\x7f])[_-](?=[^\x00-\x7f]{2,12}$)")
_ENDING = re.compile(r"\.(?:com|org|net|jp|cn|kr|ru|tw|uk)")
_DOMAIN = re.compile(rf"(?a)(?<![\w.-])[\w-]{{1,40}}(?:\.[\w-]{{1,40}}){{0,3}}{_ENDING.pattern}\b")
_MAX_NAME_CHARS = 40
# A last part that the text uses this often is the page's subject, and not its site.
_SUBJECT_MENTIONS = 3


class Page(NamedTuple):
    headline: str
    text: str


def title_parts(title: str) -> list[str]:
    return [part.strip() for part in _BAR.split(title) if part.strip()]


def without_site_name(title: str, text: str, declared: str, host: str) -> Page:
    """The site's name is the one declared, a part that spells the host, or a short last part."""
    parts = title_parts(title)
    names = [clean(declared)] if 1 < len(declared) <= _MAX_NAME_CHARS else []
    if len(parts) > 1 and not any(name in (parts[0], parts[-1]) for name in names):
        if _spells(parts[0], host) and text.count(parts[0]) < _SUBJECT_MENTIONS:
            names.append(parts.pop(0))
        elif _is_site_name(parts[-1], len(title), text):
            names.append(parts.pop())
    page = Page("\n".join(parts), text)
    for name in names:
        # Before another capital it begins a product's name: Nintendo Switch.
        alone = rf"(?<![A-Za-zЀ-ӿ]){re.escape(name)}(?![A-Za-z]| [A-Z])"
        page = Page(*(re.sub(alone, "…", each) if name in each else each for each in page))
    return Page(*(_DOMAIN.sub("…", each) if _ENDING.search(each) else each for each in page))


def _spells(part: str, host: str) -> bool:
    letters = part.lower().replace(" ", "")
    return not part.islower() and letters in (host, *host.replace("-", "").split(".")[-3:-1])


def _is_site_name(part: str, title_chars: int, text: str) -> bool:
    is_short = len(part) <= _MAX_NAME_CHARS and len(part) * 4 < title_chars * 3
    return is_short and text.count(part) < _SUBJECT_MENTIONS
