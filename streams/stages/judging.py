"""Judges which of a clustering's clusters and pages must not reach ad delivery."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clustering.privacy.scores import shipped_scores
from clustering.privacy.sensitive import PageVerdict, strictest
from clustering.privacy.sensitive_clusters import JudgedPages
from streams.records.page import Page
from streams.stages.clustering import Clustering
from streams.stages.day import DayClusterer
from streams.stages.page_judge import PageJudge

_PASSED = PageVerdict(float("-inf"), "", None)


class Verdicts(NamedTuple):
    """What is withheld from ad delivery. In a profile, only what is sensitive is blanked."""

    sensitive_clusters: Sequence[bool]
    tragic_clusters: Sequence[bool]
    """News of war, injury, violence or a disaster."""
    sensitive_pages: Sequence[bool]
    """For each page of the clustering, copies too, whatever the verdict on its cluster."""
    tragic_pages: Sequence[bool]


class DayJudge:
    """Judges one day's clusterings, each of which has fewer of its pages than the one before."""

    def __init__(self, clusterer: DayClusterer, pages: Sequence[Page]) -> None:
        self._judge = PageJudge(clusterer.reader, pages)
        self._score = shipped_scores(with_model=clusterer.reader.settings.meaning.is_used).cluster

    def verdicts(self, clustering: Clustering) -> Verdicts:
        row_of, rows = clustering.distinct.row_of, self._rows_to_judge(clustering)
        pages = [page for page, row in zip(clustering.pages, row_of, strict=True) if row in rows]
        judged = iter(self._judge.verdicts(pages))
        of_rows = row_verdicts(clustering, [next(judged) if r in rows else _PASSED for r in row_of])
        cleared, misread = self._withheld_for_everyday_words(clustering, of_rows)
        for row in cleared:
            of_rows[row] = of_rows[row]._replace(score=0, reason=None)
        # A page that was probably misread stays withheld, but casts no doubt on any other.
        rows -= misread
        day = judged_pages(
            clustering, [_PASSED if row in misread else each for row, each in enumerate(of_rows)]
        )
        clusters = [
            day.verdict(self._score, [row for row in cluster if row in rows], len(cluster))
            for cluster in clustering.clusters
        ]
        return Verdicts(
            [verdict == "sensitive" for verdict in clusters],
            [verdict == "tragic" for verdict in clusters],
            [of_rows[row].is_sensitive for row in row_of],
            [of_rows[row].is_tragic for row in row_of],
        )

    def _withheld_for_everyday_words(
        self, clustering: Clustering, of_rows: Sequence[PageVerdict]
    ) -> tuple[set[int], set[int]]:
        """Return the rows that are withheld for a hint which their cluster uses harmlessly.

        The first set plainly uses it so too, and the second may not.
        """
        cleared: set[int] = set()
        misread: set[int] = set()
        for hint, rows in self._sharing_a_hint(clustering):
            if any(of_rows[row].is_sensitive for row in rows):
                uses = self._judge.everyday_uses(hint, [clustering.first_pages[r] for r in rows])
                for row, is_everyday in zip(rows, uses, strict=True):
                    if any(uses) and of_rows[row].is_sensitive:
                        (cleared if is_everyday else misread).add(row)
        return cleared, misread

    def _sharing_a_hint(self, clustering: Clustering) -> Iterator[tuple[str, list[int]]]:
        """Yield the rows of one cluster that are titles with the same lone hint, if several are."""
        hints = [self._judge.hint_in(page) for page in clustering.first_pages]
        for page, row in zip(clustering.pages, clustering.distinct.row_of, strict=True):
            is_alike = page.title == clustering.first_pages[row].title
            if hints[row] and not (is_alike and self._judge.hint_in(page) == hints[row]):
                hints[row] = None  # One of its copies may say more.
        for cluster in clustering.clusters:
            sharing: defaultdict[str | None, list[int]] = defaultdict(list)
            for row in cluster:
                sharing[hints[row]].append(row)
            yield from ((hint, rows) for hint, rows in sharing.items() if hint and len(rows) > 1)

    def _rows_to_judge(self, clustering: Clustering) -> set[int]:
        """Leave out the pages that the first stage clears, unless they stand for their cluster.

        The model's reading is most of what a page costs, and it reads those samples anyway.
        """
        if not (gists := clustering.gists):
            return set(clustering.distinct.row_of)
        pairs = zip(clustering.pages, clustering.distinct.row_of, strict=True)
        doubtful = {row for page, row in pairs if not self._judge.lists_suffice(page)}
        return doubtful.union(*map(gists.sample, clustering.clusters))


def row_verdicts(clustering: Clustering, of_pages: Sequence[PageVerdict]) -> list[PageVerdict]:
    """Give each distinct page the strictest verdict on any of its copies and reloads."""
    versions: list[list[PageVerdict]] = [[] for _ in clustering.first_pages]
    for row, verdict in zip(clustering.distinct.row_of, of_pages, strict=True):
        versions[row].append(verdict)
    return list(map(strictest, versions))


def judged_pages(clustering: Clustering, of_rows: Sequence[PageVerdict]) -> JudgedPages:
    times = [page.timestamp.timestamp() for page in clustering.first_pages]
    return JudgedPages(of_rows, times, clustering.similarity)
