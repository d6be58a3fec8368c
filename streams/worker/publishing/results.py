"""Works out a user's results from the days in a window, and clusters no day twice."""

import asyncio
import time
from collections.abc import Collection, Iterable
from datetime import date, datetime
from hashlib import sha256
from math import inf
from typing import NamedTuple

from storage.window.days import DayState
from storage.window.pages import DayKey
from streams.installation.members import MemberTopic
from streams.kafka.broker import Topic
from streams.kafka.configs import DAY_TOPICS, USER_TOPICS
from streams.pool.day_jobs import (
    Clustered,
    cluster_day,
    count_again,
    find_examples,
    match_day,
    merge_user,
)
from streams.pool.pool import Pool
from streams.records.log import Closed
from streams.records.member import Member
from streams.records.member_changes import Examples
from streams.stages.day import MAX_DAY_EVENTS, counts_at, first_unexpired, read_day
from streams.stages.window import Window, due_at
from streams.worker.publishing.restrictions import Restrictions

# A day of up to this many pages is clustered in less than a second.
_LARGE_DAY_PAGES = 500

Values = dict[Topic, bytes | None]
"""What to publish under one key, by topic. None is a tombstone."""


class DayEmptiedError(Exception):
    """A day was erased or has expired while it was being clustered, so the result is void."""


class Closing(NamedTuple):
    """A due day's results, and the mark to write once they are published."""

    values: Values
    """A day that lacks pages with which it was published before gets at most tombstones."""
    mark: Closed
    due_at: float | None
    """When the day became due, if it was open."""


