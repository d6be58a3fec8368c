r"""Tells which of many slow patterns a text may match, so that `re` runs only those.

Each slow pattern comes with a cue: a simple pattern that every one of its matches contains, such
as `://` for a web address. RE2 looks for all the cues at once, which is far quicker than `re`.

A cue has no lookaround, which RE2 lacks, and no \w or \b, which mean only ASCII there. It repeats
with + or * instead of a large count, since each count multiplies the states of RE2's automaton.
"""

import re
from collections.abc import Sequence

import re2

SPACES = r"\t-\r\x1c-\x1f\x85\pZ"
"""All that `re` takes for white space, to put in the brackets of an RE2 pattern."""

# With more, the automaton has so many states that building it costs more than it saves.
_CUES_PER_SET = 11
# Every text matches this, unless it has white space that RE2's \s lacks. Clean text has none.
_USUAL_TEXT = rf"^(?:[ \t\n]|[^{SPACES}])*$"
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
# RE2 tells far sooner than `re` that `_folded` would change nothing.
_NOTHING_TO_FOLD = re2.Set.FullMatchSet()
_NOTHING_TO_FOLD.Add(r"(?:[0-9]|[^\p{Nd}İı])*")
_NOTHING_TO_FOLD.Compile()


class Screen:
    """A list of cues, which are looked for together."""

    def __init__(self, cues: Sequence[str]) -> None:
        self._positions = range(len(cues))
        firsts = self._positions[::_CUES_PER_SET]
        self._sets = {first: _compiled(cues[first : first + _CUES_PER_SET]) for first in firsts}

    def suspects(self, text: str) -> list[int]:
        """Return the positions of the cues that the text has, or all if RE2 cannot tell."""
        data = text.encode(errors="replace")
        if not (text.isascii() or _NOTHING_TO_FOLD.Match(data)):
            data = _folded(text).encode(errors="replace")
        suspects = []
        for first, cue_set in self._sets.items():
            matched = cue_set.Match(data) or []
            if 0 not in matched:  # The text is unusual, or RE2 has run out of memory.
                return list(self._positions)
            if len(matched) > 1:
                suspects += [first + number - 1 for number in matched if number]
        return suspects


def _compiled(cues: Sequence[str]) -> re2.Set:
    """Return an RE2 set in which pattern 0 is _USUAL_TEXT, and the cues follow."""
    cue_set = re2.Set.SearchSet()
    for cue in [_USUAL_TEXT, *cues]:
        if re.search(r"\\[wb]", cue):
            raise ValueError(rf"RE2 would miss matches of this cue, for its \w or \b: {cue}")
        cue_set.Add(_folded(cue))
    cue_set.Compile()
    return cue_set


def _folded(text: str) -> str:
    """Return the text with ASCII for what only `re` takes for a digit (٣) or an i (İ and ı)."""
    return _FOREIGN_DIGIT.sub("0", text).replace("İ", "I").replace("ı", "i")
