"""What every method gives, and the steps that they share to get there."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clustering.interests.labels import describe
from clustering.vectors.term_table import TermTable


class DocumentCluster(NamedTuple):
    documents: list[str]
    label: str
    keywords: list[tuple[str, float]]


def grouped(labels: Iterable[int]) -> list[list[int]]:
    """The rows of each cluster, the largest cluster first."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for row, label in enumerate(labels):
        groups[label].append(row)
    return sorted(groups.values(), key=lambda rows: -len(rows))


def described(
    table: TermTable, groups: Sequence[Sequence[int]], ids: Sequence[str]
) -> list[DocumentCluster]:
    names = [[ids[row] for row in rows] for rows in groups]
    if not table.keys:
        return [DocumentCluster(own, "", []) for own in names]
    return [
        DocumentCluster(own, label, [(word.term, word.weight) for word in keywords])
        for own, (label, keywords, _) in zip(names, describe(table, groups), strict=True)
    ]
