"""Puts the outcomes into a backup of the topics, and brings them back."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from itertools import groupby
from math import inf
from pathlib import Path
from zoneinfo import ZoneInfo

from streams.admin.backup.archive import OUTCOMES, DamagedBackupError, outcome_lines
from streams.admin.outcomes import publish_outcomes, temporary_results
from streams.errors import RejectedError
from streams.kafka.broker import Broker
from streams.records.log import user_hash
from streams.records.outcome import Outcome, parse_outcome
from streams.results.database import write_here
from streams.results.outcomes.following import OutcomeFollower
from streams.settings import Settings


async def save_outcomes(
    broker: Broker, settings: Settings, file: BufferedIOBase, replaced: Path
) -> tuple[int, bool]:
    """Write the topic's outcomes that may be kept, each with the time of its arrival.

    Return their number, and whether the backup that is to be `replaced` has any that are lost.
    """
    with temporary_results() as database:
        await (follower := OutcomeFollower(broker, settings, database, write_here)).catch_up()
        count, users = 0, database.outcomes.store.users()
        file.write(OUTCOMES * bool(users))
        for outcomes in map(database.outcomes.of, users):
            file.write(b"".join(each.encode(with_arrival=True) + b"\n" for each in outcomes))
            count += len(outcomes)
        with suppress(DamagedBackupError):  # A damaged backup counts as far as it can be read.
            return count, replaced.is_file() and any(_lacking(follower, replaced))
    return count, False


async def restore_outcomes(broker: Broker, settings: Settings, backup: Path) -> int:
    """Publish what the topic lacks, to expire when it would have. Return the number of outcomes."""
    with temporary_results() as database:
        await (follower := OutcomeFollower(broker, settings, database, write_here)).catch_up()
        return await publish_outcomes(broker, _lacking(follower, backup), with_arrival=True)


def _lacking(follower: OutcomeFollower, backup: Path) -> Iterator[Outcome]:
    """Yield those outcomes of a backup that may be kept, and that the topic does not have."""
    allowed = follower.filter()
    for user_id, outcomes in groupby(_read(backup), lambda outcome: outcome.user_id):
        held = {each._replace(arrival=0) for each in follower.database.outcomes.of(user_id)}
        kept = allowed.kept(user_hash(user_id), list(outcomes))
        yield from (each for each in kept if each._replace(arrival=0) not in held)


def _read(backup: Path) -> Iterator[Outcome]:
    for line in outcome_lines(backup):
        try:
            yield parse_outcome(line, ZoneInfo("UTC"), inf)
        except RejectedError:
            raise DamagedBackupError(backup) from None
