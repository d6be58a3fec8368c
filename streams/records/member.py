"""A member's record: the consent and the preferences that follow from their changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from math import inf
from typing import NamedTuple, Self, TypeVar

from streams.records.digest import digest
from streams.records.member_changes import (
    FOREVER,
    PURPOSES,
    Block,
    Change,
    Example,
    Examples,
    Grant,
    LinksRevoked,
    MemberErased,
    Pause,
    Purpose,
    Source,
    Unblock,
    Withdrawal,
)

Kind = TypeVar("Kind", bound=Change)
TimeSpan = tuple[float, float]
"""A start and the first moment after the end, in epoch seconds."""


class Consent(NamedTuple):
    """What a member has consented to, from the time `at` on."""

    at: float
    version: str | None
    stated: dict[Purpose, bool]
    """Whether each purpose is granted. One of which the member never spoke is missing."""
    source: Source | None

    def purposes(self, require_consent: bool = False) -> list[Purpose]:
        """Return the purposes for which the member's data may be used."""
        return [each for each in PURPOSES if self.stated.get(each, not require_consent)]


_NEVER_ASKED = Consent(-inf, None, {}, None)


class RemovedInterest(NamedTuple):
    """An interest that a member has removed, with the days' interests that it was made of."""

    label: str | None
    """None if it went with its category."""
    examples: list[Example]


class Removals(NamedTuple):
    """What is taken out of each of a member's days."""

    categories: tuple[str, ...] = ()
    interests: tuple[RemovedInterest, ...] = ()
    version: str = ""
    """A name for all of that. It is empty if nothing is taken out."""


