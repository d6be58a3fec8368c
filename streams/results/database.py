"""A database of results, with the panel's tables kept in step."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from clustering.interests.themes import SAME_THEME, Vector, closeness, fold, vector
from storage.database import open_database, reopen_database, scrub
from storage.errors import StorageError, UnfinishedErasureError, cause_of, decoding
from storage.migrations import RESULTS
from storage.results.current import CurrentStore
from storage.results.panel import PanelInterest, PanelStore
from storage.results.records import KINDS, LAST_DAY, ResultKind, ResultStore
from storage.results.themes import ThemeStore, ThemeTerm
from storage.window.pages import DayKey
from streams.catalog.items import Item
from streams.records.results import CurrentRecord, DayInterests, Profile, Recommendation

_SEARCHED_TERMS = 4
_UNSCRUBBED = "first deletion since the file was written anew"

_STORED_BY_RUN = "user_id = ? and not is_followed"

DayRecord = Profile | Recommendation | DayInterests
MODELS: dict[ResultKind, type[DayRecord]] = {
    "profiles": Profile,
    "recommendations": Recommendation,
    "day_interests": DayInterests,
}
Keywords = list[tuple[str, float]]


class ResultsDatabase:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.results = ResultStore(database)
        self.current = CurrentStore(database)
        self.panel = PanelStore(database)
        self.themes = ThemeStore(database)

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(open_database(path, RESULTS))

    @classmethod
    def reopen(cls, path: Path) -> Self:
        """Quickly, for reading a file that `open` has seen."""
        return cls(reopen_database(path))

    def close(self) -> None:
        self.database.close()

    def put(self, record: DayRecord, at: float | None = None) -> None:
        """In place of any earlier record of the day. `at` is when it reached its topic."""
        key = DayKey(record.user_id, str(record.day))
        kind = next(kind for kind in KINDS if isinstance(record, MODELS[kind]))
        with self.results.transaction():
            self.results.put(kind, key, record.revision, record.encode().decode(), at)
            if isinstance(record, Recommendation):
                self._count(key, record)
                self.current.delete(_STORED_BY_RUN, key.user_id)

    def put_current(self, record: CurrentRecord, holds_until: float, *, is_followed: bool) -> None:
        day, encoded = str(record.as_of.date()), record.encode().decode()
        with self.results.transaction():
            self.current.put(record.user_id, day, holds_until, encoded, is_followed=is_followed)

    def current_record(self, user_id: str) -> CurrentRecord | None:
        record = self.current.get(user_id, time.time())
        with decoding():
            return CurrentRecord.model_validate_json(record) if record else None

    def lacking_current(self, first: str) -> Iterator[tuple[str, list[bytes]]]:
        """Users without a current record, with their days' interests if all of those are stored."""
        for user_id in sorted({key.user_id for key in self.results.day_keys("day >= ?", first)}):
            days = self.results.records("day_interests", user_id, first)
            is_whole = len(days) == sum(day >= first for day in self.results.days(user_id))
            if is_whole and not self.current.get(user_id):
                yield user_id, [day.encode() for day in days]

    def delete_current(self, condition: str, *values: object) -> None:
        with self.results.transaction():
            if self.current.delete(condition, *values):
                self._note_deletion()

    def profiles(self, user_id: str, first: str, last: str, limit: int = -1) -> list[Profile]:
        records = self.results.records("profiles", user_id, first, last, limit)
        with decoding():
            return [Profile.model_validate_json(record) for record in records]

    def recommendations(
        self, user_id: str, first: str, last: str = LAST_DAY
    ) -> list[Recommendation]:
        records = self.results.records("recommendations", user_id, first, last)
        with decoding():
            return [Recommendation.model_validate_json(record) for record in records]

    def day_interests(self, user_id: str, first: str, last: str = LAST_DAY) -> list[DayInterests]:
        """In order of day. For a day of release 0.1, its recommendation has to tell them."""
        records = self.results.records("day_interests", user_id, first, last)
        with decoding():
            days = {each.day: each for each in map(DayInterests.model_validate_json, records)}
        if len(days) < sum(first <= day <= last for day in self.results.days(user_id)):
            for each in self.recommendations(user_id, first, last):
                days.setdefault(each.day, _interests_of(each))
        return [days[day] for day in sorted(days)]

    def put_catalog(self, items: Iterable[Item]) -> None:
        with self.results.transaction():
            self.panel.put_items(((item.id, item.title) for item in items), only=True)

    def delete(self, keys: Iterable[DayKey], kinds: Iterable[ResultKind] = KINDS) -> None:
        with self.results.transaction():
            for key in keys:
                _vector.cache_clear()  # It may hold the day's keywords.
                if not [kind for kind in kinds if self.results.delete(kind, key)]:
                    continue
                if "recommendations" in kinds:
                    self._count(key, None)
                self.current.delete(_STORED_BY_RUN, key.user_id)
                self._note_deletion()

    def days_lost_to(self, retention_days: float) -> int:
        """How many days of `run --db` it would delete that the file's own retention keeps."""
        due = self.results.older_than(self.results.retention_days())
        return len(set(self.results.older_than(retention_days)) - set(due))

    def set_retention(self, days: float, *, is_followed: bool = False) -> None:
        """It takes effect with the next `expire`."""
        with self.results.transaction():
            self.results.set_retention(days, is_followed=is_followed)

    def expire(self) -> int:
        """By the retention that the file records, if any. Return the number of days dropped."""
        keys = []
        for is_followed in (False, True):
            days = self.results.retention_days(is_followed=is_followed)
            keys += self.results.older_than(days, is_followed=is_followed)
        self.delete(keys)
        self.delete_current("holds_until <= ?", time.time())
        return len(keys)

    def forget(self, user_id: str) -> list[str]:
        """Leave no trace of the user in the file, and return the days that it had."""
        keys = self.results.day_keys("user_id = ?", user_id)
        self.delete(keys)
        self.delete_current("user_id = ?", user_id)
        try:
            self.scrub()
        except (sqlite3.DatabaseError, StorageError) as error:
            raise UnfinishedErasureError(
                "the user's results are deleted, but traces stay in the database's file until "
                f"a running web service or another `forget` can write it anew: {cause_of(error)}"
            ) from error
        return [key.day for key in keys]

    @property
    def unscrubbed_since(self) -> float | None:
        return self.results.moment(_UNSCRUBBED)

    def scrub(self) -> None:
        if self.unscrubbed_since is not None:
            scrub(self.database)
            with self.results.transaction():
                self.results.set_moment(_UNSCRUBBED, None)

    def _note_deletion(self) -> None:
        if self.unscrubbed_since is None:
            self.results.set_moment(_UNSCRUBBED, time.time())

    def _count(self, key: DayKey, recommendation: Recommendation | None) -> None:
        """An interest that is as it was stays in its theme."""
        earlier = [each for _, each in self.panel.interests(key.user_id, key.day, key.day)]
        interests, items = [], recommendation.items if recommendation else []
        for interest in recommendation.interests if recommendation else ():
            keywords = [(keyword.term, keyword.weight) for keyword in interest.keywords]
            label, encoded = interest.label, json.dumps(keywords, ensure_ascii=False)
            terms = _theme_terms(label, keywords)
            if same := next(
                (e for e in earlier if (e.label, e.keywords) == (label, encoded)), None
            ):
                earlier.remove(same)
                theme = same.theme
            elif terms:
                theme = self.themes.join(self._closest_theme(keywords, terms), terms)
            else:
                continue
            is_matched = any(item.interest == label for item in items)
            folded = "".join(f"\n{each.term}" for each in terms) + "\n"
            interests.append(
                PanelInterest(theme, label, interest.weight, is_matched, encoded, folded)
            )
        for gone in earlier:
            with decoding():
                keywords = json.loads(gone.keywords)
            self.themes.leave(gone.theme, _theme_terms(gone.label, keywords))
        self.panel.replace_day(key, interests, [item.id for item in items])
        self.panel.put_items((item.id, item.title) for item in items)

    def _closest_theme(self, keywords: Keywords, terms: list[ThemeTerm]) -> int | None:
        own = vector(keywords)
        candidates = self.themes.candidates(each.term for each in terms[:_SEARCHED_TERMS])
        scores = {theme: closeness(own, _vector(each)) for theme, each in candidates.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and scores[best] >= SAME_THEME else None


def _interests_of(day: Recommendation) -> DayInterests:
    return DayInterests(
        user_id=day.user_id,
        day=day.day,
        revision=day.revision,
        pages=day.revision,
        newest=datetime.combine(day.day, datetime.max.time(), day.expires_at.tzinfo),
        interests=day.interests,
    )


def _theme_terms(label: str, keywords: Keywords) -> list[ThemeTerm]:
    terms = (ThemeTerm(fold(term), term, weight, term == label) for term, weight in keywords)
    return list({each.term: each for each in terms}.values())


@lru_cache(maxsize=20_000)
def _vector(signature: str) -> Vector:
    with decoding():
        return vector(json.loads(signature))
