"""Holds the index of all segments, which finds those that the interests of a user's days fit.

The work grows with the user's interests and with the segments that they touch, since each value of
a condition is looked up. A set of a user's interests is held as the bits of an integer.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

import numpy as np

from clustering.interests.interest import Intent, Interest
from clustering.interests.keyword_keys import keyword_keys, wanted_keys
from clustering.interests.merging import MergedInterest
from clustering.matching.interest_table import InterestTable
from clustering.meaning.taxonomy import lineage
from streams.records.digest import digest
from streams.records.results import DayInterests
from streams.records.segment import Segment, pages_of
from streams.stages import recent
from streams.stages.about import AboutMatcher
from streams.stages.pipeline import Pipeline
from streams.stages.segment_judge import listed_faults

Value = tuple[str, str]
"""A value with its kind, such as ("keyword", "tent"). `not_keyword` has the same kind."""

_lineage = cache(lineage)


class _Rule(NamedTuple):
    """A segment's conditions, in the form in which they are checked."""

    wanted: list[list[Value]]
    """The alternatives of `category` and of `keyword`, as far as those are given."""
    unwanted: list[Value]
    about: list[Value]
    intent: Intent | None
    min_days: int
    min_pages: int

    @classmethod
    def of(cls, segment: Segment) -> "_Rule":
        def values(name: str) -> list[Value]:
            return [(name.removeprefix("not_"), each) for each in getattr(segment, name)]

        return cls(
            list(filter(None, [values("category"), values("keyword")])),
            values("not_category") + values("not_keyword"),
            values("about"),
            segment.intent,
            segment.min_days,
            segment.min_pages,
        )


class _User:
    """The interests of one user's days, the newest day's first, and the values that they meet."""

    def __init__(self, days: Sequence[DayInterests]) -> None:
        days = sorted(days, key=lambda each: each.day, reverse=True)
        self.interests = [interest for day in days for interest in day.interests]
        self.meeting: defaultdict[Value, int] = defaultdict(int)
        """The bits of the interests that meet each value, for the values that any does."""
        self._days = [day.day for day in days for _ in day.interests]
        self._pages = [pages_of(interest, day) for day in days for interest in day.interests]
        self._by_intent: defaultdict[Intent | None, int] = defaultdict(int)
        for place, interest in enumerate(self.interests):
            self._by_intent[interest.intent] |= 1 << place
            self._by_intent[None] |= 1 << place

    def meeting_any(self, values: Iterable[Value]) -> int:
        """Return the bits of the interests that meet any of the values."""
        bits = 0
        for value in values:
            bits |= self.meeting.get(value, 0)
        return bits

    def oldest_needed(self, rule: _Rule, conditions: Sequence[list[Value]]) -> date | None:
        """Return the oldest day that these of a rule's conditions need, or None if one fails."""
        counted, oldest = self._by_intent[rule.intent], date.max
        for bits in map(self.meeting_any, conditions) if conditions else [counted]:
            if (day := self._day_that_suffices(rule, bits & counted)) is None:
                return None
            oldest = min(oldest, day)
        return oldest

    def _day_that_suffices(self, rule: _Rule, bits: int) -> date | None:
        """Return how far back these interests must go to have enough days and pages, if they do."""
        days, pages = set(), 0
        while bits:
            place = (bits & -bits).bit_length() - 1  # That is the lowest bit's.
            days.add(self._days[place])
            pages += self._pages[place]
            if len(days) >= rule.min_days and pages >= rule.min_pages:
                return self._days[place]
            bits &= bits - 1
        return None


def _table(
    interests: Sequence[Interest], merged: Sequence[MergedInterest], known: InterestTable | None
) -> tuple[InterestTable, list[int]]:
    """Return the table of some interests, and the place of each row's among them.

    A merged interest of one occurrence is that occurrence, so its row of `known` serves.
    """
    places = {id(interest): place for place, interest in enumerate(interests)}
    same = [
        places.get(id(each.occurrences[0].interest)) if len(each.occurrences) == 1 else None
        for each in merged
    ]
    singles = [place for place in same if place is not None]
    others = sorted(set(range(len(interests))).difference(singles))
    table = InterestTable.of([interests[place] for place in others])
    if known is not None and singles:
        is_single = np.array([place is not None for place in same])
        table = InterestTable.joined([table, known.only(is_single)])
    return table, others + singles


