"""Turns a page's body into lines of text, and the boxes that hold them.

It reads the parser's own serialisation, which is well formed, as that is far quicker than a walk
through the tree.
"""

import re
from functools import cache
from html import unescape
from itertools import chain
from typing import NamedTuple

from resiliparse.parse.html import HTMLTree

from clustering.html.marks import Mark, mark_of

_NEVER_TEXT = (
    "script, style, svg, template, iframe, select, textarea, rt, rp, video, audio, canvas, object,"
    " noembed, noframes, xmp, plaintext, title, annotation"
)
# A menu that is left unclosed holds the rest of the page.
_MENUS = ":is(nav, [role=navigation]):not(:has(h1, main, article, p + p))"
_BLOCKS = frozenset(
    """address article aside blockquote caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav noscript
    ol p pre section summary table tbody tfoot thead tr ul""".split()
)
_VOID = frozenset(
    """area base basefont bgsound br col embed frame hr img input keygen link meta param source
    track wbr""".split()
)
_PARTED = ("span", "a", "time")
_COMMENT = re.compile(r"<(?:!--.*?--|\?[^>]*)>", re.DOTALL)
_ENDS_A_WORD = re.compile("[0-9A-Za-zА-я:.)]")
_MAX_LABEL_CHARS = 200
# Thirty times a usual page, and far more than the text that is read of one.
_MAX_TAGS = 60_000
_MAX_CODE_LINES = 2000


class Line(NamedTuple):
    """The text between two line breaks, with the number of its characters that lie in links."""

    text: str
    linked_chars: int
    tag: str
    """The tag of the nearest block around it."""


class Box(NamedTuple):
    """An element that holds the lines from `start` up to `end`."""

    tag: str
    mark: Mark
    start: int
    end: int


class Outline(NamedTuple):
    """A page's lines, and the elements that hold any."""

    lines: list[Line]
    boxes: list[Box]
    """Each comes after those inside it, so the body is the last."""


def markup_of(tree: HTMLTree) -> str:
    """Return a page's body as HTML. This removes from `tree` the elements that are never text."""
    assert tree.body is not None
    for selector in (_MENUS, _NEVER_TEXT):
        for element in tree.body.query_selector_all(selector).values():
            element.remove()
    return _COMMENT.sub("", tree.body.inner_html)


def outline_of(markup: str) -> Outline:
    """Return the outline of what `markup_of` gave.

    It is one loop with local variables, because it runs for every tag of every page.
    """
    first, *tokens = markup.split("<", _MAX_TAGS + 1)
    lines: list[Line] = []
    boxes: list[Box] = []
    # Each open element's tag and attributes, and how many lines, pieces and linked characters
    # there were when it opened. `pieces` are the texts of the line that is being built.
    opened: list[tuple[str, str, int, int, int]] = []
    blocks, pieces, mark_for = ["body"], [first or " "], cache(mark_of)
    linked_chars = open_links = 0
    is_after_inline, last_span = False, (0, 0)
    no_mark, aside = Mark.NONE, Mark.ASIDE  # An enum is slow to give its members.

    def end_line() -> None:
        nonlocal linked_chars
        whole = unescape("".join(pieces))
        for text in whole.split("\n", _MAX_CODE_LINES) if "pre" in blocks[-2:] else (whole,):
            if text := " ".join(text.split()):
                lines.append(Line(text, linked_chars, blocks[-1]))
        pieces.clear()
        linked_chars = 0

    # A page that is cut at _MAX_TAGS needs an end tag for each element that is still open.
    missing_ends = iter(lambda: "/" if opened else "", "")
    for token in chain(tokens[:_MAX_TAGS], missing_ends):
        head, _, text = token.partition(">")
        if head[:1] != "/":
            tag, _, attributes = head.partition(" ")
            if tag in _BLOCKS:
                if pieces:
                    end_line()
                blocks.append(tag)
                opened.append((tag, attributes, len(lines), 0, 0))
            elif tag not in _VOID:
                open_links += tag == "a"
                # Style sheets part such neighbours: <a>Tents</a><a>Stoves</a>.
                if is_after_inline and pieces and _ENDS_A_WORD.match(pieces[-1][-1]):
                    pieces.append(" ")
                opened.append((tag, attributes, len(lines), len(pieces), linked_chars))
            elif pieces and tag in ("br", "hr"):
                end_line()
        elif opened:
            tag, attributes, start, first_piece, linked_before = opened.pop()
            if tag in _BLOCKS:
                if pieces:
                    end_line()
                blocks.pop()
            else:
                open_links -= tag == "a"
                is_after_inline = tag in _PARTED and "pre" not in blocks[-2:]
            if start < len(lines):  # It holds whole lines. A mere wrapper of a box is no new box.
                mark, span = mark_for(tag, attributes), (start, len(lines))
                if mark is not no_mark or tag == "pre" or span != last_span:
                    boxes.append(Box(tag, mark, *span))
                last_span = span
            elif first_piece < len(pieces):  # It lies within a line, where a label is cut out.
                if mark_for(tag, attributes) <= aside and _is_label(pieces[first_piece:]):
                    pieces[first_piece:], linked_chars = [" "], linked_before
                elif tag in ("td", "th"):
                    pieces.append(" ")
        if text:
            is_after_inline = False
            if pieces or not text.isspace():
                pieces.append(text)
                if open_links:
                    linked_chars += len(text.strip())
    end_line()
    return Outline(lines, [*boxes, Box("body", Mark.NONE, 0, len(lines))])


def _is_label(pieces: list[str]) -> bool:
    """Tell whether the text is a mere label, and not a question that opens its answer."""
    text = "".join(pieces).strip()
    return len(text) <= _MAX_LABEL_CHARS and not text.endswith(("?", "？"))
