"""Reads the files of `--consent`, with which `run` and `rank` go by members' records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from streams.cli.output.terminal import Rejections, counted, note
from streams.errors import AshiatoError
from streams.files.consent import read_consent
from streams.records.member_changes import Change
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.consent_import import Import
from streams.stages.members import Members


@contextmanager
def given_members(
    settings: Settings, files: Sequence[str], file: tuple[Path, ResultsDatabase] | None = None
) -> Iterator[Members]:
    """Lend the block the records in these files. With a file of results, add them to its own."""
    if file is None:
        with closing(Members.open()) as members:
            _take(settings, files, members, members.add)
            yield members
    else:
        from streams.admin.members import record_in_file  # It needs Kafka's client.

        _take(settings, files, file[1].members, partial(record_in_file, settings, *file))
        yield file[1].members


def _take(
    settings: Settings,
    files: Sequence[str],
    members: Members,
    record: Callable[[list[Change]], object],
) -> None:
    """Record the files' changes. Refuse to go on after a bad row, which may be a withdrawal."""
    job = Import(members, rejections := Rejections("row"))
    for changes in job.batches(read_consent(files, settings.day.timezone, rejections)):
        record(changes)
    if rejections.count:
        raise AshiatoError("no event was read, since those rows of --consent may be withdrawals")
    if files and not (job.new or job.known):
        note("--consent has no record.")
    elif job.overruled:
        note(import_summary(job, rejections))


def import_summary(job: Import, rejections: Rejections) -> str:
    summary = f"{counted(job.new, 'row')} recorded, {job.known:,} known{rejections.summary}."
    if job.overruled:
        summary += f" For {counted(job.overruled, 'row')}, what the member said later still holds."
    return summary
