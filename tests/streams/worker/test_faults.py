from tests.faults.harness import Harness


def test_every_day_ends_as_run_prints_it_after_kills_pauses_and_erasures(tmp_path):
    assert Harness(tmp_path, seed=0).run(events=1000, faults=9) > 40
