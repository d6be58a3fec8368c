"""Reads the example texts of categories and subjects. lists/README.txt gives their form."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from clustering.meaning.folder import LISTS
from clustering.meaning.taxonomy import taxonomy


class Example(NamedTuple):
    label: str
    """A category's id, or a subject."""
    language: str
    text: str


@cache
def examples() -> list[Example]:
    """The categories' come first."""
    return [*category_examples(), *_read("subjects")]


@cache
def category_examples() -> list[Example]:
    """English ones begin with the category's name."""
    return [
        each._replace(text=f"{taxonomy()[each.label].name}: {each.text}")
        if each.language == "en"
        else each
        for each in _read("categories")
    ]


def _read(name: str) -> Iterator[Example]:
    label = ""
    for line in (LISTS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line[1 : line.index("]")]
        elif line and not line.startswith("#"):
            yield Example(label, *line.split(" ", 1))
