"""Decides on the settings after a restore, where the backup and the installation differ.

- A privacy setting takes the strictest value that any source has.
- Any other setting has its last value in the backup's own installation.
- An installation that was started in its place overrides that with the values that it was given,
  but not with mere defaults. Of two retentions the shorter holds.
"""

from collections.abc import Iterable, Iterator
from math import inf
from typing import Any, NamedTuple

from streams.admin.backup.archive import Head
from streams.records.installation import SettingsState
from streams.settings import Settings
from streams.shared_settings import Values, shared_values

_RETENTIONS = ("retention_days", "raw_retention_days")
_WORDS = "privacy.sensitive_words"
# Sensitive words that stand under no heading belong to this subject.
_FIRST_HEADING = "[other]"
# In a list of sensitive words, this starts a phrase that is harmless.
_HARMLESS_MARK = "!"


class SafeSettings(NamedTuple):
    """The settings that hold after a restore."""

    values: Values
    shortest_retention_days: float
    """The backup's days expire by this retention, which may be shorter than that of `values`."""


def safe_settings(
    head: Head, remembered: Iterable[SettingsState], recorded: SettingsState | None, given: Values
) -> SafeSettings:
    """Return the settings that are to hold after the restore.

    `remembered` comes from the ledgers, `recorded` from the topics and `given` from the command.
    """
    later = [state for state in remembered if state.written_at > head.made_at]
    later = sorted([*later, *filter(None, [recorded])], key=lambda state: state.written_at)
    same_installation = [head.values | state.values for state in later if head.is_of(state)]
    other_installations = [state.values for state in later if not head.is_of(state)]
    values = (same_installation or [head.values])[-1]
    if recorded and head.is_of(recorded):
        # The installation still stands, and only `apply` changes more than its privacy.
        retention_days = values["retention_days"]
    else:
        for chosen in map(_without_defaults, other_installations):
            shorter = {key: min(values[key], chosen[key]) for key in _RETENTIONS if key in chosen}
            values = values | chosen | shorter
        retention_days = min(values["retention_days"], given.get("retention_days", inf))
        values = values | given
    return SafeSettings(
        values | _strictest([head.values, *same_installation, *other_installations, given]),
        retention_days,
    )


def _without_defaults(values: Values) -> Values:
    defaults = shared_values(Settings())
    return {key: value for key, value in values.items() if value != defaults.get(key)}


def _strictest(sources: list[Values]) -> Values:
    """Return the privacy settings that hide all that any of these hides."""

    def all_of(key: str) -> list[Any]:
        return [source[key] for source in sources if key in source]

    return {
        "privacy.private_hosts": sorted(set().union(*all_of("privacy.private_hosts"))),
        "privacy.exempt_hosts": sorted(set.intersection(*map(set, all_of("privacy.exempt_hosts")))),
        "privacy.show_sensitive": all(all_of("privacy.show_sensitive")),
        "privacy.require_consent": any(all_of("privacy.require_consent")),
        _WORDS: _joined_words(all_of(_WORDS)),
    }


def _joined_words(lists: list[list[str]]) -> list[str]:
    """Join lists of sensitive words, each word under its heading.

    A phrase that is marked as harmless lifts the filter, so it stays only if all lists have it.
    """
    if all(words == lists[-1] for words in lists):
        return lists[-1]
    joined, last_heading = [], _FIRST_HEADING
    entries = (entry for words in reversed(lists) for entry in _with_headings(words))
    for heading, word in dict.fromkeys(entries):
        if word.startswith(_HARMLESS_MARK) and not all(word in words for words in lists):
            continue
        joined += [word] if heading == last_heading else [heading, word]
        last_heading = heading
    return joined


def _with_headings(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each word of a list with the heading under which it stands."""
    heading = _FIRST_HEADING
    for word in words:
        if word.startswith("[") and word.endswith("]"):
            heading = word
        else:
            yield heading, word
