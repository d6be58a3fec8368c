"""The settings that all processes of an installation have in common.

They are kept as plain values by dotted key, and a word list as its entries, not its path.
"""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from streams.files.text import read_text
from streams.settings import Settings, setting_fields

Values = dict[str, Any]

_RETENTIONS = ("retention_days", "raw_retention_days")
WORD_LISTS = ("text.ng_words", "text.own_words", "privacy.sensitive_words")
TIMING = ("day.grace_seconds", "day.settle_seconds", "live.delay_seconds")
"""These change no result, so a worker may be given its own."""
# Whether the model is used is shared. The folder that holds it is each machine's own affair.
_MODEL = "meaning.model"
_BUILT_IN = "the built-in model"
# All settings in these sections are shared.
_SECTIONS = (
    "day.",
    "text.",
    "clustering.",
    "meaning.",
    "matching.",
    "experiment.",
    "privacy.",
    "recommendations.",
    "live.",
)
_KEYS = [key for key in setting_fields() if key in _RETENTIONS or key.startswith(_SECTIONS)]


def shared_values(settings: Settings) -> Values:
    """Return the value of every shared setting, defaults included."""
    return {key: _value(settings, key) for key in _KEYS}


def given_values(settings: Settings, keys: Iterable[str] = _KEYS) -> Values:
    """Return the values of those shared settings that were given."""
    return {key: _value(settings, key) for key in keys if settings.was_given(key)}


def with_values(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """Return a copy of the settings with these shared values put in.

    Word lists are left out, since `Settings` has only paths for them.
    """
    nested = settings.model_dump(exclude_unset=True)
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        table = nested.setdefault(section, {}) if section else nested
        if key == _MODEL and value == _BUILT_IN:
            table[name] = settings.meaning.model if settings.meaning.is_used else None
        else:
            table[name] = None if key in WORD_LISTS else value
    return Settings.model_validate(nested)


def differences(one: Values, other: Values) -> dict[str, tuple[str, str]]:
    """Return the keys to which the two give different values, with both as text for people."""
    return {
        key: (_shown(key, one[key], other[key]), _shown(key, other[key], one[key]))
        for key in one
        if key in other and one[key] != other[key]
    }


def _value(settings: Settings, key: str) -> Any:
    """Return one setting in the plain form in which it is shared."""
    value: Any = reduce(getattr, key.split("."), settings)
    if key in WORD_LISTS:
        entries = _entries(value, key) if value else []
        # Sensitive words stand under their subjects, so their order matters.
        return entries if key == "privacy.sensitive_words" else sorted(set(entries))
    if key == _MODEL:
        return _BUILT_IN if settings.meaning.is_used else "none"
    if isinstance(value, tuple):
        return list(value)
    return str(value) if isinstance(value, ZoneInfo) else value


def _entries(path: Path, key: str) -> list[str]:
    """Return the entries of a word list, which has one on each line.

    A list that was typed with commas, or saved from a spreadsheet, reads the same.
    """
    lines = (
        line for line in read_text(path, key).splitlines() if not line.lstrip().startswith("#")
    )
    entries = (entry.strip().strip('"') for line in lines for entry in re.split("[,;\t、，]", line))
    return list(filter(None, entries))


def _shown(key: str, value: Any, other: Any) -> str:
    """Return a value as text for people. A word list shows a few words that `other` lacks."""
    if key in WORD_LISTS and value:
        only_here = sorted(set(value) - set(other))
        examples = (
            f" (with {', '.join(only_here[:3])}{', …' * (len(only_here) > 3)})" if only_here else ""
        )
        return f"a list of {len(value):,}{examples}"
    if isinstance(value, list):
        return ",".join(value) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if isinstance(value, bool) else str(value)
