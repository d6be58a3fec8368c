"""Decides which outcomes may be kept: none that is erased, blocked, expired or without consent.

The answer depends only on the outcome and on lists that last, and never on when it is asked. So a
service that reads the topic anew keeps what one that ran all along does.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from streams.records.erased import NEVER_ERASED
from streams.records.installation import Deletions
from streams.records.member import Member
from streams.records.outcome import Outcome


class OutcomeFilter(NamedTuple):
    """All that decides whether an outcome is kept."""

    deletions: Deletions
    member_of_hash: Callable[[str], Member]
    require_consent: bool

    def kept(self, hashed_id: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Return those of one user's outcomes that may be kept."""
        erased = self.deletions.users.get(hashed_id, NEVER_ERASED)
        member, expired_until = self.member_of_hash(hashed_id), self.deletions.expired_until
        is_restricted = self.require_consent or member.changes
        return [
            outcome
            for outcome in outcomes
            if outcome.arrival > expired_until
            and not erased.covers(outcome.arrival, outcome.time)
            and (not is_restricted or has_consent(member, outcome, self.require_consent))
        ]


def has_consent(member: Member, outcome: Outcome, require_consent: bool = False) -> bool:
    """Tell whether a member allows an outcome to be kept.

    They must not have paused at its time, nor have been without `ads` at any time since. So what a
    withdrawal has deleted does not come back with a new consent.
    """
    since = min(outcome.time, outcome.arrival)
    consents = [member.consent_at(since), *(each for each in member.history if each.at > since)]
    return (
        all("ads" in consent.purposes() for consent in consents)
        and "ads" in member.consent_at(outcome.arrival).purposes(require_consent)
        and not member.is_paused(outcome.time)
    )
