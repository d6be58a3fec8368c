"""The form in which each kind of personal detail is described."""

import re
from collections.abc import Callable
from functools import cached_property

from clustering.text.quick_test import quick_test

GAP = "…"
"""Stands for what was taken out. It ends a compound and a phrase."""


class Rule:
    """Every repeat in `pattern` is bounded, or cannot start twice in one run: time is linear.

    Most text has no detail, so the pattern runs only where the quick test for `cue` passes. That
    must be wherever the pattern matches. `is_detail` tells a match from its lookalikes.
    """

    def __init__(
        self, cue: str, pattern: str, is_detail: Callable[[re.Match[str]], bool] = bool
    ) -> None:
        self.may_match, self.pattern, self._is_detail = quick_test(cue), pattern, is_detail

    def remove(self, text: str) -> str:
        if not self.may_match(text):
            return text
        return self._compiled.sub(lambda found: GAP if self._is_detail(found) else found[0], text)

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


def before(found: re.Match[str], chars: int) -> str:
    return found.string[max(0, found.start() - chars) : found.start()]


def after(found: re.Match[str], chars: int) -> str:
    return found.string[found.end() : found.end() + chars]
