"""Turns the rows of a file of consent into changes of members' records."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clustering.batches import batched
from streams.errors import Reject, RejectedError
from streams.files.consent import Row
from streams.records.member import Member
from streams.records.member_changes import FOREVER, Change, Purpose, Withdrawal
from streams.records.member_edit import BadEditError, Edit
from streams.stages.members import CHANGES_PER_BATCH, Members


@dataclass
class Import:
    """One import, with the numbers of its rows by what became of them."""

    members: Members
    reject: Reject
    new: int = 0
    known: int = 0
    """These said what the record had already."""
    overruled: int = 0
    """These differ from what the member has said since, which still holds."""

    def batches(self, entries: Iterable[tuple[str, Row | Change]]) -> Iterator[list[Change]]:
        """Yield the new changes. Each batch must be in `members` before the next is asked for."""
        for batch in batched(entries, lambda _: 1, CHANGES_PER_BATCH):
            edited: dict[str, Member] = {}
            changes: list[Change] = []
            for place, entry in batch:
                try:
                    own = (
                        self._of_row(entry, edited) if isinstance(entry, Row) else self._new(entry)
                    )
                except BadEditError as error:
                    self.reject(place, RejectedError("bad_field", str(error)))
                    continue
                changes += own
                self.new, self.known = self.new + bool(own), self.known + (not own)
            yield changes

    def _new(self, change: Change) -> list[Change]:
        return [change] if self.members.lacks(change) else []

    def _of_row(self, row: Row, edited: dict[str, Member]) -> list[Change]:
        """Return a row's changes. A file adds blocks and pauses, but never lifts one."""
        edit = Edit(row.user_id, edited.get(row.user_id) or self.members.of(row.user_id), "file")
        if row.stated and row.at is not None:
            edit.state_earlier(row.stated, row.version, row.at)
        elif stated := _not_withdrawn_elsewhere(row.stated, edit.member):
            edit.state(stated, row.version)
        for category in row.blocked_categories:
            edit.block_category(category)
        for label in row.blocked_interests:
            edit.block_interest(label)
        if row.paused_from is not None:
            edit.add_earlier_pause(row.paused_from, row.paused_until or FOREVER)
        elif (row.paused_until or 0) > (edit.member.paused_until(now := time.time()) or now):
            edit.pause(row.paused_until or 0)
        edited[row.user_id], consent = edit.member, edit.member.consent
        is_later_row = consent.source == "file" and row.at is not None
        self.overruled += not is_later_row and consent.stated | row.stated != consent.stated
        return edit.changes


def _not_withdrawn_elsewhere(stated: dict[Purpose, bool], member: Member) -> dict[Purpose, bool]:
    """Leave out the grants of purposes that were withdrawn on the page or through the API.

    A row without a time may be from a list that has not heard of that.
    """
    withdrawn = {
        purpose
        for each in member.of_kind(Withdrawal)
        for purpose in each.purposes
        if each.source != "file" and each.recorded_at >= member.withdrawn_at(purpose)
    }
    return {each: is_on for each, is_on in stated.items() if not (is_on and each in withdrawn)}
