"""Finds the words of this package's lists, whose entries are patterns."""

import re
from functools import cache

from clustering.text.scripts import CYRILLIC
from clustering.text.word_lists import word_list

_SPACED = f"[a-z{CYRILLIC}]"


@cache
def listed(name: str) -> re.Pattern[str]:
    """In any letter case. Those of a script with spaces count only as whole words."""
    entries = word_list(name, "clustering.meaning")
    spaced = [each for each in entries if re.search(_SPACED, each)]
    others = [each for each in entries if each not in spaced]
    return re.compile(f"(?<!{_SPACED})(?:{'|'.join(spaced)})(?!{_SPACED})|{'|'.join(others)}", re.I)
