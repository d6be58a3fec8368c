"""Tells a server's notice from the page that the reader asked for."""

import re
from typing import Literal, get_args

from clustering.html.content import Content
from clustering.html.titles import title_parts
from clustering.text.word_lists import any_of

Notice = Literal["bot_check", "needs_javascript", "error_page"]

# A notice is short. An article on how to mend a 404 is not.
_MAX_NOTICE_BYTES = 900
_MAX_OTHER_BYTES = 160
_MIN_DESCRIPTION_BYTES = 60
_CUES: dict[Notice, re.Pattern[str]] = {
    notice: re.compile(any_of(notice.replace("_", "-"), "clustering.html"), re.IGNORECASE)
    for notice in get_args(Notice)
}
_ON_MENDING = re.compile(r"(?i)how to (?:fix|solve|handle)|原因|対処|解決|解决|해결|как исправить")
_SENTENCE_END = re.compile(r"[\n。]|[.!?] ")


def notice_in(content: Content, title: str, text: str) -> Notice | None:
    """`title` and `text` are the page's own, cleaned."""
    if len(text.encode()) > _MAX_NOTICE_BYTES:
        return None
    parts = title_parts(title)
    sentences = _SENTENCE_END.split(text or content.surroundings[:_MAX_NOTICE_BYTES])
    for notice, cue in _CUES.items():
        if any(_is_all_of(cue, part) for part in parts):
            return notice
        if _is_said(cue, sentences, parts) and not _can_fall_back(notice, content):
            return notice
    return None


def _is_all_of(cue: re.Pattern[str], text: str) -> bool:
    rest, found = cue.subn("", text)
    return bool(found) and not re.search(r"\w", re.sub(r"(?i)error|http|エラー|\d", "", rest))


def _is_said(cue: re.Pattern[str], sentences: list[str], title: list[str]) -> bool:
    """In a line of its own, or in a text that has little else and no title on that subject."""
    if any(_is_all_of(cue, sentence) for sentence in sentences[:2]):
        return True
    others = [sentence for sentence in sentences if not cue.search(sentence)]
    is_little = len("".join(others).encode()) <= _MAX_OTHER_BYTES
    is_subject = any(map(cue.search, title)) or any(map(_ON_MENDING.search, title + sentences))
    return len(others) < len(sentences) and is_little and not is_subject


def _can_fall_back(notice: str, content: Content) -> bool:
    """A page that is drawn by scripts may still say what it is about."""
    is_described = len(content.description.encode()) >= _MIN_DESCRIPTION_BYTES
    return notice == "needs_javascript" and is_described
