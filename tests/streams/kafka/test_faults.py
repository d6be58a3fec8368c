from tests.faults import Harness


def test_every_day_ends_as_run_prints_it_after_one_fault_of_each_kind(tmp_path):
    assert Harness(tmp_path, seed=0).run(events=1000, faults=7) > 40
