"""Judges which clusters are about a subject that must not reach ad delivery."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from clustering.arrays import Matrix
from clustering.privacy.by_meaning import MeaningJudge
from clustering.text.reading import Mention
from clustering.vectors.term_table import TermTable

_HINT = 0.35
_IN_HEADLINE = 2.0
# For a page's only mention, in its text: the recipe that mentions diabetes.
_STRAY = 0.2
# One mention is enough for a page of this many words. The need grows with the square root.
_WORDS_PER_MENTION = 7
# A page's level for a subject: it is about it, comes close, or touches on it.
_ABOUT, _CLOSE, _TOUCHES = 1, 0.55, 0.2
# Too little to join a cluster, but enough to tell where a lone page belongs.
_AKIN = 0.03
_SHORT_WORDS = 40
# Of the words in a page's text, once its furniture is gone.
_LITTLE_LEFT = 0.2
_PAUSE_SECONDS = 900
_SHORT_SITTING = 10

Levels = dict[str, float]


class Verdicts(NamedTuple):
    clusters: list[bool]
    pages: list[bool]
    """A page may be about such a subject in a cluster that is not."""


def judge(
    table: TermTable,
    levels: Sequence[Levels],
    clusters: Sequence[Sequence[int]],
    similarity: Matrix,
    times: Sequence[float],
    meaning: MeaningJudge | None = None,
) -> Verdicts:
    """The pages are in the order in which they were read, at these `times` in seconds."""
    words, levels = table.sum_by_page(table.is_word), meaning.levels if meaning else levels
    # 1. By their own pages: a third are about the subject, or most come close.
    members = [[levels[page] for page in cluster] for cluster in clusters]
    subjects = list(map(_subjects, members))
    # 2. Once a day has a subject, less is enough: short pages on it seldom share a cluster.
    #    It has one too if two pages come close to it, wherever those landed.
    scattered = {subject for subject, pages in _reaching(levels, _CLOSE).items() if pages >= 2}
    of_the_day = scattered.union(*subjects)
    verdicts = [
        bool(own) or any(_reaching(pages, _TOUCHES)[each] * 2 > len(pages) for each in of_the_day)
        for pages, own in zip(members, subjects, strict=True)
    ]
    # 3. A lone page that is too short to speak for itself goes with the page that is most
    #    like it, or with the pages that were read around it.
    hidden = {
        page for own, verdict in zip(clusters, verdicts, strict=True) if verdict for page in own
    }
    beside = _neighbours(times)
    for number, (page, *others) in enumerate(clusters):
        if hidden and not others and not verdicts[number] and words[page] <= _SHORT_WORDS:
            row = np.where(np.arange(len(table)) == page, 0, similarity[page])
            is_akin = bool(row.max() >= _AKIN) and int(row.argmax()) in hidden
            verdicts[number] = is_akin or (page in beside and beside[page] <= hidden)
            if meaning and verdicts[number] and meaning.is_ordinary(page):
                verdicts[number] = False
    is_about = [max(each.values(), default=0) >= _ABOUT for each in levels]
    # 4. By what they mean, whatever words they use.
    if meaning:
        left = {number: own for number, own in enumerate(clusters) if not verdicts[number]}
        meaning.prepare(left.values())
        for number, cluster in left.items():
            verdicts[number] = meaning.is_sensitive(cluster)
            for page in meaning.sensitive_pages(cluster):
                is_about[page] = True
    return Verdicts(verdicts, is_about)


def visit_levels(
    whole: TermTable, bare: TermTable, visits: Iterable[tuple[int, Sequence[Mention]]]
) -> Iterator[Levels]:
    """Each visit comes as its page in the tables, and the mentions in its own title and URL.

    `bare` is `whole` without furniture. A text that is nearly all furniture is judged with it too:
    nothing else tells what the page is about.
    """
    sizes, bare_sizes = (t.sum_by_page(t.times * t.is_word).tolist() for t in (whole, bare))
    bodies, bare_bodies = (t.sum_by_page(t.is_word & ~t.in_headline) for t in (whole, bare))
    for page, headings in visits:
        mentions = whole.readings[page].mentions
        in_headline = {mention.entry for mention in mentions if mention.in_headline}
        mentions = mentions + [mention for mention in headings if mention.entry not in in_headline]
        own = [m for m in mentions if m.in_headline or m.sentence not in bare.left_out[page]]
        levels = _levels(own, bare_sizes[page])
        if bare_bodies[page] < bodies[page] * _LITTLE_LEFT:
            levels = highest([levels, _levels(mentions, sizes[page])])
        yield levels


def highest(versions: Iterable[Levels]) -> Levels:
    """A page that was read in several versions is as sensitive as any of them."""
    found: Levels = {}
    for levels in versions:
        found |= {subject: max(level, found.get(subject, 0)) for subject, level in levels.items()}
    return found


def _levels(mentions: Sequence[Mention], words: float) -> Levels:
    """By subject. Repeats count less and less, and a long page needs more."""
    headline = {mention.entry for mention in mentions if mention.in_headline}
    levels: Levels = defaultdict(float)
    for (entry, subject, is_hint), times in Counter(mention[:3] for mention in mentions).items():
        weight = _HINT if is_hint else _IN_HEADLINE if entry in headline else 1
        levels[subject] += weight * (1 + log(times)) / sqrt(max(1, words / _WORDS_PER_MENTION))
    if len(mentions) == 1 and not headline and _may_be_stray(mentions[0], words):
        levels[mentions[0].subject] *= _STRAY
    return dict(levels)


def _neighbours(times: Sequence[float]) -> dict[int, set[int]]:
    """The pages just before and after each page of a short sitting.

    In a long one, or in a day without a pause, people hop between subjects.
    """
    pauses = np.flatnonzero(np.diff(times) >= _PAUSE_SECONDS) + 1
    sittings = [range(*ends) for ends in pairwise([0, *pauses.tolist(), len(times)])]
    return {
        page: {other for other in (page - 1, page + 1) if other in sitting}
        for sitting in sittings
        if 1 < len(sitting) <= _SHORT_SITTING and len(sittings) > 1
        for page in sitting
    }


def _may_be_stray(mention: Mention, words: float) -> bool:
    """Illnesses turn up in passing everywhere. Other subjects' words do only on longer pages."""
    is_common = mention.is_hint or mention.subject == "health"
    return words > (_WORDS_PER_MENTION if is_common else _SHORT_WORDS)


def _subjects(pages: list[Levels]) -> set[str]:
    about, size = _reaching(pages, _ABOUT), len(pages)
    return {
        subject
        for subject, close in _reaching(pages, _CLOSE).items()
        if about[subject] * 3 >= size or (close >= 2 and close * 2 > size)
    }


def _reaching(pages: Iterable[Levels], least: float) -> Counter[str]:
    """For each subject, the number of pages that reach this level."""
    return Counter(subject for page in pages for subject, level in page.items() if level >= least)