class Results:
    """The source of the results of one window's users."""

    def __init__(self, pool: Pool, window: Window, members: MemberTopic) -> None:
        self._members = members
        self._pool = pool
        self._window = window
        self._store = window.store

    def has_large_day(self, user_id: str, due_days: set[DayKey]) -> bool:
        """Say whether the user's turn may take so long that others should not wait behind it."""
        counting = self._counting_days(user_id, self._now())
        large = [(key, state) for key, state in counting if self._is_large(key)]
        return any(map(self._is_large, due_days)) or not all(
            self._kept_interests(key, state, self._members.members.of(user_id))
            for key, state in large
        )

    async def in_line(self, user_id: str, member: Member, due_days: Collection[DayKey]) -> Member:
        """Return the user's record, once their days and its blocks are in line with each other.

        Pages of a pause are deleted, if they were read before this worker knew of it, and each
        block is tied to the interests that it names.
        """
        settings = self._window.settings
        for key, _ in self._store.days_of(user_id, "") if member.unkept_spans else ():
            pauses = Restrictions(member, key, settings).pauses
            if any(self._store.first_page_after(key, start - 1) < end for start, end in pauses):
                self._store.drop_pages(key, member.is_paused)
        while member.may_get_examples and (
            examples := await self._examples(user_id, member, due_days)
        ):
            await self._members.publish(examples)
            member = self._members.members.of(user_id)
        return member

    def outdated_days(self, user_id: str, member: Member) -> list[DayKey]:
        """Return the user's days that were published under other restrictions than now hold."""
        store = self._store
        return [
            key
            for key, state in store.days_of(user_id, "")
            if state.restrictions != Restrictions(member, key, self._window.settings).name
            and (state.settings_version or not state.is_open or self._is_lost(key))
        ]

    async def closing(self, key: DayKey, state: DayState, member: Member) -> Closing:
        """Return what to publish for a due day, whose present state is `state`."""
        # The pages are read before the first await. Those that land later lie beyond `through`.
        pipeline, through, now = self._pool.pipeline, self._window.next_offset - 1, time.time()
        has_expired = state.first_arrival <= now - pipeline.settings.retention_seconds
        is_gone = has_expired or not self._store.count_pages(key)
        is_held = not is_gone and self._store.lacks_pages(key)
        restrictions = Restrictions(member, key, pipeline.settings)
        is_outdated = state.restrictions != restrictions.name
        matched_with = None if is_gone else pipeline.matching_version
        values: Values = {}
        if is_gone:
            values = dict.fromkeys(DAY_TOPICS)
        elif is_held:
            values = dict.fromkeys(restrictions.outdated_topics() if is_outdated else ())
        else:
            is_out = not (state.is_open or is_outdated)
            is_out &= state.settings_version == pipeline.settings_version
            interests = self._kept_interests(key, state, member) if is_out else None
            if not interests and (restrictions.has_ads or restrictions.has_research):
                profile, interests = await self._clustered(key, state, member)
                values = {"interests": interests, "profiles": profile}
            if restrictions.has_ads and interests:
                matched = await asyncio.wrap_future(self._pool.submit(match_day, interests))
                self._check_not_emptied(key, state)
                values["recommendations"], matched_with = matched.record, matched.matching_version
            values |= dict.fromkeys(restrictions.withheld_topics)
        # Of an erased day it is no longer known what was published.
        if restrictions.is_unknown_to_ads(state) and (has_expired or not is_gone):
            values.pop("recommendations", None)
        mark = Closed(
            user_id=key.user_id,
            day=date.fromisoformat(key.day),
            through=through,
            first_arrival=state.first_arrival,
            settings_version="" if is_held else pipeline.settings_version,
            catalog_version=matched_with,
            filters=pipeline.reader.filters,
            restrictions=restrictions.name,
            erased=is_gone,
        )
        since = min(now, due_at(key, state, pipeline.settings.day)) if state.is_open else None
        return Closing(values, mark, since)

    async def current(self, user_id: str, member: Member) -> tuple[Values, float]:
        """Return the user's current record and taste, and until when they hold if no page comes.

        An input of the record that belongs to the user is read here, and the window notes the user
        in `changes` when it changes. An input that all users share is part of the pipeline.
        """
        now = self._now()
        days, holds_until = [], inf
        if not member.allows("ads", self._window.settings.privacy.require_consent):
            return dict.fromkeys(USER_TOPICS), holds_until
        for key, _ in self._counting_days(user_id, now):
            # A page from a clock that runs ahead counts once its time has come.
            holds_until = min(holds_until, self._store.first_page_after(key, now.timestamp()))
            if interests := await self._interests(key, now.timestamp(), member):
                days.append(interests)
        if not days:
            return dict.fromkeys(USER_TOPICS), holds_until
        merged = await asyncio.wrap_future(self._pool.submit(merge_user, days, now))
        values: Values = {"current": merged.record, "tastes": merged.taste}
        return values, min(holds_until, merged.holds_until)

    async def _examples(
        self, user_id: str, member: Member, due_days: Collection[DayKey]
    ) -> list[Examples]:
        """Return new examples of what the member has blocked, from days that are to be out."""
        now, searched = self._now(), member.for_search()

        async def interests_of(keys: Iterable[DayKey]) -> list[bytes]:
            days = [await self._interests(key, now.timestamp(), searched) for key in keys]
            return list(filter(None, days))

        counting = [key for key, _ in self._counting_days(user_id, now)]
        others = [
            key
            for key, state in (self._store.days_of(user_id, "") if member.untied_blocks else ())
            if key not in counting and (key in due_days or not state.is_open)
        ]
        days = await interests_of(counting), await interests_of(others)
        return await asyncio.wrap_future(self._pool.submit(find_examples, member, *days))

    def _counting_days(self, user_id: str, now: datetime) -> list[tuple[DayKey, DayState]]:
        """Return the days that are part of the user's current record at this time."""
        settings = self._window.settings
        return [
            (key, state)
            for key, state in self._store.days_of(user_id, str(first_unexpired(settings, now)))
            if state.first_arrival > now.timestamp() - settings.retention_seconds
            and (not state.is_open or counts_at(settings, key, now))
        ]

    async def _interests(self, key: DayKey, until: float, member: Member) -> bytes | None:
        """Return the encoded interests of the day's pages up to `until`, if it has any."""
        if (state := self._store.state(key)) is None:
            return None
        is_whole = self._store.first_page_after(key, until) == inf
        if is_whole and (kept := self._kept_interests(key, state, member)):
            return kept
        if self._store.first_page_after(key, -inf) > until:
            return None
        return (await self._clustered(key, state, member, until)).interests

    async def _clustered(
        self, key: DayKey, state: DayState, member: Member, until: float = inf
    ) -> Clustered:
        """Cluster the day's pages up to `until`, unless the result of those very pages is kept.

        Without `until`, the day is taken to be closing.
        """
        store, day = self._store, read_day(self._store, key, until, member)
        is_whole = store.first_page_after(key, until) == inf
        pages_name = self._versioned(key, member, sha256(b"".join(day.pages)).hexdigest())
        if kept := store.full_day(key, pages_name):
            clustered = Clustered(*kept)
            if day.dropped and until == inf:
                job = self._pool.submit(count_again, clustered, day.dropped)
                clustered = await asyncio.wrap_future(job)
        else:
            submit = self._pool.submit_long if self._is_large(key) else self._pool.submit
            clustered = await asyncio.wrap_future(submit(cluster_day, day))
        self._check_not_emptied(key, state)
        with store.transaction():
            if is_whole:
                change_name = self._versioned(key, member, state.changed_offset)
                store.keep_interests(key, change_name, clustered.interests)
            # The profile is needed again when an open day closes, and when a full day gets further
            # pages, which change only its count of dropped events.
            if len(day.pages) == MAX_DAY_EVENTS or (state.is_open and until < inf):
                store.keep_full_day(key, pages_name, *clustered)
            else:
                store.drop_full_day(key)
        return clustered

    def _kept_interests(self, key: DayKey, state: DayState, member: Member) -> bytes | None:
        """Return the whole day's interests, if they were worked out after its last change."""
        return self._store.interests(key, self._versioned(key, member, state.changed_offset))

    def _versioned(self, key: DayKey, member: Member, source: object) -> str:
        """Return the name under which a day's results are kept, with all else that shapes them."""
        restricted = Restrictions(member, key, self._window.settings).of_interests
        return f"{source} {self._pool.pipeline.settings_version}{restricted}"

    def _is_lost(self, key: DayKey) -> bool:
        return self._store.lacks_pages(key) or not self._store.count_pages(key)

    def _check_not_emptied(self, key: DayKey, before: DayState) -> None:
        """Raise if the day has been dropped or emptied, which alone makes its arrival later."""
        state = self._store.state(key)
        if state is None or state.first_arrival > before.first_arrival:
            raise DayEmptiedError

    def _is_large(self, key: DayKey) -> bool:
        return self._store.count_pages(key) > _LARGE_DAY_PAGES

    def _now(self) -> datetime:
        return datetime.fromtimestamp(time.time(), self._window.settings.day.timezone)
