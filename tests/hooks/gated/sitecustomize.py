"""With this folder on PYTHONPATH, a large day makes the file GATE, and waits until it is gone."""

import os
import sys
import time
from pathlib import Path

if "streams.pool.fork_server" in sys.orig_argv:
    from streams.stages import profile

    _profile_day = profile.profile_day

    def profile_day(clusterer, day):
        if len(day.pages) > 1000:
            (gate := Path(os.environ["GATE"])).touch()
            while gate.exists():
                time.sleep(0.1)
        return _profile_day(clusterer, day)

    profile.profile_day = profile_day
