"""Finds the names of a shipped list, such as those of places, among a text's words."""

import json
from collections.abc import Collection, Iterator
from functools import cached_property
from importlib.resources.abc import Traversable
from typing import Any


class ListedNames:
    """The names in a JSON file, which has a value under the stems of each name's words."""

    def __init__(self, file: Traversable) -> None:
        self.file = file

    @cached_property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.file.read_bytes()))

    def values_in(self, stems: Collection[str]) -> Iterator[Any]:
        """Yield the value of each name that has all of its words among these, in any order."""
        for stem in stems:
            for others, value in self._by_first_stem.get(stem, ()):
                if all(other in stems for other in others):
                    yield value

    @cached_property
    def _by_first_stem(self) -> dict[str, list[tuple[list[str], Any]]]:
        names: dict[str, list[tuple[list[str], Any]]] = {}
        for name, value in self.values.items():
            stem, *others = name.split()
            names.setdefault(stem, []).append((others, value))
        return names
