"""Backs an installation up as its settings, catalog, rules, members, deletions, pages and outcomes.

Results follow from those, so they are left out.
"""

import gzip
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from storage.window.page_index import PageIndex
from streams.admin.backup import archive
from streams.admin.backup.archive import DamagedBackupError, Head, is_kept
from streams.admin.backup.held_days import HeldDay, held_days
from streams.admin.backup.outcomes import save_outcomes
from streams.admin.members import own_copy
from streams.errors import AshiatoError
from streams.files.draft import draft_of, is_vacant
from streams.installation.catalog import CatalogTopic
from streams.installation.forgotten import Forgotten
from streams.installation.members import MemberTopic
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation, Recorded
from streams.kafka.broker import Broker
from streams.records.installation import NO_HEAD, Deletions
from streams.records.log import Visit
from streams.records.page import Page
from streams.settings import Settings
from streams.stages.day import stored
from streams.stages.later_filters import without_private
from streams.stages.members import Members
from streams.stages.page_reader import PageReader

# This gzip level, on a scale of 1 to 9, favours speed over size.
_COMPRESSION_LEVEL = 3


class Saved(NamedTuple):
    """The numbers of days and pages that a backup holds or lacks."""

    days: int
    pages: int
    lost_days: int
    """These are left out, because the topic has lost some of their pages."""
    outcomes: int


def earlier_backup(path: Path) -> Head | None:
    """Return the head of the backup at `path`, if there is one. Refuse any other file."""
    if is_vacant(path):
        return None
    with suppress(AshiatoError):
        if path.is_file():
            return archive.read_head(path)
    raise AshiatoError(
        f"{path} exists and is no backup of the topics, so it is left as it is: name another "
        "file, or copy a database with `ashiato backup COPY --db DATABASE`"
    )


async def back_up(broker: Broker, given: Settings, path: Path) -> Saved:
    """Write a backup of the topics to `path`.

    An earlier backup is replaced only if it has nothing that the topics have lost.
    """
    if (recorded := await Installation(broker).read()) is None:
        raise AshiatoError("no worker has recorded its settings: check kafka.prefix")
    settings, catalog = recorded.settings(given), CatalogTopic(broker)
    head = await _head(broker, recorded, catalog)
    deletions = head.deletions.with_expiry(settings)
    reader = recorded.pipeline(given).reader
    days = pages = lost_days = 0
    with (
        draft_of(path) as draft,
        closing(PageIndex()) as written,
        closing(own_copy(settings)) as members,
    ):
        await (member_topic := MemberTopic(broker, members)).refresh()
        with gzip.open(draft, "wb", _COMPRESSION_LEVEL) as file:
            file.write(head.encode() + b"\n")
            file.writelines(change.encode() + b"\n" for change in members.changes())
            async for day in held_days(broker, settings):
                if day.lacks_pages:  # Part of a day would be published as all of it.
                    lost_days += 1
                    continue
                kept = [
                    each for each in _visits(day, head, reader) if is_kept(each, deletions, members)
                ]
                file.writelines(visit.encode() + b"\n" for visit in kept)
                written.add(day.pages)
                days, pages = days + bool(kept), pages + len(kept)
            outcomes, has_lost_outcomes = await save_outcomes(broker, settings, file, path)
            file.write(archive.END)
        if earlier := earlier_backup(path):
            # Users may have been erased, and days may have expired, while the pages were read.
            deletions = (await Forgotten(broker).refresh()).with_expiry(settings)
            await member_topic.refresh()
            losses = list(_losses(path, earlier, head, written, deletions, catalog, members))
            if losses := losses + ["outcomes"] * has_lost_outcomes:
                raise AshiatoError(
                    f"{path} is left as it is, because it has {' and '.join(losses)} that the "
                    "topics have lost: `ashiato restore` it first, or name another file"
                )
    return Saved(days, pages, lost_days, outcomes)


async def _head(broker: Broker, recorded: Recorded, topic: CatalogTopic) -> Head:
    """Return the first line of a backup that is made now."""
    catalog, deletions = await topic.catalog(), await Forgotten(broker).refresh()
    rules = await RulesTopic(broker).refresh()
    return Head(
        made_at=time.time(),
        settings=recorded.values,
        catalog=b64encode(catalog.pack()).decode() if catalog.version else None,
        forgotten=deletions.users,
        expired_until=deletions.expired_until,
        origins=deletions.origins,
        founded_at=recorded.founded_at,
        rules={kind: dict(texts) for kind, texts in rules.texts.items()},
    )


def _visits(day: HeldDay, head: Head, reader: PageReader) -> Iterator[Visit]:
    """Yield a day's pages as the backup stores them, with private pages emptied."""
    for page in day.pages:
        visit = Visit(
            user_id=page.user_id,
            day=date.fromisoformat(page.day),
            event_digest=page.digest,
            arrival=day.first_arrival,
            page=without_private(reader, Page.model_validate_json(page.page)),
        )
        yield archive.after_own_erasure(visit, head)


def _losses(
    path: Path,
    earlier: Head,
    new: Head,
    written: PageIndex,
    deletions: Deletions,
    catalog: CatalogTopic,
    members: Members,
) -> Iterator[str]:
    """Name what the earlier backup could bring back, and the new one could not."""
    if deletions.lacking(earlier.forgotten):
        yield "erasures"
    if earlier.catalog and catalog.head == NO_HEAD:
        yield "a catalog"
    if any(texts and kind not in new.rules for kind, texts in earlier.rules.items()):
        yield "segments, rejections or learned weights"
    deletions = deletions.merged(earlier.deletions)
    with suppress(DamagedBackupError):  # A damaged backup counts as far as it can be read.
        if any(map(members.lacks, archive.read_changes(path))):
            yield "members' consent or preferences"
        visits = (
            each for each in archive.read_visits(path, earlier) if is_kept(each, deletions, members)
        )
        if not all(written.has(stored(visit)) for visit in visits):
            yield "pages"
