"""Brings a backup of the topics back, without what has been erased, hidden or has expired since."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from storage.window.page_index import PageIndex
from streams.admin.backup.archive import Head, is_kept, read_changes, read_visits
from streams.admin.backup.held_days import held_days
from streams.admin.backup.safe_settings import safe_settings
from streams.admin.members import changes_in_ledgers, own_copy
from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError
from streams.installation.catalog import CatalogTopic
from streams.installation.forgotten import Forgotten
from streams.installation.layout import check_layout
from streams.installation.ledger import Remembered
from streams.installation.members import MemberTopic
from streams.installation.restarts import announcements_end, missing_workers
from streams.installation.retention import doomed_records
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation, Recorded
from streams.kafka.broker import Broker
from streams.kafka.topics import configure_topics, create_topics
from streams.records.installation import NO_HEAD, Deletions
from streams.records.log import Visit
from streams.settings import Settings
from streams.shared_settings import Values, given_values, with_values
from streams.stages.day import day_key, stored
from streams.stages.later_filters import without_private
from streams.stages.members import Members
from streams.stages.page_reader import PageReader
from streams.stages.pipeline import Pipeline


class Plan(NamedTuple):
    """The settings and the deletions that a restore will put into the topics."""

    recorded: Recorded | None
    """The settings that the topics have before the restore."""
    values: Values
    settings: Settings
    deletions: Deletions


class Restored(NamedTuple):
    """The numbers of days and pages that a restore brought back or left out."""

    days: int
    pages: int
    """These are in the topic now, whether or not they had to be written."""
    held_pages: int
    """The topic had these already, and keeps its own reading of them."""
    private_pages: int
    """These were written without URL, title and terms."""
    deleted_days: int


async def knows_later_erasures(
    broker: Broker, head: Head, own: Remembered, named: list[Remembered]
) -> bool:
    """Say whether the topics, this machine's ledger or a named one has been kept since the backup.

    A list that was begun on new topics, or on a new machine, says nothing of the time before.
    """
    in_topics = await Forgotten(broker).refresh()
    at_hand = [own.deletions, in_topics]
    recorded = await Installation(broker).read()
    if recorded and not head.origins:
        # Release 0.2 named no origins, so only the age of the installation can tell.
        unnamed = Deletions(origins=head.deletions.origins)
        at_hand = [own.deletions, in_topics.merged(unnamed)] if head.is_of(recorded) else []
    lists = [*at_hand, *(each.deletions for each in named)]
    return any(each.continues(head.deletions) for each in lists)


async def make_plan(broker: Broker, given: Settings, head: Head, remembered: Remembered) -> Plan:
    """Work out the settings and the deletions, or refuse. This writes nothing."""
    recorded = await Installation(broker).read()
    safe = safe_settings(head, remembered.installations, recorded, given_values(given))
    try:
        settings = with_values(given, safe.values)
    except ValidationError:
        raise AshiatoError("the backup has settings that this release lacks: upgrade") from None
    if (zone := head.values["day.timezone"]) != safe.values["day.timezone"]:
        raise AshiatoError(
            f"the backup has days of {zone}, and not of {settings.day.timezone}: "
            "restore it under a new kafka.prefix, with no other day.timezone"
        )
    await check_layout(broker, settings)
    if await doomed_records(broker, settings):
        raise AshiatoError(
            f"retention_days={settings.retention_days:g} and "
            f"raw_retention_days={settings.raw_retention_days:g} would delete records that the "
            "topics hold: `ashiato apply` them first, or give longer ones with --set"
        )
    deletions = head.deletions.merged(remembered.deletions)
    if safe.shortest_retention_days < settings.retention_days:
        shortest = with_values(given, {"retention_days": safe.shortest_retention_days})
        deletions = deletions.with_expiry(shortest)
    return Plan(recorded, safe.values, settings, deletions)


async def restore_topics(
    broker: Broker, path: Path, head: Head, plan: Plan, ledgers: Iterable[Path] = ()
) -> Restored:
    """Carry out the plan, and write the pages. Running it again finishes what a kill has left.

    `ledgers` are other machines' files of members' records.
    """
    # 1. Every erasure, block and expiry, and every member's record, before any page.
    await create_topics(broker, plan.settings)
    forgotten = Forgotten(broker)
    has_new_expiry = plan.deletions.expired_until > (await forgotten.refresh()).expired_until
    await forgotten.put_back(plan.deletions)
    with closing(own_copy(plan.settings)) as members:
        await (member_topic := MemberTopic(broker, members)).refresh()
        # The later changes come first, so that no worker puts an undone grant back without them.
        members.add(chain(changes_in_ledgers(ledgers), read_changes(path)))
        await member_topic.put_back()
    # 2. The settings, which workers must have taken before they see a page.
    await configure_topics(broker, plan.settings, may_shorten=True)
    await _record_settings(broker, head, plan, restarts_workers=has_new_expiry)
    # 3. The catalog, unless one has been published or withdrawn on these topics.
    if head.catalog and await (topic := CatalogTopic(broker)).refresh() == NO_HEAD:
        await topic.publish(Catalog.unpack(b64decode(head.catalog)))
    # 4. Each kind of rules, unless that has been written on these topics.
    await (rules := RulesTopic(broker)).refresh()
    for kind, texts in head.rules.items():
        if not rules.has_written(kind):
            await rules.change(kind, texts)
    # 5. The pages that the topic lacks. Workers cluster their days, and publish them.
    with closing(PageIndex()) as held, closing(own_copy(plan.settings)) as members:
        await MemberTopic(broker, members).refresh()
        async for day in held_days(broker, plan.settings):
            held.add(day.pages)
        deletions = (await forgotten.refresh()).with_expiry(plan.settings)
        reader = Pipeline.of(plan.settings, plan.values).reader
        return await _write_pages(broker, read_visits(path, head), reader, deletions, members, held)


async def _record_settings(
    broker: Broker, head: Head, plan: Plan, *, restarts_workers: bool
) -> None:
    """Write the settings if they change. Workers then restart, and drop the expired days."""
    recorded, since = plan.recorded, await announcements_end(broker)
    founded_at = head.founded_at or (recorded.founded_at if recorded else None)
    is_same = recorded and (recorded.values, recorded.founded_at) == (plan.values, founded_at)
    if restarts_workers or not is_same:
        await Installation(broker).replace(plan.values, founded_at)
    if await missing_workers(broker, since):
        raise AshiatoError("some workers have not taken the settings: stop them, and restore again")


async def _write_pages(
    broker: Broker,
    visits: Iterable[Visit],
    reader: PageReader,
    deletions: Deletions,
    members: Members,
    held: PageIndex,
) -> Restored:
    """Write to `pages` those visits that are neither deleted nor there already."""
    kept_days, deleted_days = set(), set()
    pages = held_pages = private_pages = 0

    def entries() -> Iterator[tuple[bytes, bytes]]:
        nonlocal pages, held_pages, private_pages
        for visit in visits:
            if not is_kept(visit, deletions, members):
                deleted_days.add(day_key(visit))
                continue
            kept_days.add(day_key(visit))
            pages += 1
            if held.has(stored(visit)):
                held_pages += 1
                continue
            page = without_private(reader, visit.page)
            private_pages += page.skipped != visit.page.skipped
            entry = visit.model_copy(update={"page": page, "is_restored": True}).encode()
            yield visit.user_id.encode(), entry

    await broker.publish_all("pages", entries())
    return Restored(len(kept_days), pages, held_pages, private_pages, len(deleted_days - kept_days))
