import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from zipfile import ZipFile
from zoneinfo import ZoneInfo

from tests.support import ROOT, ashiato, json_lines


def test_the_wheel_runs_the_demo_with_and_without_kafka(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed := tmp_path / "installed")

    # `python -m` looks in the working folder before it looks at the checkout.
    plain = ashiato("demo", "--json", cwd=installed)
    assert ashiato("demo", "--json", "--kafka", cwd=installed).stdout == plain.stdout

    profiles = json_lines(plain.stdout)
    yesterday = datetime.now(ZoneInfo("Asia/Tokyo")).date() - timedelta(days=1)
    assert max(profile["day"] for profile in profiles) == str(yesterday)
    assert len({profile["user_id"] for profile in profiles}) == 9
    assert "made up" in plain.stderr
    with closing(sqlite3.connect(tmp_path / "data" / "demo.db")) as database:
        assert database.execute("select count(*) from profiles").fetchone() == (len(profiles),)


def test_missing_java_says_what_to_install(tmp_path):
    done = ashiato("demo", "--kafka", status=2, env=os.environ | {"PATH": str(tmp_path)})
    assert "needs Java 17" in done.stderr
    assert "apt install" in done.stderr
