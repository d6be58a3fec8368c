"""What a label calls a secret, an account or an id."""

import re

from clustering.privacy.rule import Rule, after
from clustering.text.rarity import rarity
from clustering.text.word_lists import any_of

_PASSWORD, _SECRET, _ID, _ACCOUNT = (
    any_of(f"{name}-labels", "clustering.privacy")
    for name in ("password", "secret", "id", "account")
)
_START = "(?i)(?<![a-zа-я])"
_IS = (
    r"(?: (?:is|was|to|это|был|будет)(?: (?:now|still|just|set to|changed to|reset to))?[ :]"
    r"|'s | [-–—] | ?(?:[はがを是为為은는]|[改设設][为為成])[、,:]?) ?"
)
_OF_WHAT = r"(?: (?:for|of|on|от|для|к)(?: [\w-]{1,20}){1,3}?)?"
_QUOTED = r"""["'“«「『][^"'”»」』\n]{4,60}["'”»」』]"""
_WORD = r"[!-~А-яЁё]{3,63}[!#-&*+/-9=@-Z_a-zА-яЁё]"
_ID_VALUE = (
    r"(?P<value>(?-i:(?:[A-Z]{1,4} )?[A-Za-z-]{0,8}\d[A-Za-z\d]{0,30}"
    r"(?:(?:[ .−ー‐]|-[A-Za-z]{0,8}| ?(?:[()]|No) ?)\d[A-Za-z\d]{0,30}){0,8}"
    r"(?:-[A-Z]{1,8}| [A-D]\b)?))"
)
# Clean text has "No" for №.
_BEFORE_ID = r"(?: is| was| ?no|[はが是为為은는])?[ :#.=—「]{0,4}"
_YEARS = re.compile(r"(?:19|20)\d\d(?: \d{1,3})?")
_COUNTERS = re.compile(r"[円年件人元원년명%]|[,.]\d| ?(?:руб|год|mAh)")
# In these languages, a Latin word that ends the sentence is not part of the prose.
_CJK_ENDING = re.compile("です|でした|。|입니다|이에요|예요")
# Zipf 2.5: three times in ten million words.
_RARE = 450


def _is_a_password(found: re.Match[str]) -> bool:
    """Tulip77 is one after "the password is", and "case-sensitive" is not."""
    value = found["value"]
    if not re.fullmatch("[A-Za-zА-яЁё'-]+", value) or _CJK_ENDING.match(after(found, 3)):
        return True
    language = "en" if value.isascii() else "ru"
    return any(rarity(word, language) > _RARE for word in value.lower().split("-"))


def _has_letters_and_digits(found: re.Match[str]) -> bool:
    """Or only digits. With no verb before it, a mere word is no password: "password manager"."""
    value = found["value"]
    if value.isdigit():
        return not _YEARS.fullmatch(value) and not _COUNTERS.match(after(found, 4))
    return len(value) >= 6 and bool(re.search(r"[^\W\d]{3}[!-/@_]?\d|\d[^\W\d]{3}", value))


def _is_an_id(found: re.Match[str]) -> bool:
    value = found["value"]
    is_amount = _YEARS.fullmatch(value) or _COUNTERS.match(after(found, 4))
    return len(value) >= 4 and not is_amount


def _is_an_account(found: re.Match[str]) -> bool:
    """These labels are everyday words, so the number must be longer than a score or a model's."""
    value = found["value"]
    is_long = re.search(r"\d{4}|\d{3}[ -]\d\d|\d\d[ -]\d{3}|\d\d?-\d\d-\d\d", value)
    is_measure = re.fullmatch(r"\d+(?:mAh|[GT]B|[MG]?Hz|p)", value)
    return bool(is_long) and not is_measure and _is_an_id(found)


RULES = [
    Rule(rf"{_START}(?:{_PASSWORD}|{_SECRET}) ?[:=] ?(?:{_QUOTED}|[!-~А-яЁё]{{4,}})"),
    Rule(r"Bearer [!-~]{12,}"),
    # A particular password may be any word.
    Rule(
        rf"{_START}(?:my|our|wi-?fi|new|admin|guest|default) password (?:is|was) [a-z]{{4,30}}",
        lambda found: bool(re.match(r"[.,;\n]| and |$", after(found, 5))),
    ),
    Rule(rf"{_START}{_PASSWORD}{_OF_WHAT}(?:{_IS}|: )(?P<value>{_QUOTED}|{_WORD})", _is_a_password),
    Rule(
        rf"""{_START}{_PASSWORD}{_OF_WHAT}[ "“«「]{{1,2}}(?P<value>{_WORD})""",
        _has_letters_and_digits,
    ),
    Rule(rf"{_START}{_ID}{_BEFORE_ID}{_ID_VALUE}", _is_an_id),
    Rule(rf"{_START}{_ACCOUNT}{_BEFORE_ID}{_ID_VALUE}", _is_an_account),
    Rule(r"(?:普通|当座)(?:預金)?[ :)]{0,2}\d{6,8}"),
]
