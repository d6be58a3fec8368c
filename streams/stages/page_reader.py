"""Holds what reading a page takes."""

from dataclasses import dataclass, fields
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

from clustering.privacy.host_rules import HostRules
from clustering.text.word_lists import word_list
from streams.records.digest import digest
from streams.settings import Settings

if TYPE_CHECKING:
    from clustering.text.analyser import Analyser

ANALYSING = Lock()
"""An analyser serves one thread at a time, so threads that share one hold this lock."""


@dataclass(frozen=True)
class PageReader:
    """The settings and the operator's word lists. The slow parts are built on first use."""

    settings: Settings
    ng_words: list[str]
    own_words: list[str]
    sensitive_words: list[str]

    def __getstate__(self) -> dict[str, Any]:
        """Leave the slow parts out of a copy for another process, as they cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def analyser_options(self) -> dict[str, Any]:
        options = self.settings.text.model_dump(exclude={"ng_words", "main_text"})
        return options | {"own_words": self.own_words}

    @cached_property
    def name(self) -> str:
        """A hash of all that decides what is made of a page."""
        return digest(self.settings.model_dump(), self.analyser_name)

    @cached_property
    def analyser_name(self) -> str:
        """A hash of all that decides how the analyser reads."""
        return digest(self.analyser_options, self.ng_words, self.sensitive_words)

    @cached_property
    def analyser(self) -> "Analyser":
        from clustering.privacy.sensitive_words import sensitive_entries, shipped_entries
        from clustering.text.analyser import Analyser

        added = sensitive_entries(self.sensitive_words)
        return Analyser(
            self.ng_words, added, sensitive_words_in=shipped_entries, **self.analyser_options
        )

    @cached_property
    def document_analyser(self) -> "Analyser":
        """An analyser without the sensitive lists, since a medical library needs its keywords."""
        from clustering.text.analyser import Analyser

        return Analyser(self.ng_words, **self.analyser_options)

    def word_keys(self, text: str) -> list[dict[str, int]]:
        """Return the analyser's `word_keys`. Any thread may call this."""
        with ANALYSING:
            return self.document_analyser.word_keys(text)

    @cached_property
    def filters(self) -> str:
        """A name for the operator's privacy settings, which is empty for the defaults."""
        privacy = self.settings.privacy
        added = [privacy.private_hosts, privacy.exempt_hosts, self.sensitive_words]
        return digest(added, privacy.show_sensitive) if any(added) or privacy.show_sensitive else ""

    @cached_property
    def private_hosts(self) -> HostRules:
        return private_hosts(self.settings)


def private_hosts(settings: Settings) -> HostRules:
    """Return the shipped lists of private hosts, with what the operator added and exempted."""
    private = [*word_list("private-hosts", "clustering.privacy"), *settings.privacy.private_hosts]
    verdicts = dict.fromkeys(private, True) | dict.fromkeys(settings.privacy.exempt_hosts, False)
    return HostRules(verdicts, tuple(word_list("private-subdomains", "clustering.privacy")))
