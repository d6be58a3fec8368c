import os
import signal

import pytest

from streams.errors import JobKilledError
from streams.limits import cpu_limit
from streams.pool import Pool
from tests.support import recipe


def process_id(_recipe):
    return os.getpid()


def crash(_recipe):
    os.kill(os.getpid(), signal.SIGKILL)


def spin(_recipe):
    with cpu_limit(0.2):
        while True:
            pass


@pytest.mark.parametrize(("job", "cause"), [(crash, "crashed"), (spin, "CPU time")])
def test_a_job_that_kills_its_process_takes_no_other_with_it(job, cause):
    with Pool(recipe()) as pool:
        bad, *good = [pool.submit(job)] + [pool.submit(process_id) for _ in range(5)]
        with pytest.raises(JobKilledError, match=cause):
            bad.result()
        assert all(each.result() != os.getpid() for each in good)


def test_a_process_killed_from_outside_fails_no_job():
    with Pool(recipe("processes=1")) as pool:
        os.kill(first := pool.submit(process_id).result(), signal.SIGKILL)
        assert pool.submit(process_id).result() != first
