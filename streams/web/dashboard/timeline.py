"""Lays a day's pages out by time, with a lane for each interest."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from streams.records.results import Cluster, ClusterPage

MAX_LANES = 12
_PAUSE = timedelta(minutes=30)


class Mark(NamedTuple):
    x: float
    """In percent of the lane's width."""
    page: ClusterPage


class Track(NamedTuple):
    number: int | None
    """The cluster's place in the day. None for the lane that gathers the rest."""
    marks: list[Mark]
    sittings: list[tuple[float, float]]


class Timeline(NamedTuple):
    hours: list[tuple[float, int]]
    lanes: list[Track]


def timeline(clusters: Sequence[Cluster]) -> Timeline:
    """Lanes come in the order in which their interests began, so shifts run downwards."""
    hours = [_hour(page) for cluster in clusters for page in cluster.pages]
    start, end = int(min(hours, default=0)), int(max(hours, default=23)) + 1

    def x(hour: float) -> float:
        return round(3 + 94 * (hour - start) / (end - start), 1)

    def lane(number: int | None, pages: list[ClusterPage]) -> Track:
        spans = [(_hour(own[0]), _hour(own[-1])) for own in sittings(pages) if number is not None]
        marks = {x(_hour(page)): page for page in reversed(pages)}  # One for pages that coincide
        return Track(
            number,
            [Mark(*mark) for mark in sorted(marks.items())],
            [(x(begin), round(x(stop) - x(begin), 1)) for begin, stop in spans],
        )

    own = [n for n, each in enumerate(clusters) if each.pages[0].role != "single"][:MAX_LANES]
    if len(clusters) <= len(own) + 2:
        own = list(range(len(clusters)))
    lanes = sorted((lane(n, clusters[n].pages) for n in own), key=lambda each: each.marks[0].x)
    if rest := [page for n, each in enumerate(clusters) if n not in own for page in each.pages]:
        lanes.append(lane(None, rest))
    step = -(-(end - start) // 8)
    return Timeline([(x(hour), hour) for hour in range(start, end + 1, step)], lanes)


def sittings(pages: Sequence[ClusterPage]) -> list[list[ClusterPage]]:
    found: list[list[ClusterPage]] = []
    for page in sorted(pages, key=lambda page: page.timestamp):
        if not found or page.timestamp - found[-1][-1].timestamp > _PAUSE:
            found.append([])
        found[-1].append(page)
    return found


def _hour(page: ClusterPage) -> float:
    return page.timestamp.hour + page.timestamp.minute / 60 + page.timestamp.second / 3600
