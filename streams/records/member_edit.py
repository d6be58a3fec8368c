"""Turns what a member, or an operator for them, asks for into changes of their record."""

import re
import time
from collections.abc import Collection, Iterable
from typing import Any, Literal

from clustering.meaning import taxonomy
from clustering.text.clean import caseless
from streams.errors import AshiatoError
from streams.records.log import user_hash
from streams.records.member import Member
from streams.records.member_changes import (
    FOREVER,
    PURPOSES,
    Block,
    Change,
    Grant,
    LinksRevoked,
    MemberErased,
    Pause,
    Purpose,
    Source,
    Unblock,
    Withdrawal,
)

MAX_BLOCKED_INTERESTS = 200
"""Each of a member's days is compared with every one of them."""
# A label, or a version of the terms, is one line of up to this many characters.
_MAX_NAME_CHARS = 200
_NAME = re.compile(rf"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{{1,{_MAX_NAME_CHARS}}}")
# The clock of whoever dated a change may be ahead of ours by this much.
_MAX_SECONDS_AHEAD = 300

Subject = Literal["interest", "category"]


class BadEditError(AshiatoError):
    """A change of a member's record has a value that cannot be taken."""


class Edit:
    """Collects the changes of one member's record. Asking for what holds already adds none."""

    def __init__(self, user_id: str, member: Member, source: Source) -> None:
        self.member = member
        """The record, with the changes so far."""
        self.changes: list[Change] = []
        self._user_hash = user_hash(user_id)
        self._source = source

    # Consent

    def set_consent(self, version: str | None, purposes: Collection[Purpose]) -> None:
        """Grant these purposes, and withdraw all others."""
        self.state({each: each in purposes for each in PURPOSES}, version)

    def set_purpose(self, purpose: Purpose, *, allowed: bool, version: str | None = None) -> None:
        """Grant or withdraw one purpose, under this version of the terms or else the record's."""
        self.state({purpose: allowed}, version)

    def state(self, stated: dict[Purpose, bool], version: str | None) -> None:
        """Grant or withdraw each of these purposes. Without a version, the record keeps its own."""
        known = self.member.consent
        if known.stated | stated != known.stated or version not in (None, known.version):
            self._add_statement(stated, version, self._now(), self._last_time())

    def state_earlier(self, stated: dict[Purpose, bool], version: str | None, at: float) -> None:
        """Put into the history what the member said at that time. Later changes still hold."""
        said = (each for each in self.member.changes if isinstance(each, Grant | Withdrawal))
        known = {
            (purpose, isinstance(each, Grant))
            for each in said
            for purpose in each.purposes
            if (each.at, each.version) == (at, version)
        }
        if new := {each: stated[each] for each in stated if (each, stated[each]) not in known}:
            self._add_statement(new, version, at=_not_ahead(at), knew_until=at)

    def _add_statement(
        self, stated: dict[Purpose, bool], version: str | None, at: float, knew_until: float
    ) -> None:
        """Add a withdrawal and then a grant, so that a write which is cut short grants nothing."""
        version = None if version is None else _checked_name(version, "the version")
        shared: dict[str, Any] = {"at": at, "version": version, "source": self._source}
        if withdrawn := [each for each in stated if not stated[each]]:
            self._add(Withdrawal, kind="withdrawal", purposes=withdrawn, **shared)
        if granted := [each for each in stated if stated[each]]:
            self._add(Grant, kind="grant", purposes=granted, knew_until=knew_until, **shared)

    # Pauses

    def pause(self, until: float) -> None:
        """Keep nothing from now to that time, in place of any pause under way."""
        now, until = self._now(), min(until, FOREVER)
        if self.member.paused_until(now) != (until if until > now else None):
            self._add(Pause, kind="pause", until=max(now, until), knew_until=self._last_time())

    def resume(self) -> None:
        self.pause(until=0)

    def add_earlier_pause(self, since: float, until: float) -> None:
        """Record a pause that began at an earlier time."""
        since, until = _not_ahead(since), min(until, FOREVER)
        if until <= since:
            raise BadEditError("the pause ends before it begins")
        if all((each.at, each.until) != (since, until) for each in self.member.of_kind(Pause)):
            self._add(Pause, kind="pause", at=since, until=until, knew_until=0)

    # Blocks

    def block_category(self, name: str) -> None:
        """Block a category, given by its id or its name, and all below it."""
        self._block("category", _category_id(name))

    def allow_category(self, name: str) -> None:
        self._unblock("category", [_category_id(name)])

    def set_blocked_categories(self, names: Iterable[str]) -> None:
        self._set_blocks("category", list(map(_category_id, names)))

    def block_interest(self, label: str) -> None:
        """Block the interest that has this label, or else the first one that gets it."""
        self._block("interest", _checked_name(label, "a label"))

    def allow_interest(self, label: str) -> None:
        self._unblock("interest", [label])

    def set_blocked_interests(self, labels: Iterable[str]) -> None:
        self._set_blocks("interest", [_checked_name(label, "a label") for label in labels])

    def _set_blocks(self, subject: Subject, names: list[str]) -> None:
        wanted, blocked = set(map(caseless, names)), self.member.blocks(subject)
        self._unblock(subject, [each.name for each in blocked if caseless(each.name) not in wanted])
        for name in dict.fromkeys(names):
            self._block(subject, name)

    def _block(self, subject: Subject, name: str) -> None:
        blocked = {caseless(each.name) for each in self.member.blocks(subject)}
        if caseless(name) in blocked:
            return
        if subject == "interest" and len(blocked) >= MAX_BLOCKED_INTERESTS:
            raise BadEditError(
                f"at most {MAX_BLOCKED_INTERESTS} interests can be blocked: block categories"
            )
        self._add(Block, kind="block", subject=subject, name=name)

    def _unblock(self, subject: Subject, names: Iterable[str]) -> None:
        lifted, blocks = set(map(caseless, names)), self.member.blocks(subject)
        if ids := [each.id for each in blocks if caseless(each.name) in lifted]:
            self._add(Unblock, kind="unblock", block_ids=ids)

    # Links and erasure

    def revoke_links(self) -> None:
        self._add(LinksRevoked, kind="links_revoked")

    def erase(self) -> None:
        """Erase the whole record, but for its withdrawals."""
        self._add(MemberErased, kind="erased")

    def _add(self, model: type[Change], **fields: Any) -> None:
        now = self._now()
        change = model(**{"user_hash": self._user_hash, "at": now, "recorded_at": now, **fields})
        self.changes.append(change)
        self.member = self.member.with_changes([change])

    def _last_time(self) -> float:
        return max((max(each.at, each.recorded_at) for each in self.member.changes), default=0)

    def _now(self) -> float:
        """Return the present in Kafka's whole milliseconds, but later than every known change.

        Another service's clock may be ahead of this one's.
        """
        milliseconds = int(time.time() * 1000) / 1000
        return max(milliseconds, round(self._last_time() + 1e-6, 6))


def _not_ahead(at: float) -> float:
    if at > time.time() + _MAX_SECONDS_AHEAD:
        raise BadEditError("its time lies in the future: check day.timezone")
    if at <= 0:
        raise BadEditError("its time lies before 1970")
    return at


def _checked_name(text: str, what: str) -> str:
    if not _NAME.fullmatch(text := text.strip()):
        raise BadEditError(f"{what} should be one line of 1 to {_MAX_NAME_CHARS} characters")
    return text


def _category_id(name: str) -> str:
    if (id := taxonomy.find(name)) is None:
        raise BadEditError(f"{name[:_MAX_NAME_CHARS]!r} is no category")
    return id
