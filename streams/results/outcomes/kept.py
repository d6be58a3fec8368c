"""Keeps the outcomes in a database of results, and deletes those that may not stay."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from math import inf
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
from sqlite_utils import Database

from storage.database import write_transaction
from storage.errors import decoding
from storage.results.outcomes import OutcomeStore, StoredTally
from storage.results.records import FOLLOWED, WRITTEN, ResultStore
from storage.window.pages import DayKey
from streams.records.attribution import DayMatches
from streams.records.erased import ErasedUser, ErasedUsers
from streams.records.installation import Deletions
from streams.records.log import user_hash
from streams.records.member import Member
from streams.records.outcome import Outcome
from streams.results.outcomes.cells import CELL, MEMBERSHIP, day_at, items_by_day, tally
from streams.settings import Settings
from streams.stages.holdout import draw_of
from streams.stages.members import Members
from streams.stages.outcome_filter import OutcomeFilter, has_consent
from streams.stages.showings import distinct, showings

_DAY_SECONDS = 86400
# This names a value in the store's state.
_TIMEZONE = "time zone of the days"


class KeptOutcomes:
    """The outcomes of one file. Each method that writes is a transaction, or part of one."""

    def __init__(self, database: Database, note_deletion: Callable[[], None]) -> None:
        """`note_deletion` sees to it that the file is vacuumed."""
        self.store = OutcomeStore(database)
        self._results = ResultStore(database)
        self._database = database
        self._transaction = partial(write_transaction, database)
        self._note_deletion = note_deletion

    # Storing and reading

    def add(self, outcomes: Iterable[Outcome], allowed: OutcomeFilter, *, is_followed: bool) -> int:
        """Store those of the outcomes that may be kept, and return their number."""
        by_user = defaultdict(list)
        for outcome in outcomes:
            by_user[outcome.user_id].append(outcome)
        count = 0
        with self._transaction():
            for user_id in sorted(by_user):
                hashed_id = user_hash(user_id)
                if kept := allowed.kept(hashed_id, by_user[user_id]):
                    self.store.add(hashed_id, kept, is_followed=is_followed)
                    count += len(kept)
        return count

    def of(self, user_id: str) -> list[Outcome]:
        """Return all that is stored of a user, also the variants of one outcome."""
        return list(map(Outcome._make, self.store.of(user_id)))

    def shown(self, settings: Settings) -> Iterator[list[Outcome]]:
        """Yield the distinct outcomes of each user whom an analyst and a fit may see."""
        for user_id in self.store.shown_users(by_default=not settings.privacy.require_consent):
            yield list(distinct(self.of(user_id)))

    def matches(self, user_id: str) -> dict[date, DayMatches]:
        with decoding():
            return {
                date.fromisoformat(day): DayMatches.decode(record)
                for day, (_, record) in self.store.matches(user_id).items()
            }

    # The time zone

    def timezone(self, settings: Settings) -> ZoneInfo:
        """Return the zone that the settings were given, or else the file's, or else the default."""
        recorded = None if settings.was_given("day.timezone") else self.store.state(_TIMEZONE)
        return ZoneInfo(recorded) if recorded else settings.day.timezone

    def settle_timezone(self, settings: Settings) -> ZoneInfo:
        """Record that zone, and return it. With a new one, all is counted again."""
        timezone = self.timezone(settings)
        with self._transaction():
            if self.store.change_state(_TIMEZONE, str(timezone)):
                self.store.outdate_all(tallies_too=True)
        return timezone

    # Tallies

    def tally(self, user_ids: Iterable[str]) -> None:
        """Count these users' outcomes anew, with the matches that are known so far."""
        timezone = self.timezone(Settings())
        with self._transaction():
            for user_id in user_ids:
                if shown := showings(self.of(user_id)):
                    matches = self.matches(user_id)
                    self._trim(user_id, matches, items_by_day(shown, timezone))
                    counts = tally(shown, matches, timezone, self._number)
                    self.store.put_tally(user_id, StoredTally(draw_of(user_id), *counts))

    def _trim(
        self, user_id: str, matches: dict[date, DayMatches], shown: dict[date, set[str]]
    ) -> None:
        """Delete the stored matches of the items whose outcomes have gone."""
        for day, known in matches.items():
            items = {id: own for id, own in known.items.items() if id in shown.get(day, ())}
            if len(items) < len(known.items):
                rest = known._replace(items=items).encode() if items else None
                self.store.trim_matches(user_id, str(day), rest)

    def _number(self, item_id: str, label: str) -> int:
        return self.store.number(item_id, label) or self.store.new_number(item_id, label)

    def sweep(self) -> None:
        """Take all that was deleted out of the tallies, and drop the names that none has."""
        with self._transaction():
            self.tally(self.store.untallied())
            is_used = np.zeros(self.store.last_number() + 1, bool)
            for stored in self.store.all_tallies():
                cells = np.frombuffer(stored.cells, CELL)
                is_used[np.frombuffer(stored.memberships, MEMBERSHIP)["segment"]] = True
                is_used[cells["item"]] = is_used[cells["pair"]] = True
            numbers = np.array(self.store.numbers_in_use(), int)
            self.store.free(numbers[~is_used[numbers]].tolist())

    # Deleting. The bytes stay in the file until it is vacuumed.

    def forget(self, user_id: str) -> list[Outcome]:
        """Delete all of a user's outcomes, and return them."""
        return self._delete(user_hash(user_id), lambda _: True)

    def erase(self, erased_users: ErasedUsers) -> int:
        """Delete what these erasures and blocks cover, and return the number of outcomes."""

        def covered(hashed_id: str, erased: ErasedUser) -> list[Outcome]:
            return self._delete(hashed_id, lambda each: erased.covers(each.arrival, each.time))

        with self._transaction():
            return sum(len(covered(*each)) for each in erased_users.items())

    def obey(self, hashed_id: str, member: Member) -> None:
        """Delete what a member's changed record no longer allows."""
        self._delete(hashed_id, lambda outcome: not has_consent(member, outcome))

    def expire(self) -> None:
        """Delete what is older than the file's retentions."""
        for rows in (FOLLOWED, WRITTEN):
            self.delete_until(self._expired_until(rows), is_followed=rows == FOLLOWED)

    def days_lost_to(self, retention_days: float) -> set[DayKey]:
        """Return the days of the written outcomes that are kept now, but not for so long."""
        until, timezone = time.time() - retention_days * _DAY_SECONDS, self.timezone(Settings())
        rows = self.store.written_between(self._expired_until(WRITTEN), until)
        return {DayKey(user_id, str(day_at(at, timezone))) for user_id, at in rows}

    def lacks(self, earlier: Self, deletions: Deletions) -> bool:
        """Tell whether an earlier copy has a written outcome that is gone here for no reason."""
        members = Members(self._database)
        allowed = OutcomeFilter(deletions, members.of_hash, require_consent=False)
        expired_until = max(self._expired_until(WRITTEN), earlier._expired_until(WRITTEN))
        for user_id in earlier.store.users():
            held = {outcome.identity for outcome in self.of(user_id)}
            written = map(Outcome._make, earlier.store.of(user_id, WRITTEN))
            gone = [o for o in written if o.identity not in held and o.arrival > expired_until]
            if allowed.kept(user_hash(user_id), gone):
                return True
        return False

    def delete_until(self, arrival: float, *, is_followed: bool) -> None:
        """Delete the followed or the written outcomes that had arrived by then."""
        with self._transaction():
            if self.store.delete_until(arrival, is_followed=is_followed):
                self._note_deletion()

    def _expired_until(self, rows: str) -> float:
        return time.time() - (self._results.retention_days(rows) or inf) * _DAY_SECONDS

    def _delete(self, hashed_id: str, is_doomed: Callable[[Outcome], bool]) -> list[Outcome]:
        if (user_id := self.store.user_id(hashed_id)) is None:
            return []
        if doomed := list(filter(is_doomed, self.of(user_id))):
            with self._transaction():
                self.store.delete(user_id, doomed)
                self._note_deletion()
        return doomed
