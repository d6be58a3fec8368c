"""The programs that the tests marked `programs` drive. A missing one fails, and never skips."""

import os
import shutil

from tests.support import ROOT

CHROMIUM_FLAGS = [
    *("--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def program(name):
    path = os.pathsep.join([str(ROOT / ".venv-mitmproxy" / "bin"), os.environ["PATH"], "/usr/sbin"])
    found = shutil.which(name, path=path)
    assert found, f"{name} is missing: run scripts/install-programs"
    return found


def prebid_js():
    bundles = list(ROOT.glob(".venv-prebid/prebid-*.js"))
    assert bundles, "Prebid.js is missing: run scripts/install-programs"
    return bundles[0]
