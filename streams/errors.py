"""The errors that users see."""

from collections.abc import Callable
from typing import Literal

Reason = Literal[
    "not_json",
    "missing_field",
    "bad_field",
    "bad_time",
    "too_large",
    "bad_body",
    "unreadable_page",
    "expired_unread",
]


class AshiatoError(Exception):
    """The command cannot go on. The message is one line that says what to change."""


class BrokerError(AshiatoError):
    """Kafka cannot be reached, or failed a request. Trying again later may work."""


class RejectedError(Exception):
    """One event cannot be used. `detail` never quotes the event."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


Reject = Callable[[str, RejectedError], None]
"""Told of each rejected event, with its file and line."""


class JobKilledError(Exception):
    """A job ended its pool process, or used up its CPU time."""
