import json
import resource
import shutil
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from clustering.privacy.host_rules import HostRules
from streams.proxies.members import Members
from streams.proxies.spool import Spool, erase_spooled, spooled_events
from tests.support import files_holding

MEMBERS = "login,user_id\nquillon,p1\nmarrow,p2\n"


class Adapters:
    """Spools under one data_dir. One that is opened without closing the last is as after a kill."""

    def __init__(self, stack, folder):
        self.stack, self.data_dir = stack, folder / "data"
        self.members = folder / "members.csv"
        self.members.write_text(MEMBERS)

    def open(self, prefix="a.", days=1, private=()):
        hosts = HostRules(dict.fromkeys(private, True), ())
        spool = Spool(self.data_dir, prefix, days, Members(self.members), hosts)
        return self.stack.enter_context(closing(spool))

    def put(self, spool, *pages, login="quillon", host="a.example"):
        member = Members(self.members).find(login)
        for page in pages:
            spool.put(member, host, json.dumps(page).encode())

    def files(self):
        return sorted((self.data_dir / "spool").iterdir())


@pytest.fixture
def adapters(tmp_path):
    with ExitStack() as stack:
        yield Adapters(stack, tmp_path)


def send(spool):
    sent = []
    while spool:
        batch = spool.next_batch()
        sent += map(json.loads, batch.values())
        spool.remove(*batch)
    return sent


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        yield "x" * 2**20
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_events_outlive_a_kill_in_order_and_for_the_owner_only(adapters):
    adapters.put(killed := adapters.open(), *range(250))
    assert killed.next_batch()
    assert {path.stat().st_mode & 0o777 for path in adapters.files()} == {0o600}
    assert (adapters.data_dir / "spool").stat().st_mode & 0o777 == 0o700
    assert not files_holding(adapters.data_dir, "quillon")
    assert "quillon" not in str(adapters.files())
    assert (send(adapters.open()), adapters.files()) == (list(range(250)), [])


@pytest.mark.parametrize("rows", ["", "quillon,p3\n", "newcomer,p1\n"])
def test_events_of_someone_who_has_left_are_deleted_unsent(adapters, rows):
    adapters.put(spool := adapters.open(), "left")
    adapters.put(spool, "stays", login="marrow")
    adapters.members.write_text(MEMBERS.replace("quillon,p1\n", rows))
    assert (send(spool), adapters.files()) == (["stays"], [])


def test_events_wait_while_the_members_file_is_broken(adapters):
    adapters.put(spool := adapters.open(), 1)
    adapters.members.unlink()
    assert spool.next_batch() == {}
    adapters.members.write_text(MEMBERS)
    assert send(spool) == [1]


def test_events_of_a_host_that_has_become_private_are_deleted_unsent(adapters):
    adapters.put(spool := adapters.open(), "private", host="www.clinic.example")
    adapters.put(spool, "public")
    assert (send(adapters.open(private=["clinic.example"])), adapters.files()) == (["public"], [])


def test_each_event_expires_by_the_retention_of_the_adapter_that_kept_it(adapters, monkeypatch):
    adapters.put(short := adapters.open(), "unsent")
    adapters.put(adapters.open("gone."), "abandoned")
    adapters.put(long := adapters.open("b.", days=3), "kept")
    later = time.time_ns() + 2 * 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert send(short) == []
    short.sweep()
    assert (send(long), adapters.files()) == (["kept"], [])


def test_the_bound_holds_across_restarts_and_sending_makes_room(adapters, monkeypatch):
    monkeypatch.setattr("streams.proxies.spool.MAX_SPOOL_BYTES", 3 * 4096)
    adapters.put(adapters.open(), 1, 2)
    adapters.put(spool := adapters.open(), 3, 4, 5)
    assert (len(adapters.files()), spool.dropped, send(spool)) == (3, 2, [1, 2, 3])
    adapters.put(spool, 6)
    assert send(spool) == [6]


def test_adapters_share_a_data_dir(adapters):
    first, twin, other_topics = adapters.open(), adapters.open(), adapters.open("b.")
    adapters.put(first, "first")
    adapters.put(twin, "twin")
    adapters.put(other_topics, "other topics")
    adapters.members = adapters.members.with_name("others.csv")
    adapters.members.write_text("login,user_id\nsorrel,p9\n")
    adapters.put(other_members := adapters.open(), "other members", login="sorrel")
    first.sweep()
    spools = [first, twin, other_topics, other_members]
    assert list(map(send, spools)) == [["first", "twin"], [], ["other topics"], ["other members"]]


def test_a_damaged_file_costs_only_its_own_event(adapters):
    adapters.put(adapters.open(), *range(5))
    emptied, changed, replaced, unfinished, _ = adapters.files()
    emptied.write_bytes(b"")
    changed.write_bytes(changed.read_bytes().replace(b"\n1", b"\n7"))
    replaced.unlink()
    replaced.mkdir()
    unfinished.rename(f"{unfinished}.part")
    emptied.with_name("notes.txt").write_text("")
    assert send(adapters.open()) == [4]


def test_with_a_full_disk_events_are_still_sent_and_later_kept(adapters):
    spool = adapters.open()
    with full_disk() as page:
        adapters.put(spool, page)
        assert (adapters.files(), send(spool)) == ([], [page])
        adapters.put(spool, page)
    spool.sweep()
    assert send(adapters.open()) == [page]


def test_a_folder_that_is_deleted_or_blocked_stops_nothing(adapters):
    adapters.put(spool := adapters.open(), "deleted")
    shutil.rmtree(adapters.data_dir)
    adapters.put(spool, 1)
    assert send(spool) == [1]
    (adapters.data_dir / "spool").rmdir()
    (adapters.data_dir / "spool").write_text("")
    adapters.put(spool := adapters.open(), 2)
    assert send(spool) == [2]


def test_a_users_events_are_shown_and_erased_while_adapters_run(adapters):
    data_dir = adapters.data_dir
    assert (spooled_events(data_dir, "p1"), erase_spooled(data_dir, "p1")) == ([], 0)
    adapters.put(first := adapters.open(), 1)
    adapters.put(second := adapters.open("b."), 2)
    adapters.put(first, 3, login="marrow")
    assert (spooled_events(data_dir, "p1"), erase_spooled(data_dir, "p1")) == ([b"1", b"2"], 2)
    assert (send(first), send(second)) == ([3], [])
