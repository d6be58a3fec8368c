import resource

import pytest

from tests.support import ICE, ashiato, day_of, write_events


def with_room(room, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    return ashiato(*arguments, status=2, preexec_fn=limit).stderr


def is_one_line_on_the_disk(said):
    return said.count("\n") == 1 and ("disk is full" in said or "File too large" in said)


@pytest.mark.parametrize("room", [0, 400_000])
def test_run_and_forget_say_so_in_one_line(tmp_path, room):
    events = [each for n in range(40) for each in day_of(*ICE, user=f"u{n}")]
    run = ["run", write_events(tmp_path / "events.jsonl", events), "--db", tmp_path / "r.db"]
    assert is_one_line_on_the_disk(with_room(room, *run))
    ashiato(*run)
    forget = ["forget", "u1", "--db", tmp_path / "r.db"]
    assert is_one_line_on_the_disk(with_room(room // 3, *forget))
    ashiato(*forget)
    assert b'"u1"' not in (tmp_path / "r.db").read_bytes()
