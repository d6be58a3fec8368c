"""Reads the IAB Content Taxonomy 3.1, and tells which categories ad delivery may see."""

import re
from collections.abc import Container, Iterable
from csv import DictReader
from functools import cache
from typing import NamedTuple, Self
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field

from clustering.meaning.folder import LISTS

# IAB marks single categories as special, and passes over some that are no less so. These are
# withheld with all below them: medicine, religion, politics, crime, sensitive topics, personal
# debt, welfare, divorce, special needs and special education.
_WITHHELD_BRANCHES = {"286", "453", "386", "380", "v9i3On", "405", "394", "189", "199", "136"}
# This category lies under personal debt, and is delivered all the same.
_MORTGAGES = "407"
# A name with commas in it is looked for in up to this many parts of a list.
_MAX_PARTS = 5


class Node(NamedTuple):
    """A category, as a row of lists/taxonomy.tsv."""

    id: str
    parent: str
    """The parent's id, which is empty at the top of the tree."""
    scd: str
    """IAB's mark for "special category data". It is empty for all other categories."""
    audience: str
    """The id of its counterpart among the interests of the Audience Taxonomy 1.1, if it has one."""
    name: str
    japanese: str


class Category(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = Field(description="In the IAB Content Taxonomy 3.1.")
    name: str
    weight: float = Field(description="From 0 to 1.")

    @classmethod
    def of(cls, id: str, weight: float) -> Self:
        return cls(id=id, name=name(id), weight=weight)


@cache
def taxonomy() -> dict[str, Node]:
    """Return all categories by id, in the order of the file."""
    lines = (LISTS / "taxonomy.tsv").read_text(encoding="utf-8").splitlines()
    return {row["id"]: Node(**row) for row in DictReader(lines, delimiter="\t")}


def lineage(id: str) -> list[str]:
    """Return the ids of a category and of those above it, the deepest first."""
    return [id, *lineage(taxonomy()[id].parent)] if id else []


def any_within(categories: Iterable[Category], ids: Container[str]) -> bool:
    """Tell whether any of the categories has one of these ids, or lies below one that has."""
    return any(id in ids for category in categories for id in lineage(category.id))


def branch(id: str) -> list[str]:
    """Return the ids of a category and of all below it."""
    return [each for each in taxonomy() if id in lineage(each)]


def name(id: str, language: str = "en") -> str:
    node = taxonomy()[id]
    return node.japanese if language == "ja" else node.name


def find(text: str) -> str | None:
    """Return the id for an id, an English or Japanese name, or a path like Pets > Cats."""
    return _ids().get(_plain(normalize("NFKC", text).rpartition(">")[2]))


def find_all(cell: str) -> list[str]:
    """Return the ids of the categories in a list, or raise ValueError if one is unknown.

    Some names hold a comma, so the longest run of parts that is a name counts.
    """
    parts = [part for part in re.split("[,;|、\n]", normalize("NFKC", cell)) if part.strip()]
    ids = []
    while parts:
        for size in range(min(len(parts), _MAX_PARTS), 0, -1):
            if id := find(",".join(parts[:size])):
                break
        else:
            raise ValueError(f"{parts[0]!r} is no category")
        ids.append(id)
        del parts[:size]
    return ids


def is_special(id: str) -> bool:
    """Tell whether a category is withheld from ad delivery, by IAB's mark or by its branch."""
    is_withheld = id != _MORTGAGES and not _WITHHELD_BRANCHES.isdisjoint(lineage(id))
    return is_withheld or bool(taxonomy()[id].scd)


def _deliverable_lineage(id: str) -> list[str]:
    return [each for each in lineage(id) if not is_special(each)]


def deliverable(categories: Iterable[Category]) -> list[Category]:
    """Return the categories as ad delivery may see them.

    A special category gives way to the nearest one above it that is not special.
    """
    kept: dict[str, Category] = {}
    for category in categories:
        if allowed := _deliverable_lineage(category.id):
            kept.setdefault(allowed[0], Category.of(allowed[0], category.weight))
    return list(kept.values())


def audience_ids(ids: Iterable[str]) -> list[str]:
    """Return the Audience Taxonomy's ids for what `deliverable` leaves of these, each once."""
    return list(dict.fromkeys(filter(None, map(_audience_id, ids))))


@cache
def _audience_id(id: str) -> str:
    return next(filter(None, (taxonomy()[each].audience for each in _deliverable_lineage(id))), "")


@cache
def _ids() -> dict[str, str]:
    nodes = taxonomy().values()
    return {_plain(key): node.id for node in nodes for key in (node.japanese, node.name, node.id)}


def _plain(text: str) -> str:
    """Return a name without differences of case, width, spacing or punctuation but commas."""
    return re.sub(r"[^\w,]", "", normalize("NFKC", text).casefold().replace("&", "and"))
