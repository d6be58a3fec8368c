"""Runs the long form of the fault harness."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.logs import start_logging
from tests import faults
from tests.faults.harness import Harness
from tests.faults.traffic import PAUSE_SECONDS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=faults.__doc__)
    parser.add_argument("--events", type=int, default=20_000, help="at least this many")
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--brokers", type=int, choices=(1, 3), default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pause", type=float, default=PAUSE_SECONDS, help="between batches")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="such as back_up restore")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the logs")
    arguments = parser.parse_args()
    start_logging()
    with TemporaryDirectory() as temporary:
        harness = Harness(arguments.keep or Path(temporary), arguments.seed, arguments.brokers)
        harness.traffic.pause_seconds = arguments.pause
        harness.run(arguments.events, arguments.faults, arguments.only)
