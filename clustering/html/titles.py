"""Parts a page's title into its headline and the name of its site."""

import re

from clustering.text.clean import clean
from clustering.text.scripts import CYRILLIC

_BAR = re.compile(r" ?\| ?| [-–—:·»/]{1,2} |(?<=[^\x00-\x7f])[_-](?=[^\x00-\x7f]{2,12}$)")
_ENDING = re.compile(r"\.(?:com|org|net|jp|cn|kr|ru|tw|uk)")
_DOMAIN = re.compile(rf"(?a)(?<![\w.-])[\w-]{{1,40}}(?:\.[\w-]{{1,40}}){{0,3}}{_ENDING.pattern}\b")
_MAX_NAME_CHARS = 40
# A last part that the text uses this often is the page's subject, and not its site.
_SUBJECT_MENTIONS = 3


def title_parts(title: str) -> list[str]:
    return [part.strip() for part in _BAR.split(title) if part.strip()]


def without_site_name(title: str, text: str, declared: str, host: str) -> tuple[str, str]:
    """The headline and the text.

    The site's name is the one declared, a part that spells the host, or a short last part.
    """
    parts = title_parts(title)
    names = [clean(declared)] if 1 < len(declared) <= _MAX_NAME_CHARS else []
    if len(parts) > 1 and not any(name in (parts[0], parts[-1]) for name in names):
        if _spells(parts[0], host) and text.count(parts[0]) < _SUBJECT_MENTIONS:
            names.append(parts.pop(0))
        elif _is_site_name(parts[-1], len(title), text):
            names.append(parts.pop())
    return _without(names, "\n".join(parts)), _without(names, text)


def _without(names: list[str], text: str) -> str:
    for name in names:
        if name in text:
            # Before another capital it begins a product's name: Nintendo Switch.
            text = re.sub(
                rf"(?<![A-Za-z{CYRILLIC}]){re.escape(name)}(?![A-Za-z]| [A-Z])", "…", text
            )
    return _DOMAIN.sub("…", text) if _ENDING.search(text) else text


def _spells(part: str, host: str) -> bool:
    letters = part.lower().replace(" ", "")
    return not part.islower() and letters in (host, *host.replace("-", "").split(".")[-3:-1])


def _is_site_name(part: str, title_chars: int, text: str) -> bool:
    is_short = len(part) <= _MAX_NAME_CHARS and len(part) * 4 < title_chars * 3
    return is_short and text.count(part) < _SUBJECT_MENTIONS
