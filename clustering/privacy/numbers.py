"""Numbers that need no label: those of cards, banks and telephones."""

import re
from itertools import pairwise

from clustering.privacy.rule import Rule, before

_DIGITS = r"\d(?:[ ().−ー‐-]{0,2}\d){8,40}"
_LONG_NUMBER = re.compile(_DIGITS)
# Dates, times and decimals, which stand beside a number without being part of it.
_FIGURE = re.compile(
    r"(?<![\d.-])(?:(?:19|20)\d\d[.-]\d\d?[.-]\d\d?(?:[ -]\d\d[.-]\d\d[.-]\d\d)?|\d{0,4}\.\d{1,3})"
    r"(?![\d.]|-\d)"
)
_YEARS_OR_MILLIONS = re.compile(r"(?:(?:19|20)\d\d[ ()-]{0,2})+|[1-9]\d{0,2}(?: \d{3})* 000 000")
_SERIES = re.compile(r"[1-9]\d{0,4}(?: [1-9]\d{0,4}){2,}")
_SMALL_STEP = 10


def _holds_a_long_number(found: re.Match[str]) -> bool:
    # The 5 of "i5 12400 13400" belongs to its word.
    run = re.sub(r"^\d{1,2} ", "", found[0]) if re.match("[A-Za-z]", before(found, 1)) else found[0]
    numbers = (n for part in _FIGURE.split(run) for n in _LONG_NUMBER.findall(part))
    return any(not (_YEARS_OR_MILLIONS.fullmatch(n) or _is_a_series(n)) for n in numbers)


def _is_a_series(number: str) -> bool:
    """Of models or sizes: 4060 4070 4080, 38 39 40 42, 128 256 512."""
    if not _SERIES.fullmatch(number):
        return False
    steps = map(sorted, pairwise(map(int, number.split())))
    return all(
        0 < high - low <= _SMALL_STEP or high == 2 * low or low % 10 == high % 10 == 0
        for low, high in steps
    )


RULES = [
    # An IBAN
    Rule(
        r"(?a)\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b",
        lambda found: sum(map(str.isdigit, found[0])) >= 8,
    ),
    Rule(r"(?<![*•xX])(?:[*•xX]{4}[ -]?){1,3}\d{4}"),
]
LONG_NUMBERS = Rule(_DIGITS, _holds_a_long_number)
