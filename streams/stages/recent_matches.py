"""Classifies and matches an interest once, although each new page makes a new current record.

A page changes the weights of all of a user's interests, but seldom anything else about them.
"""

import pickle
from collections.abc import Iterator, Sequence
from itertools import islice, starmap

from clustering.interests.interest import Interest
from clustering.matching.interest_table import InterestTable
from clustering.matching.matcher import Match
from clustering.shared_cache import fingerprint
from streams.stages import recent
from streams.stages.pipeline import Pipeline

# No more of an interest's best matches are kept. A record seldom draws as many.
_KEPT_MATCHES = 32
_CLASSIFIED_FIELDS = Interest.model_fields.keys() - {"id", "label", "weight"}


def table_of(interests: Sequence[Interest]) -> InterestTable:
    """Return what `InterestTable.of` does, and classify only the interests that have changed."""

    def classified(numbers: list[int]) -> Iterator[tuple[bytes, bytes]]:
        new = InterestTable.of([interests[number] for number in numbers])
        for rows, tags in map(new.single, range(len(numbers))):
            yield rows.tobytes(), tags.tobytes()

    keys = (each.model_dump_json(include=_CLASSIFIED_FIELDS) for each in interests)
    singles = starmap(InterestTable.from_bytes, recent.DAYS.recall(keys, classified))
    table = InterestTable.joined(list(singles))
    table.rows["weight"] = [each.weight for each in interests]
    return table


def matches(pipeline: Pipeline, interest: InterestTable) -> Iterator[Match]:
    """Yield what `Matcher.match` does for a table of one interest, and no more than is drawn."""
    rows = interest.rows.copy()
    rows["weight"] = 0
    unweighted = InterestTable(rows, interest.tags)
    versions = pipeline.reader.name, pipeline.catalog.version, repr(pipeline.settings.matching)
    key = fingerprint((versions, rows.tobytes(), interest.tags.tobytes()))
    packed = recent.DAYS.get(key)
    known, is_all = pickle.loads(packed) if packed else (list[Match](), False)
    yield from known
    if is_all:
        return

    def keep(*, is_all: bool) -> None:
        if len(known) <= _KEPT_MATCHES:
            recent.DAYS.put(key, pickle.dumps((known, is_all)))

    for match in islice(pipeline.matcher.match(unweighted), len(known), None):
        known.append(match)
        keep(is_all=False)
        yield match
    keep(is_all=True)
