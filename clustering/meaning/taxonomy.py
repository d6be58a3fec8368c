"""The IAB Content Taxonomy 3.1, and what of it ad delivery may see. Needs no model."""

import re
from collections.abc import Iterable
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
_MORTGAGES = "407"
_MAX_PARTS = 5


class Node(NamedTuple):
    id: str
    parent: str
    """Empty at the top."""
    scd: str
    """Not empty if IAB marks the category as special category data."""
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
    lines = (LISTS / "taxonomy.tsv").read_text(encoding="utf-8").splitlines()
    return {row["id"]: Node(**row) for row in DictReader(lines, delimiter="\t")}


def lineage(id: str) -> list[str]:
    """The category and those above it, the deepest first."""
    return [id, *lineage(taxonomy()[id].parent)] if id else []


def branch(id: str) -> list[str]:
    """The category and all below it."""
    return [each for each in taxonomy() if id in lineage(each)]


def name(id: str, language: str = "en") -> str:
    node = taxonomy()[id]
    return node.japanese if language == "ja" else node.name


def find(text: str) -> str | None:
    """A category's id, from that id, its English or Japanese name, or a path like Pets > Cats."""
    return _ids().get(_plain(normalize("NFKC", text).rpartition(">")[2]))


def find_all(cell: str) -> list[str]:
    """Of a list of categories. Raises ValueError if one is unknown. Some names hold a comma."""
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
    is_withheld = id != _MORTGAGES and not _WITHHELD_BRANCHES.isdisjoint(lineage(id))
    return is_withheld or bool(taxonomy()[id].scd)


def _deliverable_lineage(id: str) -> list[str]:
    return [each for each in lineage(id) if not is_special(each)]


def deliverable(categories: Iterable[Category]) -> list[Category]:
    """For ad delivery. A special category gives way to the nearest one above it that is not."""
    kept: dict[str, Category] = {}
    for category in categories:
        if allowed := _deliverable_lineage(category.id):
            kept.setdefault(allowed[0], Category.of(allowed[0], category.weight))
    return list(kept.values())


def audience_ids(ids: Iterable[str]) -> list[str]:
    """The Audience Taxonomy's interests for them, each once. Special ones give way as above."""
    return list(dict.fromkeys(filter(None, map(_audience_id, ids))))


@cache
def _audience_id(id: str) -> str:
    return next(filter(None, (taxonomy()[each].audience for each in _deliverable_lineage(id))), "")


@cache
def _ids() -> dict[str, str]:
    nodes = taxonomy().values()
    return {_plain(key): node.id for node in nodes for key in (node.japanese, node.name, node.id)}


def _plain(text: str) -> str:
    return re.sub(r"[^\w,]", "", normalize("NFKC", text).casefold().replace("&", "and"))
