"""Reads and writes the installation's shared settings on the topic `settings`."""

import asyncio
import time
import uuid
from collections.abc import Collection

from streams.errors import AshiatoError, BrokerError
from streams.installation.forgotten import Forgotten
from streams.kafka.broker import TOPICS, Broker, Topic
from streams.kafka.table import Table
from streams.kafka.topics import create_topics
from streams.records.installation import SettingsState, SharedSettings, decode
from streams.settings import Settings
from streams.shared_settings import (
    TIMING,
    Values,
    differences,
    given_values,
    shared_values,
    with_values,
)
from streams.stages.pipeline import Pipeline

# `apply` and `restore` write under this key, which wins over any first worker's record.
_APPLIED = b"applied"
# A worker trusts its settings for this long after it has last checked them on the topic.
_FRESH_SECONDS = 5


class Recorded(SettingsState):
    """The shared settings as the topic has them."""

    revision: int
    """The record's offset."""

    def _for_process(self, settings: Settings) -> Values:
        """Return the values, with the timing that this process was given for itself."""
        return self.values | given_values(settings, TIMING)

    def settings(self, given: Settings) -> Settings:
        """Return the given settings with the installation's shared values put in."""
        return with_values(given, self._for_process(given))

    def pipeline(self, given: Settings) -> Pipeline:
        """Return the installation's pipeline, without a catalog."""
        return Pipeline.of(self.settings(given), self.values)

    def refuse_other(self, settings: Settings) -> None:
        """Refuse settings that were given a shared value other than the installation's."""
        if clashes := differences(given_values(settings), self._for_process(settings)):
            named = "; ".join(
                f"{key} is {here} here, and {there} there" for key, (here, there) in clashes.items()
            )
            raise AshiatoError(
                f"the installation has other settings ({named}): leave these out to use its own, "
                "or change them for all with `ashiato apply`"
            )


class Installation:
    """The reader and writer of the topic `settings`."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._table = Table(broker, "settings")

    async def read(self) -> Recorded | None:
        """Return the settings that were last applied, or else the first worker's, or None."""
        await self._table.refresh()
        records = self._table.records
        for record in filter(None, [records.get(_APPLIED), *records.values()]):
            if shared := decode(SharedSettings, record):
                defaults = shared_values(Settings())
                if shared.values.keys() - defaults.keys():
                    raise AshiatoError("a newer ashiato has applied the settings: upgrade")
                oldest = min(each.timestamp for each in records.values()) / 1000
                return Recorded(
                    values=defaults | shared.values,
                    revision=record.offset,
                    founded_at=shared.founded_at or oldest,
                    written_at=record.timestamp / 1000,
                )
        return None

    async def record_first(self, values: Values) -> Recorded:
        """Record a first worker's settings, and return those that then hold.

        Each first worker writes under a key of its own, so that of two the earlier wins for good.
        """
        return await self._write(f"first/{uuid.uuid4().hex}".encode(), values, None)

    async def apply(self, values: Values) -> Recorded:
        """Change the settings. What has expired stays so, even if the retention grows."""
        before = await self.read()
        if before and values["retention_days"] > before.values["retention_days"]:
            await self._note_expiry(before)
        return await self.replace(values, before.founded_at if before else None)

    async def replace(self, values: Values, founded_at: float | None) -> Recorded:
        """Record these settings as those of the installation that was founded at that time."""
        return await self._write(_APPLIED, values, founded_at)

    async def _note_expiry(self, before: Recorded) -> None:
        """Record what has expired under the old retention, before a longer one replaces it."""
        settings = with_values(Settings(), before.values)
        until = time.time() - settings.retention_seconds
        # A default that nothing has yet outlived must not keep an older backup's days out.
        if until > before.founded_at or settings.retention_days != Settings().retention_days:
            await Forgotten(self._broker).note_expiry(until)

    async def _write(self, key: bytes, values: Values, founded_at: float | None) -> Recorded:
        await self._table.put(key, SharedSettings(values=values, founded_at=founded_at).encode())
        recorded = await self.read()
        assert recorded is not None
        return recorded


async def installed_settings(broker: Broker, given: Settings) -> Settings:
    """Return the given settings with the installation's shared values, if it has any.

    This is for a process that shapes no results, and so need not refuse other values.
    """
    recorded = await Installation(broker).read()
    return recorded.settings(given) if recorded else given


async def ensure_topics(broker: Broker, given: Settings, used: Collection[Topic] = TOPICS) -> None:
    """Create the missing topics if any of `used` is missing.

    So a process needs no right to the other topics while its own exist.
    """
    if set(map(broker.name, used)) - set(await broker.admin.list_topics()):
        await create_topics(broker, await installed_settings(broker, given))


class SettingsWatch:
    """A watch that tells a worker when the settings that it started with have been replaced."""

    def __init__(self, broker: Broker, recorded: Recorded) -> None:
        self.revision = recorded.revision
        self.latest = recorded
        """These are the settings that have replaced the worker's own, once there are any."""
        self.has_changed = False
        self._installation = Installation(broker)
        self._confirmed_at = time.monotonic()
        self._lock = asyncio.Lock()

    async def until_changed(self) -> None:
        """Check the topic every second, and return once the settings have changed."""
        while not self.has_changed:
            await asyncio.sleep(1)
            await self.confirm(within_seconds=0)

    async def confirm(self, within_seconds: float = _FRESH_SECONDS) -> None:
        """Check the settings, unless that was done `within_seconds` ago. Call this before writing.

        After a change, a worker may finish the work under way, since `apply` waits for the group's
        members. A worker that was out of touch gets an error instead: the group may have dropped
        it, and it may have read events that came after `apply` had returned.
        """
        async with self._lock:
            if self.has_changed or time.monotonic() - self._confirmed_at < within_seconds:
                return
            recorded = await self._installation.read()
            if recorded is None or recorded.revision != self.revision:
                if time.monotonic() - self._confirmed_at > _FRESH_SECONDS:
                    raise BrokerError("the settings changed while this worker was out of touch")
                self.latest = recorded or self.latest
                self.has_changed = True
            self._confirmed_at = time.monotonic()
