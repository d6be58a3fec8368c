"""A cache for the innermost loops, where `lru_cache` costs more than the rest of the work."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

CACHED_WORDS = 100_000


class Memo(dict[Key, Value]):
    """`memo[key]` is `compute(key)`. When it is full, it starts afresh."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= CACHED_WORDS:
            self.clear()
        value = self[key] = self._compute(key)
        return value
