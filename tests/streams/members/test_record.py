"""A member's record is the same in whatever order its changes come, and loses no withdrawal."""

import random
import time
from contextlib import closing

import pytest

from streams.records.erased import ErasedUser
from streams.records.installation import Deletions
from streams.records.log import user_hash
from streams.records.member import NO_RECORD, Member
from streams.records.member_changes import FOREVER, PURPOSES, decode_change
from streams.records.member_edit import Edit
from streams.stages.members import Members


@pytest.fixture
def clock(monkeypatch):
    """A list whose one entry is the time."""
    monkeypatch.setattr(time, "time", lambda: now[0])
    return (now := [1000.5])


def edited(member, action, *arguments, **options):
    getattr(edit := Edit("u1", member, "api"), action)(*arguments, **options)
    return edit.member


@pytest.mark.parametrize("skew", [-60, 0, 60])
def test_two_services_that_each_withdraw_one_purpose_lose_neither_withdrawal(clock, skew):
    both = edited(NO_RECORD, "set_consent", "1", PURPOSES)
    one = edited(both, "set_consent", "1", ["ads"])
    clock[0] += skew
    other = edited(both, "set_consent", "2", ["research"])
    merged = one.with_changes(other.changes)
    assert merged.purposes() == []
    assert edited(merged, "set_consent", "2", ["ads"]).purposes() == ["ads"]


def test_a_service_cannot_end_a_pause_or_lift_a_block_of_which_it_has_not_heard(clock):
    before = edited(edited(NO_RECORD, "pause", 2000), "block_interest", "tent")
    clock[0] += 1
    one = edited(edited(before, "pause", FOREVER), "block_interest", "coffee")
    clock[0] += 1
    other = edited(edited(before, "resume"), "set_blocked_interests", [])
    merged = one.with_changes(other.changes)
    assert (merged.paused_until(clock[0]), merged.blocked_interests) == (FOREVER, ["coffee"])


def test_nothing_is_admitted_of_a_pause_or_of_a_time_without_purposes(clock):
    member = NO_RECORD
    for clock[0], *action in [
        (100.5, "set_consent", "1", ["ads"]),
        (200.5, "pause", 900),
        (300.5, "resume"),
        (400.5, "set_consent", "1", []),
        (500.5, "set_consent", "1", ["research"]),
    ]:
        member = edited(member, *action)
    read = {50: True, 200.4: True, 200: False, 300.4: False, 300.5: True, 450: False, 501: True}
    assert {at: member.admits(at, arrival=1000) for at in read} == read
    assert [member.admits(50, arrival) for arrival in (60, 250, 450)] == [True, True, False]
    assert not member.admits(50, 60, require_consent=True)


@pytest.mark.parametrize("seed", range(20))
def test_any_order_of_changes_and_any_older_copy_give_the_same_record(clock, seed):
    chance, member, changes = random.Random(seed), NO_RECORD, []
    for _ in range(25):
        clock[0] += chance.choice([0, 0.4, 70])
        label, edit = chance.choice(["tent", "珈琲"]), Edit("u1", member, "page")
        action, *arguments = chance.choice(
            [
                (edit.set_consent, "1", chance.sample(PURPOSES, chance.randrange(3))),
                (edit.pause, clock[0] + 100),
                (edit.resume,),
                (edit.block_interest, label),
                (edit.allow_interest, label),
                (edit.erase,),
            ]
        )
        action(*arguments)
        member, changes = edit.member, changes + edit.changes
    with closing(Members.open()) as members:
        for change in chance.sample(changes * 2, len(changes) * 2):
            members.add([decode_change(change.encode())])
        assert members.of("u1") == member == Member.of(members.changes())
        assert not any(map(members.lacks, changes))


def test_a_listed_erasure_takes_what_a_backup_has_but_for_withdrawals_and_later_changes(clock):
    member = edited(edited(NO_RECORD, "set_consent", "1", ["research"]), "block_interest", "tent")
    clock[0] = 3000
    with closing(Members.open()) as members:
        members.add(edited(member, "block_interest", "coffee").changes)
        members.repeat_erasures(Deletions(users={user_hash("u1"): ErasedUser(2000, False)}))
        assert members.of("u1").blocked_interests == ["coffee"]
        assert members.of("u1").consent.stated == {"ads": False}
