"""Clusters a day so that the pages which ad delivery may not see leave no trace on the others.

Whatever the judge objects to is set aside, and the rest is clustered again, until it objects to
nothing. So ad delivery gets exactly what a day of only the remaining pages would give.
Then the chores that have joined other pages are set aside in the same way.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from streams.records.page import Page
from streams.stages.chores import stray_chores
from streams.stages.clustering import Clustering, cluster_pages
from streams.stages.day import DayClusterer
from streams.stages.groups import Group, Member, Standing, groups_of
from streams.stages.judging import DayJudge, Verdicts

# After this many rounds a withheld page takes its whole cluster along, so that a long day ends.
_PATIENT_ROUNDS = 4


class _Strays(NamedTuple):
    """Pages that were withheld from a cluster that was not."""

    members: list[Member]
    distinct_pages: int
    companions: list[str]
    """The event ids of the cluster's other pages."""


def group_pages(
    clusterer: DayClusterer, pages: Sequence[Page], barred: Collection[str]
) -> list[Group]:
    """Return groups in which each page stands once, those for ad delivery first.

    The pages whose event ids are `barred` are sensitive, whatever the judge says.
    """
    judge, rounds = DayJudge(clusterer, pages), 0
    delivered: list[Group] = []
    withheld: list[Group] = []
    strays: list[_Strays] = []
    has_sought_chores = False
    while pages:
        clustering, rounds = cluster_pages(clusterer, pages), rounds + 1
        verdicts = judge.verdicts(clustering)
        members = _members(clustering, verdicts, barred)
        standings = [
            _standing(own, verdicts, number, is_patient=rounds <= _PATIENT_ROUNDS)
            for number, own in enumerate(members)
        ]
        is_settled = all(member.standing == "delivered" for own in members for member in own)
        is_settled &= all(standing == "delivered" for standing in standings)
        if is_settled and not has_sought_chores:
            chores, has_sought_chores = stray_chores(clustering), True
            members, is_settled = [_with_chores(own, chores) for own in members], not chores
        # Describing takes time, so a cluster that stays waits for the last round.
        described = {
            number: (members[number], standing)
            for number, standing in enumerate(standings)
            if is_settled or standing != "delivered"
        }
        groups = groups_of(clustering, described, show_sensitive=clusterer.show_sensitive)
        if is_settled and all(group.standing == "delivered" for group in groups):
            delivered = groups
            break
        leaving = [group for group in groups if group.standing != "delivered"]
        found = [_strays(own) for number, own in enumerate(members) if number not in described]
        withheld += leaving
        strays += [each for each in found if each.members]
        gone = {member.page.event_id for group in leaving for member in group.members}
        gone |= {member.page.event_id for each in found for member in each.members}
        pages = [page for page in pages if page.event_id not in gone]
        del clustering  # Its similarities are the largest thing that a long day holds.
    return _with_strays(delivered + withheld, strays)


def _members(
    clustering: Clustering, verdicts: Verdicts, barred: Collection[str]
) -> list[list[Member]]:
    """Return each cluster's pages, each with the verdict on itself."""
    cluster_of = {row: number for number, rows in enumerate(clustering.clusters) for row in rows}
    members: list[list[Member]] = [[] for _ in clustering.clusters]
    for number, page in enumerate(clustering.pages):
        row = clustering.distinct.row_of[number]
        standing: Standing = "tragic" if verdicts.tragic_pages[number] else "delivered"
        if verdicts.sensitive_pages[number] or page.event_id in barred:
            standing = "sensitive"
        members[cluster_of[row]].append(Member(page, row, clustering.roles[row], standing))
    return members


def _with_chores(members: Sequence[Member], rows: Collection[int]) -> list[Member]:
    return [each._replace(standing="chore") if each.row in rows else each for each in members]


def _standing(
    members: Sequence[Member], verdicts: Verdicts, cluster: int, *, is_patient: bool
) -> Standing:
    of_pages = {member.standing for member in members}
    if verdicts.sensitive_clusters[cluster] or of_pages == {"sensitive"}:
        return "sensitive"
    if verdicts.tragic_clusters[cluster]:
        return "tragic"
    if of_pages == {"delivered"} or (is_patient and "delivered" in of_pages):
        return "delivered"
    return "tragic" if "tragic" in of_pages else "sensitive"


def _strays(members: Sequence[Member]) -> _Strays:
    leaving = [member for member in members if member.standing != "delivered"]
    staying = [member for member in members if member.standing == "delivered"]
    rows = {member.row for member in leaving} - {member.row for member in staying}
    return _Strays(leaving, len(rows), [member.page.event_id for member in staying])


def _with_strays(groups: list[Group], strays: Sequence[_Strays]) -> list[Group]:
    """List stray pages in the group that got most of their companions. They do not describe it."""
    group_of = {m.page.event_id: group for group in groups for m in group.members}
    for members, distinct_pages, companions in reversed(strays):
        ((group, _),) = Counter(map(group_of.__getitem__, companions)).most_common(1)
        group.members += members
        group.stray_pages += distinct_pages
        group_of |= {member.page.event_id: group for member in members}
    return groups
