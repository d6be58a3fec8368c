"""The form in which each kind of personal detail is described."""

import re
from collections.abc import Callable
from typing import NamedTuple

GAP = "…"
"""Stands for what was taken out. It ends a compound and a phrase."""


class Rule(NamedTuple):
    pattern: str
    """Every repeat in it is bounded, or cannot start twice in one run: time is linear."""
    is_detail: Callable[[re.Match[str]], bool] = bool
    """Tells a match from its lookalikes."""

    def remove(self, text: str) -> str:
        return re.sub(self.pattern, lambda found: GAP if self.is_detail(found) else found[0], text)


def before(found: re.Match[str], chars: int) -> str:
    return found.string[max(0, found.start() - chars) : found.start()]


def after(found: re.Match[str], chars: int) -> str:
    return found.string[found.end() : found.end() + chars]
