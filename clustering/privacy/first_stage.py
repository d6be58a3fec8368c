"""The first stage of a cascade, which clears plainly ordinary pages before the model reads them.

A long page on a sensitive subject nearly always has some listed word or hint, even if too few for
the lists to withhold it. So the lists' score is enough here, with a far lower threshold.
`python -m fitting.first_stage` fits that threshold.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from clustering.privacy.evidence import LONG_PAGE_WORDS, Evidence
from clustering.privacy.sensitive import PageVerdict

THRESHOLD_FILE = files("clustering.privacy") / "first_stage.json"


def may_be_cleared(evidence: Sequence[Evidence], by_lists: PageVerdict) -> bool:
    """Tell whether the lists pass a page that is long enough for their silence to count.

    A page has further evidence on its title if that has a listed word. The model always reads it.
    """
    whole, *title = evidence
    return whole.words >= LONG_PAGE_WORDS and not title and by_lists.reason is None


def is_cleared(evidence: Sequence[Evidence], by_lists: PageVerdict) -> bool:
    """Tell whether a page is so plainly ordinary that the model need not read it."""
    return may_be_cleared(evidence, by_lists) and by_lists.score < _threshold()


@cache
def _threshold() -> float:
    return float(json.loads(THRESHOLD_FILE.read_bytes())["threshold"])
