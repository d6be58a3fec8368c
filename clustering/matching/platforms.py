"""Tells which platforms a text names, since goods for one are of little use on its rivals.

An iPhone case and a Pixel case are of one kind, but only one of them fits the reader's phone.
A platform is written "Phones/iPhone", and its rivals are the others of its field.
"""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

from clustering.matching.listed_names import ListedNames
from clustering.matching.tags import named_tag

PLATFORMS = ListedNames(files("clustering.matching") / "platforms.json")
"""It has each name's stems, with the platforms that it stands for."""


def platforms_in(stems: Collection[str]) -> set[str]:
    """Return the platforms that some words name."""
    return {platform for own in PLATFORMS.values_in(stems) for platform in own}


def rivals_of(platforms: Collection[str]) -> set[str]:
    """Return the other platforms of these ones' fields."""
    return {other for each in platforms for other in _of_field(_field(each))}.difference(platforms)


def platform_tag(platform: str) -> int:
    return named_tag("platform", platform)


@cache
def _of_field(field: str) -> frozenset[str]:
    """Return all platforms of a field."""
    known = (platform for own in PLATFORMS.values.values() for platform in own)
    return frozenset(platform for platform in known if _field(platform) == field)


def _field(platform: str) -> str:
    return platform.partition("/")[0]
