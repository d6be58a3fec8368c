"""Counts one user's outcomes into cells, which are all that a report needs of them.

A cell counts the outcomes that share a day, an item, a match and the user's segments. An outcome
counts on its own day, and has the match of the showing that it belongs to.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from functools import cache
from typing import get_args
from zoneinfo import ZoneInfo

import numpy as np

from clustering.interests.interest import Ground
from clustering.meaning.taxonomy import taxonomy
from streams.records.attribution import DayMatches, ItemMatch
from streams.records.outcome import KINDS
from streams.stages.showings import Showing

# A user's cells are sorted by these fields, so those of one item or one pair lie together.
CELL = np.dtype(
    [
        ("item", "<u4"),  # Its number in the table of names.
        ("pair", "<u4"),  # That of the item with the interest's label, or else the item's own.
        ("day", "<u2"),  # Days since 1970.
        ("segments", "<u2"),  # Which of the user's sets of segments they were in.
        ("strength", "u1"),  # This and the next two are places in the lists of keys below.
        ("grounds", "u1"),
        ("category", "<u2"),
        ("impressions", "<u4"),
    ]
)
# Few cells have a click or a conversion, so those have rows of their own.
RESPONSE = np.dtype([("cell", "<u4"), ("clicks", "<u4"), ("conversions", "<u4"), ("value", "<f8")])
# Each of a user's sets of segments has a row for each segment in it, with that one's number.
MEMBERSHIP = np.dtype([("set", "<u2"), ("segment", "<u4")])
EPOCH_DAY = date(1970, 1, 1).toordinal()

# Each list of keys begins with the reasons for which an outcome has no match.
NONE, PENDING, HELD_OUT = range(3)
_UNMATCHED_KEYS = ["none", "pending", "held_out"]
BANDS = ["0.0-0.2", "0.2-0.4", "0.4-0.6", "0.6-0.8", "0.8-1.0"]
STRENGTH_KEYS = [*_UNMATCHED_KEYS, *BANDS, "same_day"]
FIRST_BAND = len(_UNMATCHED_KEYS)
_GROUNDS: tuple[Ground, ...] = get_args(Ground)
GROUNDS_KEYS = _UNMATCHED_KEYS + [
    "+".join(ground for bit, ground in enumerate(_GROUNDS) if bits >> bit & 1)
    for bits in range(1, 2 ** len(_GROUNDS))
]
CATEGORY_KEYS = [*_UNMATCHED_KEYS, *sorted(taxonomy())]
_CATEGORY_PLACES = {id: place for place, id in enumerate(CATEGORY_KEYS)}

Number = Callable[[str, str], int]
"""A function that gives the number of an item's id and a label, either of which may be empty."""


def day_at(time: float, timezone: ZoneInfo) -> date:
    return datetime.fromtimestamp(time, timezone).date()


def items_by_day(showings: Iterable[Showing], timezone: ZoneInfo) -> dict[date, set[str]]:
    """Return the ids of the items that were shown on each day."""
    items = defaultdict(set)
    for showing in showings:
        items[day_at(showing.time, timezone)].add(showing.item_id)
    return dict(items)


def tally(
    showings: Iterable[Showing],
    matches: Mapping[date, DayMatches],
    timezone: ZoneInfo,
    number: Number,
) -> tuple[bytes, bytes, bytes]:
    """Return the bytes of a user's cells, responses and memberships."""
    number = cache(number)
    sets: dict[tuple[str, ...], int] = {}
    counts: defaultdict[tuple[int, ...], list[float]] = defaultdict(lambda: [0, 0, 0, 0])
    for _, item_id, time, impression, responses in showings:
        known = matches.get(shown_on := day_at(time, timezone))
        segments = sets.setdefault(tuple(known.segments_at(time)) if known else (), len(sets))
        if known and item_id in known.items:
            label, places = _described(known.match_at(item_id, time))
        else:
            label, places = "", (PENDING, PENDING, PENDING)
        names = number(item_id, ""), number(item_id, label)
        for outcome in [impression, *responses] if impression else responses:
            day = shown_on if outcome is impression else day_at(outcome.time, timezone)
            cell = counts[*names, day.toordinal() - EPOCH_DAY, segments, *places]
            cell[KINDS.index(outcome.kind)] += 1
            if outcome.kind == "conversion":
                cell[-1] += outcome.value
    rows = sorted(counts.items())
    cells = np.array([(*key, cell[0]) for key, cell in rows], CELL)
    responding = [(place, *cell[1:]) for place, (_, cell) in enumerate(rows) if cell[1] or cell[2]]
    members = [(place, number("", id)) for ids, place in sets.items() for id in ids]
    return (
        cells.tobytes(),
        np.array(responding, RESPONSE).tobytes(),
        np.array(members, MEMBERSHIP).tobytes(),
    )


def _described(match: ItemMatch | None) -> tuple[str, tuple[int, int, int]]:
    """Return a match's label, and the places of its strength, its grounds and its category."""
    if match is None:
        return "", (NONE, NONE, NONE)
    band = len(BANDS) if match.since else min(int(match.strength * len(BANDS)), len(BANDS) - 1)
    bits = sum(1 << _GROUNDS.index(ground) for ground in match.by)
    grounds = len(_UNMATCHED_KEYS) + bits - 1 if bits else NONE
    return match.interest, (FIRST_BAND + band, grounds, _CATEGORY_PLACES.get(match.category, NONE))
