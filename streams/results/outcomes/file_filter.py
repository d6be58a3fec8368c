"""Finds out which outcomes a file without a broker may keep."""

from streams.installation.ledger import Ledger
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.outcome_filter import OutcomeFilter


def filter_of_file(settings: Settings, database: ResultsDatabase) -> OutcomeFilter:
    """Return the filter for outcomes that no topic carries, with this machine's erasures."""
    deletions = Ledger.of_files(settings).read().deletions
    return OutcomeFilter(deletions, database.members.of_hash, settings.privacy.require_consent)
