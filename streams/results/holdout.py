"""Tells which share of users is held out, and keeps that share in a file of results.

The file records the `experiment.holdout` that it was last given. A command that is given none goes
by the file's, so that no default ends an experiment unnoticed.
"""

from streams.results.database import ResultsDatabase
from streams.settings import Settings

HOLDOUT = "experiment.holdout"


def holdout_in_force(database: ResultsDatabase, settings: Settings) -> float:
    """Return the share that the settings were given, or else the file's.

    Settings that have an installation's shared values count as given.
    """
    if settings.was_given(HOLDOUT):
        return settings.experiment.holdout
    return database.results.holdout() or 0


def settle_holdout(database: ResultsDatabase, settings: Settings) -> None:
    """Record the share in the file, if one was given."""
    if settings.was_given(HOLDOUT):
        database.results.put_holdout(settings.experiment.holdout)
