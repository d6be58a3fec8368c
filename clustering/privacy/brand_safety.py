"""Tells the keywords that no bidder may see, since they name a killing, a war or a disaster.

News of those is withheld by the score of pages. This is for the pages that the score misses.
"""

import re

from clustering.text.scripts import CJK
from clustering.text.word_lists import any_of

_ENTRIES = any_of("unsafe-keywords", "clustering.privacy")
_AS_A_WORD = re.compile(rf"\b{_ENTRIES}\b")
_ANYWHERE = re.compile(_ENTRIES)


def is_brand_safe(stems: str) -> bool:
    """Tell whether a keyword is free of the listed words. It is given by its stems."""
    if CJK.search(stems):
        return not _ANYWHERE.search(stems.replace(" ", ""))
    return not _AS_A_WORD.search(stems)
