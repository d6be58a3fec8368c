"""Brings a copy of a database back, without what has been erased, hidden or has expired since.

A database has results, but not the pages that they were made of. So a day that shows something
which is now to be hidden cannot be clustered again, and is left out.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeVar

from storage.results.records import FOLLOWED, WRITTEN
from storage.window.pages import DayKey
from streams.admin.backup.database_copy import Stamp, copied, take_stamp
from streams.admin.backup.hidden_days import days_that_show_too_much
from streams.admin.members import changes_in_ledgers
from streams.errors import AshiatoError
from streams.files.draft import draft_of
from streams.installation.ledger import Ledger, Remembered, file_key
from streams.installation.members import ledger_beside
from streams.records.installation import Deletions, FileSettings, SettingsState
from streams.records.log import user_hash
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.shared_settings import Values, given_values, shared_values, with_values
from streams.stages.pipeline import Pipeline

# This SQL condition chooses both the `WRITTEN` and the `FOLLOWED` rows.
_ALL_ROWS = "true"

State = TypeVar("State", FileSettings, SettingsState)


class LeftOut(NamedTuple):
    """The numbers of days that were not restored."""

    erased: int
    expired: int
    hidden: int


def restore_database(
    given: Settings,
    source: Path,
    target: Path,
    remembered: Remembered,
    *,
    yes: bool,
    lists: Sequence[Path] = (),
) -> LeftOut:
    """Restore the copy `source` as `target`, which appears only once all deletions are done.

    With `yes`, it goes ahead even if `remembered` was begun after the copy was made. `lists` are
    the paths of other machines' ledgers, beside which lie their members' records.
    """
    for path in (target, target.with_name(f"{target.name}-wal")):
        if path.exists():
            raise AshiatoError(f"{path} exists: stop what uses it, and move it away")
    with draft_of(target) as draft, closing(copied(source, draft)) as database:
        stamp = take_stamp(database.database)
        if not (yes or stamp.origins <= remembered.deletions.origins):
            raise AshiatoError(
                "users who were erased since the backup would come back: give "
                "data_dir/forgotten/files.json of the database's machine as --forgotten FILE, "
                "or add --yes if there were none"
            )
        known = filter(None, map(remembered.files.get, (stamp.source, file_key(target))))
        files, installations = _since(stamp, known), _since(stamp, remembered.installations)
        erased = _delete_erased(database, stamp, remembered.deletions)
        _add_later_changes(database, given, {stamp.source, file_key(target)}, lists)
        database.members.repeat_erasures(remembered.deletions)
        _set_retentions(database, given, files, installations)
        expired = _delete_expired(database, files, remembered.deletions)
        hidden = _delete_hidden(database, given, _later_privacy(given, files, installations))
        with database.results.transaction():
            # No taste outlasts the current record that was made with it.
            database.delete_current("user_id not in (select user_id from current_records)")
            database.current.renew_missing()
        database.vacuum()
    return LeftOut(erased, expired, hidden)


def _since(stamp: Stamp, states: Iterable[State]) -> list[State]:
    """Return the settings that were written after the copy was made, in order of time."""
    later = (state for state in states if state.written_at > stamp.made_at)
    return sorted(later, key=lambda state: state.written_at)


def _add_later_changes(
    database: ResultsDatabase, given: Settings, file_keys: set[str], lists: Sequence[Path]
) -> None:
    """Add what the ledgers know of the file's members, and of the topics' if it followed them."""
    of_files = [Ledger.of_files(given).path, *lists]
    ledgers = [ledger_beside(path, key) for path in of_files for key in file_keys]
    database.members.add(changes_in_ledgers(ledgers))
    if database.results.positions():
        ledgers = [ledger_beside(path) for path in (Ledger.of(given).path, *lists)]
        database.members.add(changes_in_ledgers(ledgers), are_published=True)


def _delete_erased(database: ResultsDatabase, stamp: Stamp, deletions: Deletions) -> int:
    """Delete what erasures and blocks cover, and return the number of days deleted."""
    # A user who has only an open day has a current record and nothing else.
    with_current = database.database.execute("select user_id from current_records").fetchall()
    gone: list[DayKey] = []
    for user_id in {user_id for user_id, *_ in [*database.results.day_keys(), *with_current]}:
        if erased := deletions.users.get(user_hash(user_id)):
            until = inf if erased.is_blocked else erased.until
            days = database.results.day_keys("user_id = ? and stored_at <= ?", user_id, until)
            current = database.current_record(user_id)
            is_later = current and min(stamp.made_at, current.as_of.timestamp()) > until
            if days or not is_later:
                database.delete_current("user_id = ?", user_id)
            gone += days
    database.delete(gone)
    database.outcomes.erase(deletions.users)
    return len(gone)


def _set_retentions(
    database: ResultsDatabase,
    given: Settings,
    files: list[FileSettings],
    installations: list[SettingsState],
) -> None:
    """Give the database the retentions that were set after the copy was made."""
    results = database.results
    for file_settings in files:
        results.set_retention(file_settings.values["retention_days"])
    if given.was_given("retention_days"):
        results.set_retention(min(given.retention_days, results.retention_days() or inf))
    for state in installations:
        # The default may be that of a new installation, which has not had its restore yet.
        if (days := state.values["retention_days"]) != Settings().retention_days:
            results.set_retention(days, FOLLOWED)


def _delete_expired(
    database: ResultsDatabase, files: list[FileSettings], deletions: Deletions
) -> int:
    """Delete what has expired under the present retentions, or under earlier and shorter ones."""
    own_until = max((each.expired_until for each in files), default=0)
    gone = database.results.day_keys(
        f"stored_at <= iif({FOLLOWED}, ?, ?)", deletions.expired_until, own_until
    )
    _delete_days(database, gone)
    database.outcomes.delete_until(deletions.expired_until, is_followed=True)
    database.outcomes.delete_until(own_until, is_followed=False)
    return len(gone) + database.expire()


def _later_privacy(
    given: Settings, files: list[FileSettings], installations: list[SettingsState]
) -> Iterator[tuple[str, Values]]:
    """Yield each set of settings that came after the copy, with the rows to which it applies."""
    yield from ((WRITTEN, each.values) for each in files if _has_privacy(each.values))
    yield from ((FOLLOWED, state.values) for state in installations)
    if _has_privacy(given_values(given)):
        yield _ALL_ROWS, shared_values(given)


def _has_privacy(values: Values) -> bool:
    return any(key.startswith("privacy.") for key in values)


def _delete_hidden(
    database: ResultsDatabase, given: Settings, later: Iterable[tuple[str, Values]]
) -> int:
    """Delete the days that show what later privacy settings hide, and return their number."""
    count = 0
    for rows, values in later:
        pipeline = Pipeline.of(with_values(given, values), shared_values(Settings()) | values)
        gone = days_that_show_too_much(database, rows, pipeline)
        _delete_days(database, gone)
        count += len(gone)
        if pipeline.settings.privacy.private_hosts or pipeline.reader.sensitive_words:
            # A current record does not tell which pages it was made of.
            other_version = "json_extract(record, '$.settings_version') != ?"
            database.delete_current(f"{rows} and {other_version}", pipeline.settings_version)
    return count


def _delete_days(database: ResultsDatabase, days: list[DayKey]) -> None:
    """Delete these days, and the current records into which they were merged."""
    database.delete(days)
    for user_id in {key.user_id for key in days}:
        database.delete_current("user_id = ?", user_id)