@dataclass(frozen=True)
class Member:
    """One member's record. The same changes give the same record, in whatever order they came."""

    changes: tuple[Change, ...] = ()
    """The changes that still count, the earliest first."""

    @classmethod
    def of(cls, changes: Iterable[Change]) -> Self:
        """Make a record of one member's changes, without those that others have made void."""
        by_id = {change.id: change for change in changes}
        erased_at = max((c.at for c in by_id.values() if isinstance(c, MemberErased)), default=-inf)
        lifted = {id for c in by_id.values() if isinstance(c, Unblock) for id in c.block_ids}

        def counts(change: Change) -> bool:
            if (change.block_id if isinstance(change, Examples) else change.id) in lifted:
                return False
            return isinstance(change, Withdrawal | MemberErased) or change.recorded_at > erased_at

        # Of a grant and a withdrawal at one time, the withdrawal comes last, and so holds.
        kept = filter(counts, by_id.values())
        return cls(tuple(sorted(kept, key=lambda c: (c.at, isinstance(c, Withdrawal), c.id))))

    def with_changes(self, changes: Iterable[Change]) -> Self:
        return self.of([*self.changes, *changes])

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [change for change in self.changes if isinstance(change, kind)]

    # Consent

    @cached_property
    def history(self) -> list[Consent]:
        """The consent after each of its changes, the earliest first."""
        history, consent = [], _NEVER_ASKED
        withdrawn_at = dict.fromkeys(PURPOSES, -inf)
        statements = (each for each in self.changes if isinstance(each, Grant | Withdrawal))
        for at, together in groupby(statements, lambda change: change.at):
            for change in together:
                stated = dict(consent.stated)
                for purpose in change.purposes:
                    if isinstance(change, Withdrawal):
                        stated[purpose], withdrawn_at[purpose] = False, at
                    elif withdrawn_at[purpose] <= change.knew_until:
                        stated[purpose] = True
                consent = Consent(at, change.version or consent.version, stated, change.source)
            history.append(consent)
        return history

    @property
    def consent(self) -> Consent:
        return self.history[-1] if self.history else _NEVER_ASKED

    def consent_at(self, time: float) -> Consent:
        return next((each for each in reversed(self.history) if each.at <= time), _NEVER_ASKED)

    @property
    def version(self) -> str | None:
        """The version of the terms to which the member last answered."""
        return self.consent.version

    def purposes(self, require_consent: bool = False) -> list[Purpose]:
        return self.consent.purposes(require_consent)

    def allows(self, purpose: Purpose, require_consent: bool = False) -> bool:
        return purpose in self.purposes(require_consent)

    def withdrawn_at(self, purpose: Purpose) -> float:
        """Return when the withdrawal that still holds was recorded, or infinity if none does."""
        granted_at = max((c.at for c in self.history if c.stated.get(purpose)), default=-inf)
        later = (each for each in self.of_kind(Withdrawal) if each.at > granted_at)
        return min((each.recorded_at for each in later if purpose in each.purposes), default=inf)

    def without_ads(self) -> Self:
        """Return a record that has changes as if `ads` were withdrawn after all of them."""
        withdrawal = Withdrawal(
            kind="withdrawal",
            user_hash=self.changes[0].user_hash,
            at=FOREVER,
            recorded_at=FOREVER,
            purposes=["ads"],
            version=None,
            source="api",
        )
        return self.with_changes([withdrawal])

    # Pauses

    @cached_property
    def _pauses(self) -> list[TimeSpan]:
        spans: list[TimeSpan] = []
        for pause in self.of_kind(Pause):
            spans = [(a, min(z, pause.at) if a <= pause.knew_until else z) for a, z in spans]
            spans.append((pause.at, pause.until))
        return [(start, end) for start, end in spans if start < end]

    @cached_property
    def unkept_spans(self) -> list[TimeSpan]:
        """The times of which nothing is kept: pauses, and those without any purpose."""
        periods = pairwise([*self.history, _NEVER_ASKED._replace(at=FOREVER)])
        return self._pauses + [(now.at, then.at) for now, then in periods if not now.purposes()]

    def paused_until(self, now: float) -> float | None:
        """Return the end of the pause that has not ended by `now`, if there is one."""
        return max((end for _, end in self._pauses if end > now), default=None)

    def is_paused(self, at: float) -> bool:
        """Say whether nothing of this time may be kept. A whole second stands for all of it."""
        latest = at + 0.999 if at % 1 == 0 else at
        return any(start <= latest and at < end for start, end in self.unkept_spans)

    def admits(self, read_at: float, arrival: float, require_consent: bool = False) -> bool:
        """Say whether an event with these two times may be kept."""
        has_purpose = bool(self.consent_at(arrival).purposes(require_consent))
        return has_purpose and not self.is_paused(read_at)

    # Blocks

    def blocks(self, subject: str) -> list[Block]:
        return [block for block in self.of_kind(Block) if block.subject == subject]

    @property
    def blocked_categories(self) -> list[str]:
        return list(dict.fromkeys(block.name for block in self.blocks("category")))

    @property
    def blocked_interests(self) -> list[str]:
        return list(dict.fromkeys(block.name for block in self.blocks("interest")))

    @property
    def untied_blocks(self) -> list[Block]:
        """The blocks that have no examples yet. Such a label removes nothing."""
        tied = {each.block_id for each in self.of_kind(Examples)}
        return [block for block in self.of_kind(Block) if block.id not in tied]

    @property
    def may_get_examples(self) -> bool:
        """Whether their days are to be searched. A label gets more each time that it turns up."""
        return bool(self.blocked_interests or self.untied_blocks)

    @property
    def untied_categories(self) -> list[Block]:
        return [block for block in self.untied_blocks if block.subject == "category"]

    def for_search(self) -> Self:
        """Return the record under which days are searched for examples.

        It lacks the categories that have no examples yet, so that their interests are still there.
        """
        untied = self.untied_categories
        return type(self)(tuple(each for each in self.changes if each not in untied))

    @cached_property
    def removals(self) -> Removals:
        """The blocked categories, and the interests of which blocks have examples."""
        labels = {b.id: b.name if b.subject == "interest" else None for b in self.of_kind(Block)}
        known = [e for e in self.of_kind(Examples) if e.block_id in labels and e.examples]
        categories = tuple(sorted(self.blocked_categories))
        if not (known or categories):
            return Removals()
        interests = tuple(RemovedInterest(labels[each.block_id], each.examples) for each in known)
        return Removals(categories, interests, digest(categories, [each.id for each in known]))

    @property
    def links_revoked_at(self) -> float:
        """The time up to which the links to the member's page are void."""
        ends = (each.at for each in self.changes if isinstance(each, LinksRevoked | MemberErased))
        return max(ends, default=-inf)


NO_RECORD = Member()
