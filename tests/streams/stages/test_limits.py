import resource

from streams.stages import limits
from tests.support import SHOES, event, visit


def test_pages_are_read_where_the_system_refuses_a_limit_on_memory(monkeypatch):
    def refuse(*_):
        raise ValueError("current limit exceeds maximum limit")  # As on macOS

    monkeypatch.setattr(limits, "_is_expendable", True)
    monkeypatch.setattr(resource, "setrlimit", refuse)
    assert "marathon" in visit(event(html=f"<p>{SHOES[0]} Unlimited.</p>")).page.reading.keys
