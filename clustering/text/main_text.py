"""From HTML to what a person came to read."""

import re
from typing import NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

_LAST_TITLE_PART = re.compile(r"(.+)(?:[|｜]| [-–—:·»] )(.+)")


class Content(NamedTuple):
    title: str
    text: str


def read_html(html: str, *, main_text: bool = True) -> Content:
    """The page's title and text. With `main_text`, menus, sidebars and footers are left out."""
    tree = HTMLTree.parse(html)
    _unwrap_ruby(tree)
    text = extract_plain_text(
        tree, main_content=main_text, list_bullets=False, alt_texts=False, comments=not main_text
    )
    return Content(tree.title or "", text)


def headline(title: str) -> str:
    """`title` without the site's name, which is taken to be a short last part."""
    match = _LAST_TITLE_PART.fullmatch(title)
    return match[1].strip() if match and len(match[2]) < 2 * len(match[1]) else title


def _unwrap_ruby(tree: HTMLTree) -> None:
    """Keep the word and drop its reading. The extractor would drop both, or keep both."""
    if tree.body is None:
        return
    # Innermost first, so that no node is touched after its parent has gone.
    for node in reversed(list(tree.body.query_selector_all("ruby, rt, rp"))):
        text = tree.create_text_node((node.tag == "ruby" and node.text) or "")
        if node.parent is not None and text is not None:
            node.parent.replace_child(text, node)
