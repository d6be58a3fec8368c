"""From a page's outline to the lines that a person came to read."""

import re
from collections.abc import Container, Iterable

import numpy as np
import re2
from numpy.typing import NDArray

from clustering.html.kinds.page_kind import PageKind
from clustering.html.kinds.shops import PRICE
from clustering.html.marks import Mark
from clustering.html.outline import Box, Outline
from clustering.text.word_lists import any_of

_SENTENCE_END = re.compile(r"[。.!?！？…](?:(?<=。)|(?<=[a-zа-я가-힣)]\.)[\"”’)]? |[\"”’)」]?$)")
_OTHER_ARTICLES = re.compile(any_of("other-articles", "clustering.html"), re.IGNORECASE)
_SMALL_PRINT = re2.compile(f"(?im){any_of('small-print', 'clustering.html')}")

# Sizes are in bytes, in which a Japanese sentence is about as long as an English one.
_SENTENCE_BYTES = 15
_PARAGRAPH_BYTES = 80
_HEADLINE_BYTES = 30
_PASSAGE_BYTES = 200
_MAX_SMALL_PRINT_BYTES = 1000
_MAX_HEADING_CHARS = 40
# How likely a line is to be main text, by its form alone.
_PROSE, _OTHER, _SHORT_LINK = 1.0, 0.6, 0.4
# What is left of that outside the part that the page marks as its own, and outside its article.
_UNMARKED, _APART = 0.3, 0.5
# A log that is pasted into a post would drown the thread.
_MAX_PASTED_LINES = 15
_MIN_PRICES_OF_A_LISTING = 5


def main_lines(outline: Outline, title: str, kind: PageKind) -> list[str]:
    """The headline is left out too, if the title has it."""
    if not outline.lines:
        return []
    page = _Page(outline, title)
    page.drop_marked({Mark.OVERLAY})
    if kind not in ("thread", "question"):
        page.drop_marked({Mark.COMMENTS})
    page.drop_marked({Mark.HIDDEN, Mark.MENU, Mark.ASIDE})
    if kind == "product":
        page.drop_marked({Mark.REVIEWS, Mark.SALE})
    page.drop_by_wording()
    if kind not in ("thread", "question") or not page.keep_posts(with_comments=kind == "thread"):
        page.keep_best_box("listing" if kind == "article" and page.has_many_prices() else kind)
    texts = (page.lines[number].text for number in np.flatnonzero(page.kept).tolist())
    return [text for text in texts if not (len(text) * 2 > len(title) and text in title)]


class _Sums:
    """Of a value over a box's lines."""

    def __init__(self, values: NDArray[np.float64]) -> None:
        self.before: list[float] = [0, *values.cumsum().tolist()]
        self.total = self.before[-1]

    def __getitem__(self, box: Box) -> float:
        return self.before[box.end] - self.before[box.start]


