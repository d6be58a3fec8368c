"""Finds personal details by their form, and takes them out of text."""

import re
from collections.abc import Iterable

from clustering.privacy import emails, labelled, messengers, numbers, postal
from clustering.privacy.rule import GAP, Rule
from clustering.text.cues import Screen
from clustering.text.scripts import CYRILLIC

_MIN_TOKEN_CHARS = 16
# The keys of well-known services start like this: "sk_live", "ghp_", "AKIA".
_TOKEN_PREFIX = re.compile(r"(?:[sprt]k[_-](?:live|test|proj)|gh[pousr]_|xox[a-z]-|AKIA|AIza|eyJ)")
# "123e4567-e89b-12d3-"
_UUID = re.compile(r"(?i)[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-")
# A piece is a word, a run of capitals or a number: "GetHTML5" has three.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

RULES = [
    *emails.RULES,
    *messengers.RULES,
    *labelled.RULES,
    *numbers.RULES,
    *postal.RULES,
    # These come last, or they would take a piece out of a longer detail and leave the rest.
    Rule(f"[A-Za-z0-9_+/=.-]{{{_MIN_TOKEN_CHARS},}}", lambda word: looks_like_a_token(word[0])),
    numbers.LONG_NUMBERS,
]
_SCREEN = Screen([rule.cue or rule.pattern for rule in RULES])


def without_details(text: str, names: Iterable[str] = ()) -> str:
    """Return clean text with a gap for each personal detail, and for these names of its reader."""
    suspects = _SCREEN.suspects(text)
    for number, rule in enumerate(RULES if suspects else ()):
        if number in suspects and (rest := rule.remove(text)) != text:
            text, suspects = rest, _SCREEN.suspects(rest)
    if names := sorted(names, key=lambda name: (-len(name), name)):
        whole_names = rf"(?<![A-Za-z{CYRILLIC}])(?:{'|'.join(map(re.escape, names))})(?![A-Za-z])"
        text = re.sub(whole_names, GAP, text, flags=re.IGNORECASE)
    return text


def looks_like_a_token(word: str) -> bool:
    """Tell whether a word is a key or a random string.

    Random strings change between letters, capitals and digits far more often than names do.
    """
    if len(word) < _MIN_TOKEN_CHARS:
        return False
    if _TOKEN_PREFIX.match(word) or _UUID.search(word):
        return True
    for part in re.findall(r"[A-Za-z0-9]{12,}", word):
        pieces = len(_PIECE.findall(part))
        has_digit = not part.isalpha()
        if pieces * (4 if has_digit else 3) >= len(part) or (has_digit and len(part) >= 24):
            return True
    return False
