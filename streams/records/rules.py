"""Defines an installation's rules: its segments, its analysts' rejections and its learned weights.

Like the catalog, they are an input that all users' results share. This module knows each rule only
as a JSON text, so that one topic, one table and one part of a backup carry all three kinds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from streams.errors import AshiatoError
from streams.records.digest import digest

RuleKind = Literal["segment", "rejection", "weights"]
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)
Changes = Mapping[str, str | None]
"""The new texts of some rules of one kind, by id. None deletes a rule."""
# A rule is one record in Kafka, where every topic takes records of 1 MB.
MAX_RULE_BYTES = 900_000


@dataclass(frozen=True)
class Rules:
    """The rules at one moment. They never change: `changed` returns new ones."""

    texts: Mapping[RuleKind, Mapping[str, str]] = field(default_factory=dict)
    """The rules of each kind, by id. A kind that has never been written is missing."""

    def of_kind(self, kind: RuleKind) -> Mapping[str, str]:
        return self.texts.get(kind, {})

    def version(self, kind: RuleKind) -> str | None:
        """Return a name for the rules of this kind, or None if there are none."""
        return self.versions.get(kind)

    @cached_property
    def versions(self) -> dict[RuleKind, str]:
        """The version of each kind that has rules."""
        return {kind: digest(texts) for kind, texts in self.texts.items() if texts}

    def changed(self, kind: RuleKind, changes: Changes) -> "Rules":
        """Return these rules with some of one kind replaced, added or deleted."""
        for id, text in changes.items():
            if text and len(text.encode()) > MAX_RULE_BYTES:
                raise AshiatoError(f"the {kind} {id} is over {MAX_RULE_BYTES:,} bytes")
        merged = {**self.of_kind(kind), **changes}
        return Rules(
            {**self.texts, kind: {id: text for id in sorted(merged) if (text := merged[id])}}
        )

    def changes_to(self, kind: RuleKind, texts: Mapping[str, str]) -> Changes:
        """Return the changes after which the rules of this kind are exactly `texts`."""
        old = self.of_kind(kind)
        return {id: texts.get(id) for id in {**old, **texts} if texts.get(id) != old.get(id)}


NO_RULES = Rules()