class _Page:
    """Its methods narrow `kept`."""

    def __init__(self, outline: Outline, title: str) -> None:
        self.lines, self.boxes = outline
        self.sizes = np.array([len(line.text.encode()) for line in self.lines], dtype=float)
        self.is_link = np.array([linked * 4 > len(text) * 3 for text, linked, _ in self.lines])
        self.is_sentence = np.array([bool(_SENTENCE_END.search(line.text)) for line in self.lines])
        is_long = self.sizes >= np.where(self.is_sentence, _SENTENCE_BYTES, _PARAGRAPH_BYTES)
        self.is_prose = is_long & ~self.is_link
        self.kept = np.ones(len(self.lines), dtype=bool)
        self.mains = self._marked({Mark.MAIN})
        self.headline = next(
            (
                number
                for number, line in enumerate(self.lines)
                if line.tag == "h1" and line.text[:20].lower() in title.lower()
            ),
            -1,
        )

    def drop_marked(self, marks: Container[Mark]) -> None:
        """A mark is only a hint: content-sidebar-wrap holds the article, and hidden text shows."""
        if not (boxes := self._marked(marks)):
            return
        sizes, prose = self._sums(1), self._sums(self.is_prose)
        worth = self._sums(np.where(self.is_prose, 1, 0.1))
        mains = [main for main in self.mains if worth[main] > 0.15 * worth.total]

        def holds_the_page(box: Box) -> bool:
            if worth[box] > 0.15 * worth.total and (
                box.start <= self.headline < box.end
                or any(box.start <= main.start and main.end <= box.end for main in mains)
            ):
                return True
            if box.mark in (Mark.OVERLAY, Mark.COMMENTS, Mark.REVIEWS) or box.tag == "footer":
                return prose[box] > _PASSAGE_BYTES > worth.total - worth[box]
            if box.tag == "button" and prose[box] == sizes[box]:
                return True
            if box.mark is Mark.MENU and prose[box] > max(_PASSAGE_BYTES, 0.6 * sizes[box]):
                return True
            if box.mark is Mark.HIDDEN:
                return prose[box] > max(_PASSAGE_BYTES, 0.4 * worth.total)
            return (
                worth[box] > 0.5 * worth.total and (prose[box] or sizes[box] > _PASSAGE_BYTES) > 0
            )

        furniture = [box for box in boxes if not holds_the_page(box)]
        left = self.kept & ~self._inside(furniture)
        if self.sizes[left].sum() < _PASSAGE_BYTES < prose.total / 3:
            # The text is in several such boxes, none of which holds most of it.
            furniture = [box for box in furniture if not _may_be_text(box, prose, sizes)]
        self.kept &= ~self._inside(furniture)

    def drop_by_wording(self) -> None:
        """Small print, lists of other articles, and the second copy of a paragraph."""
        numbers = np.flatnonzero(self.kept).tolist()
        whole = "\n".join([self.lines[number].text for number in numbers]).encode()
        has_small_print = bool(_SMALL_PRINT.search(whole))
        seen, among_other_articles, has_begun = set(), False, False
        for number in numbers:
            (text, _, tag), size = self.lines[number], self.sizes[number]
            if len(text) <= _MAX_HEADING_CHARS and _OTHER_ARTICLES.match(text):
                among_other_articles = has_begun
            elif among_other_articles and self.is_prose[number] and text.endswith(("。", ".")):
                among_other_articles = False
            if (
                among_other_articles
                or (text in seen and size >= _PARAGRAPH_BYTES and tag != "pre")
                or (
                    size <= _MAX_SMALL_PRINT_BYTES and has_small_print and _SMALL_PRINT.search(text)
                )
            ):
                self.kept[number] = False
            seen.add(text)
            has_begun = has_begun or self.is_prose[number]

    def has_many_prices(self) -> bool:
        short = np.flatnonzero(self.kept & ~self.is_prose).tolist()
        return (
            sum(bool(PRICE.search(self.lines[n].text)) for n in short) >= _MIN_PRICES_OF_A_LISTING
        )

    def keep_posts(self, *, with_comments: bool) -> bool:
        """Whether the page marks its posts."""
        if not with_comments:
            self.drop_marked({Mark.COMMENTS})
        for box in self.boxes:
            if box.tag == "pre":
                self.kept[box.start + _MAX_PASTED_LINES : box.end] = False
        is_posted = self._inside(self._marked({Mark.BODY}))
        if self._sums(self.is_prose & is_posted).total <= 0.4 * self._sums(self.is_prose).total:
            return False
        self.kept &= is_posted | (self.is_prose & (self.sizes > _PASSAGE_BYTES))
        return True

    def keep_best_box(self, kind: PageKind) -> None:
        """The box with the best F-measure, if each line is main text by its chance.

        So an article is cut closely, while a page with little prose keeps its entries.
        """
        sizes, prose = self._sums(1), self._sums(self.is_prose)
        chances, is_focused = self._chances(kind, prose)
        found = self._sums(chances)
        missed_weight = found.total * (1 if is_focused or kind == "product" else 2)
        boxes = self.boxes
        if kind in ("product", "listing") and self.headline >= 0:
            boxes = [box for box in boxes if box.start <= self.headline < box.end]
        best = max(boxes, key=lambda box: found[box] / (sizes[box] + missed_weight + 1))
        self.kept &= self._inside([best])
        is_all_prose = kind != "listing" and prose[best] > 0.85 * sizes[best]
        if is_all_prose or (kind == "product" and prose[best]):
            is_heading = np.array([line.tag[0] == "h" for line in self.lines])
            self.kept &= ~self.is_link | self.is_sentence | is_heading
        elif kind == "article" and self._sums(self.is_link).total < 0.5 * sizes[best]:
            # Links among the text belong to it, and those after it lead away.
            self.kept[np.flatnonzero(self.kept & ~self.is_link)[-1] + 1 :] = False

    def _chances(self, kind: PageKind, prose: _Sums) -> tuple[NDArray[np.float64], bool]:
        """Each line's chance to be main text, and whether the page has one evident article."""
        is_short_link = self.is_link & (self.sizes < _HEADLINE_BYTES)
        chances = np.select([self.is_prose, is_short_link], [_PROSE, _SHORT_LINK], _OTHER)
        chances[: max(self.headline, 0)] *= _APART

        def favour(boxes: list[Box], least_share: float, others: float) -> bool:
            best = max(boxes, key=prose.__getitem__, default=None)
            if best is None or prose[best] < least_share * prose.total:
                return False
            chances[~self._inside([best])] *= others
            return True

        favour(self.mains, 0.3, _UNMARKED)
        is_marked = kind != "product" and favour(self._marked({Mark.BODY}), 0.45, _UNMARKED)
        is_running = kind == "article" and favour(self._running_prose(), 0.7, _APART)
        return chances, is_marked or is_running

    def _running_prose(self) -> list[Box]:
        """The stretch with most prose and fewest links, if that is more than a blurb."""
        gains = np.select([self.is_prose, self.is_link], [self.sizes, -self.sizes - 20], -10)
        before = np.append(0, (gains * self.kept).cumsum())
        worth = before - np.minimum.accumulate(before)
        end = int(worth.argmax())
        if worth[end] < 1.5 * _PASSAGE_BYTES:
            return []
        return [Box("", Mark.BODY, int(before[:end].argmin()), end)]

    def _marked(self, marks: Container[Mark]) -> list[Box]:
        return [box for box in self.boxes if box.mark in marks]

    def _inside(self, boxes: Iterable[Box]) -> NDArray[np.bool_]:
        inside = np.zeros(len(self.lines), dtype=bool)
        for box in boxes:
            inside[box.start : box.end] = True
        return inside

    def _sums(self, weights: NDArray[np.generic] | float) -> _Sums:
        """Of the bytes that are kept."""
        return _Sums(self.sizes * self.kept * weights)


def _may_be_text(box: Box, prose: _Sums, sizes: _Sums) -> bool:
    is_sure = box.mark is Mark.OVERLAY or box.tag in ("footer", "aside")
    return not is_sure and prose[box] > 0.6 * sizes[box]
