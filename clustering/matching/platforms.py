"""Tells which platforms a text names, since goods for one are of little use on its rivals.

An iPhone case and a Pixel case are of one kind, but only one of them fits the reader's phone.
A platform is written "Phones/iPhone", and its rivals are the others of its field.
"""

from collections.abc import Collection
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
    if not (fields := set(map(_field, platforms))):
        return set()
    known = {platform for own in PLATFORMS.values.values() for platform in own}
    return {platform for platform in known.difference(platforms) if _field(platform) in fields}


def platform_tag(platform: str) -> int:
    return named_tag("platform", platform)


def _field(platform: str) -> str:
    return platform.partition("/")[0]
