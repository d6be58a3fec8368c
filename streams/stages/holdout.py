"""Decides which users are held out of ad delivery, so that a report can measure what it gains.

A user's group depends only on their id and on `experiment.holdout`. So all processes agree without
storing anything, and an unknown user has a group too: it tells nothing of what Ashiato holds.
"""

from hashlib import sha256
from typing import TypeVar

from streams.records.holdout import Group
from streams.records.results import CurrentRecord, Recommendation
from streams.settings import Settings

# This keeps the draw independent of whatever else divides users by a hash of their ids.
_SALT = b"ashiato holdout:"
# A float holds a number of this many bytes exactly.
_DRAW_BYTES = 6

Published = TypeVar("Published", Recommendation, CurrentRecord)


def draw_of(user_id: str) -> float:
    """Return the user's lasting number, which is uniform from 0 up to but not including 1."""
    digest = sha256(_SALT + user_id.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:_DRAW_BYTES]) / (1 << 8 * _DRAW_BYTES)


def group_of(user_id: str, holdout: float) -> Group:
    """Return the user's group when this share is held out. A larger one only adds users."""
    return "control" if holdout and draw_of(user_id) < holdout else "treatment"


def as_published(record: Published, settings: Settings) -> Published:
    """Return a recommendation or a current record as the topics have it, and `run` prints it."""
    return record.for_group(group_of(record.user_id, settings.experiment.holdout))
