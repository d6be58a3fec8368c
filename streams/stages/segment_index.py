"""Holds the index of all segments, which finds those that the interests of a user's days fit.

The work grows with the user's interests and with the segments that they touch, since each value of
a condition is looked up in an index. A set of a user's interests is held as the bits of an integer.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from clustering.interests.keyword_keys import keyword_keys, wanted_keys
from clustering.meaning.taxonomy import lineage
from streams.records.results import DayInterests
from streams.records.segment import UNWANTED, WANTED, Segment, pages_of
from streams.stages.about import AboutMatcher
from streams.stages.pipeline import Pipeline
from streams.stages.segment_judge import listed_faults

Value = tuple[str, str]
"""A value with its kind, such as ("keyword", "tent"). `not_keyword` has the same kind."""


class _Rule(NamedTuple):
    """A segment's conditions, in the form in which they are checked."""

    wanted: list[list[Value]]
    """The alternatives of each condition, but for `about`."""
    unwanted: list[Value]
    about: list[Value]
    segment: Segment

    @classmethod
    def of(cls, segment: Segment) -> "_Rule":
        values = {
            name: [(name.removeprefix("not_"), each) for each in getattr(segment, name)]
            for name in (*WANTED, *UNWANTED)
        }
        wanted = [values[name] for name in WANTED if name != "about" and values[name]]
        unwanted = [value for name in UNWANTED for value in values[name]]
        return cls(wanted, unwanted, values["about"], segment)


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
        self._keywords_by_key: defaultdict[str, list[tuple[frozenset[str], str]]]
        self._keywords_by_key = defaultdict(list)
        for keyword in {value for name, value in pairs if name.endswith("keyword")}:
            for keys in wanted_keys(keyword, pipeline.reader.word_keys(keyword)):
                self._keywords_by_key[min(keys)].append((keys, keyword))
        self._texts = [value for name, value in pairs if name == "about"]
        self._about = AboutMatcher(self._texts, pipeline) if self._texts else None

    def memberships(self, days: Sequence[DayInterests]) -> dict[str, date]:
        """Return the ids of a user's segments in order, each with the day whose expiry ends it."""
        user = _UserDays(days)
        meeting = self._meeting(user)
        ids = {id for value in meeting for id in self._ids_by_value.get(value, ())}

        def any_of(values: Iterable[Value]) -> int:
            bits = 0
            for value in values:
                bits |= meeting.get(value, 0)
            return bits

        ends = {}
        for id in sorted(ids.union(self._open_ids)):
            wanted, unwanted, about, segment = self._rules[id]
            if any_of(unwanted):
                continue
            counted = user.by_intent[segment.intent]
            conditions = [any_of(values) & counted for values in (*wanted, about) if values]
            needed = [
                user.oldest_needed(bits, segment.min_days, segment.min_pages)
                for bits in conditions or [counted]
            ]
            if None not in needed:
                ends[id] = min(filter(None, needed))
        return ends

    def _meeting(self, user: "_UserDays") -> dict[Value, int]:
        """Return each value that any of a user's interests meets, with the bits of those."""
        meeting: defaultdict[Value, int] = defaultdict(int)
        for place, interest in enumerate(user.interests):
            for category in interest.categories:
                for id in _lineage(category.id):
                    meeting["category", id] |= 1 << place
            keys = keyword_keys(interest) if self._keywords_by_key else set()
            for key in self._keywords_by_key.keys() & keys:
                for wanted, keyword in self._keywords_by_key[key]:
                    if wanted <= keys:
                        meeting["keyword", keyword] |= 1 << place
        for place, numbers in enumerate(self._about.met(user.interests) if self._about else ()):
            for number in numbers:
                meeting["about", self._texts[number]] |= 1 << place
        return meeting


class _UserDays:
    """The interests of one user's days, the newest day's first."""

    def __init__(self, days: Sequence[DayInterests]) -> None:
        days = sorted(days, key=lambda each: each.day, reverse=True)
        self.interests = [interest for day in days for interest in day.interests]
        self._days = [day.day for day in days for _ in day.interests]
        self._pages = [pages_of(interest, day) for day in days for interest in day.interests]
        self.by_intent: defaultdict[str | None, int] = defaultdict(int)
        """The bits of the interests with each intent, and under None those of all."""
        for place, interest in enumerate(self.interests):
            self.by_intent[interest.intent] |= 1 << place
            self.by_intent[None] |= 1 << place

    def oldest_needed(self, bits: int, min_days: int, min_pages: int) -> date | None:
        """Return how far back these interests must go to have enough days and pages, if they do."""
        days, pages = set(), 0
        while bits:
            place = (bits & -bits).bit_length() - 1  # That is the lowest bit's.
            days.add(self._days[place])
            pages += self._pages[place]
            if len(days) >= min_days and pages >= min_pages:
                return self._days[place]
            bits &= bits - 1
        return None


_lineage = cache(lineage)
