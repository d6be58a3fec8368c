import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def test_the_tutorial_gives_an_ad_from_curl_and_ends_with_a_report(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    port = free_port()
    steps = re.findall(r"```sh\n(.*?)```", page.replace(":8000", f":{port}"), re.DOTALL)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ASHIATO_WEB__PORT": port,
    }
    with subprocess.Popen(
        ["sh", "-ec", "echo ---\n".join(steps)],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            assert shell.wait(timeout=300) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        _, profile, matched, _, answer, ranking, receipt, report = shell.stdout.read().split(
            "---\n"
        )

    assert all(word in profile for word in ("tent", "coffee", "(sensitive)"))
    assert [item in matched for item in ("tent-2", "mill-1", "piano-8")] == [True, True, False]
    (item,) = json.loads(answer)["items"]
    assert item["url"] in ("https://shop.example/tent-2", "https://shop.example/mill-1")
    assert [item["id"] for item in json.loads(ranking)["items"]] == ["tent-2", "piano-8"]
    assert json.loads(receipt) == {"accepted": 3, "rejected": []}
    assert re.search(r"tent-2 .* 1 +1 +1 +100.00%", report)
    assert re.search(r"piano-8 .* 1 +1 +0 +0.00%", report)
    assert "diabetes" not in profile + matched + answer + ranking + report