class SegmentIndex:
    """All segments, found by the values of their conditions."""

    def __init__(self, segments: Mapping[str, Segment], pipeline: Pipeline) -> None:
        """A segment with a sensitive word has no members, even if that was listed after it."""
        refused = {fault.segment for fault in listed_faults(pipeline.reader, segments)}
        segments = {id: segment for id, segment in segments.items() if id not in refused}
        self._rules = {id: _Rule.of(segment) for id, segment in segments.items()}
        # Every member meets the first condition, so its values lead to the segment.
        self._ids_by_value: defaultdict[Value, list[str]] = defaultdict(list)
        self._open_ids = []
        """The segments that no value leads to, and which are checked for every user."""
        for id, rule in self._rules.items():
            if first := next(iter(rule.wanted), rule.about):
                for value in first:
                    self._ids_by_value[value].append(id)
            else:
                self._open_ids.append(id)

        pairs = sorted({pair for segment in segments.values() for pair in segment.pairs()})
        self._keywords_by_key: dict[str, list[tuple[frozenset[str], str]]] = {}
        for keyword in {value for name, value in pairs if name.endswith("keyword")}:
            for keys in wanted_keys(keyword, pipeline.reader.word_keys(keyword)):
                self._keywords_by_key.setdefault(min(keys), []).append((keys, keyword))

        self._texts = [pair for pair in pairs if pair[0] == "about"]
        self._about = (
            AboutMatcher([text for _, text in self._texts], pipeline) if self._texts else None
        )
        floor = pipeline.settings.matching.min_strength
        self._basis = digest([pairs, pipeline.settings_version, floor])
        """It names all but the interest that decides which values one meets."""

    def memberships(
        self,
        days: Sequence[DayInterests],
        merged: Sequence[MergedInterest] = (),
        table: InterestTable | None = None,
    ) -> dict[str, date]:
        """Return what `streams.stages.membership.memberships` does."""
        user, ends = _User(days), {}
        for place, values in enumerate(self._values_met(user.interests, merged, table)):
            for value in values:
                user.meeting[value] |= 1 << place
        led_to = {id for value in user.meeting for id in self._ids_by_value.get(value, ())}
        for id in sorted(led_to.union(self._open_ids)):
            rule = self._rules[id]
            conditions = [*rule.wanted, rule.about] if rule.about else rule.wanted
            if not user.meeting_any(rule.unwanted) and (
                day := user.oldest_needed(rule, conditions)
            ):
                ends[id] = day
        return ends

    def _values_met(
        self,
        interests: Sequence[Interest],
        merged: Sequence[MergedInterest],
        table: InterestTable | None,
    ) -> list[list[Value]]:
        """Return for each interest the values that it meets.

        After a page only the open day's interests are new, so the others come from the cache.
        """

        def compute(positions: list[int]) -> list[list[Value]]:
            new = [interests[position] for position in positions]
            met = list(map(self._categories_and_keywords, new))
            if self._about:
                rows, places = _table(new, merged if table else (), table)
                is_met = self._about.is_met(rows, np.arange(len(self._texts)))
                for row, column in np.argwhere(is_met).tolist():
                    met[places[row]].append(self._texts[column])
            return met

        keys = (("segments", self._basis, each.model_dump_json()) for each in interests)
        return recent.DAYS.recall(keys, compute)

    def _categories_and_keywords(self, interest: Interest) -> list[Value]:
        """Return the categories that an interest is in, and the segments' keywords that it has."""
        met = [("category", id) for each in interest.categories for id in _lineage(each.id)]
        keys = keyword_keys(interest) if self._keywords_by_key else set()
        for key in keys:
            for wanted, keyword in self._keywords_by_key.get(key, ()):
                if wanted <= keys:
                    met.append(("keyword", keyword))
        return met
