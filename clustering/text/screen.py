"""Tells which of many patterns a text may have, so that `re` runs only those.

RE2 is far quicker than `re`, but has no lookaround, and its \\w and \\b know only ASCII. So it gets
a loosened form of each pattern, which matches wherever the pattern does.
"""

from collections.abc import Sequence

import re2
import regex

# With more, the automaton has so many states that building it costs more than it saves.
_PATTERNS_A_SET = 6
# RE2 gets no less than what `re` means by these.
SPACES = r"\t-\r\x1c-\x1f\x85\pZ"
_DIGITS = r"\p{Nd}\x{10000}-\x{1efff}"  # Python may know of newer scripts.
_CLASSES = {r"\d": _DIGITS, r"\s": SPACES, r"\w": r"\w\x80-\x{10ffff}"}
_SYNTAX = regex.compile(
    r"""
    (?(DEFINE) (?P<any> \\. | \[ (?:\\.|[^]])+ \] | \( (?&any)* \) | [^()] ) )
      (?P<condition> \(\?<?[=!] (?&any)* \) | \\b | \$ | \(\?a\) )
    | (?P<negated> \[\^ (?:\\.|[^]])+ \] )
    | \[ (?P<members> (?:\\.|[^]])+ ) \]
    | (?P<members> \\. )
    | \{ (?P<least> \d+ ) , \d+ \}
    | (?P<possessive> (?<=[+*]) \+ )
    """,
    regex.VERBOSE,
)


class Screen:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._numbers = range(len(patterns))
        starts = self._numbers[::_PATTERNS_A_SET]
        self._sets = {start: _set(patterns[start : start + _PATTERNS_A_SET]) for start in starts}

    def suspects(self, text: str) -> list[int]:
        """The positions of the patterns that may match."""
        data, suspects = text.encode(errors="replace"), []
        for start, patterns in self._sets.items():
            found = patterns.Match(data)
            # Either RE2 has failed, or the text has a letter that only `re` takes for an i.
            if not found or "İ" in text or "ı" in text:
                return list(self._numbers)
            suspects += [start + number - 1 for number in found if number]
        return suspects


def _set(patterns: Sequence[str]) -> re2.Set:
    """An empty pattern comes first. RE2 reports a failure as no match, not even of that one."""
    found = re2.Set.SearchSet()
    for pattern in ["", *patterns]:
        found.Add(_loosened(pattern))
    found.Compile()
    return found


def _loosened(pattern: str) -> str:
    """Without conditions on what surrounds a match, and without upper limits on repeats."""

    def loosen(part: regex.Match[str]) -> str:
        if part["members"]:
            members = regex.sub(
                r"\\.", lambda each: _CLASSES.get(each[0], each[0]), part["members"]
            )
            return f"[{members}]"
        if part["least"]:
            return f"{{{part['least']},}}"
        return "(?s:.)" if part["negated"] else ""

    return _SYNTAX.sub(loosen, pattern)
