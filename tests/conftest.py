import os

import pytest


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """No test sees the developer's settings or touches their data folder."""
    for name in [name for name in os.environ if name.startswith("ASHIATO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ASHIATO_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("ASHIATO_PROCESSES", "2")
