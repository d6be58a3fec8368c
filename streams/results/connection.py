"""Keeps the web service connected to the broker, and follows the installation through it."""

import asyncio
import logging
from collections.abc import Callable, Collection, Coroutine

from streams.catalog.catalog import Catalog
from streams.errors import BrokerError
from streams.installation.catalog_watch import CatalogWatch
from streams.installation.logouts import Logouts
from streams.installation.reconnect import keep_connected
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation
from streams.kafka.broker import TOPICS, Broker, Topic
from streams.kafka.configs import RESULTS
from streams.logs import fields
from streams.results.writer import Writer
from streams.settings import Settings
from streams.shared_settings import Values
from streams.stages.pipeline import Pipeline

log = logging.getLogger(__name__)

_RANKING_TOPICS: tuple[Topic, ...] = ("tastes", "settings", "catalog", "rules")
# A service that may not read those asks again this often.
_RIGHTS_SECONDS = 5


class Connection:
    """The web service's broker, with the settings, catalog and logouts that it has read there."""

    def __init__(self, settings: Settings, writer: Writer) -> None:
        self.broker: Broker | None = None
        """It is None while the service is not connected."""
        if settings.web.only_current:  # Such a service publishes nothing.
            settings = settings.model_copy(update={"catalog": None})
        self.settings = self._given = settings
        """These include the installation's shared settings, once those are known."""
        self.logouts: Logouts | None = None
        self.rules_topic: RulesTopic | None = None
        self.has_read_installation = not settings.kafka.bootstrap
        """Whether `settings` and the writer's catalog and rules are those that workers go by."""
        self.why_no_ranking = "web.ranking is never" if settings.web.ranking == "never" else ""
        """It is empty if the service follows all that a ranking needs."""
        self.followers: list[Callable[[Broker], Coroutine[None, None, None]]] = []
        """A service that is not `only_current` runs these too, for as long as it is connected."""
        self._values: Values | None = None
        self._pipeline: Pipeline | None = None
        self._writer = writer

    def pipeline(self) -> Pipeline:
        """Return the pipeline of the present settings. It has no catalog."""
        if self._pipeline is None or self._pipeline.settings is not self.settings:
            self._pipeline = Pipeline.of(self.settings, self._values)
        return self._pipeline

    async def run(self) -> None:
        """Connect, and connect again after each loss. Without `kafka.bootstrap`, do nothing."""
        if self._given.kafka.bootstrap:
            needed: Collection[Topic] = ["current"] if self._given.web.only_current else TOPICS
            await keep_connected(self._given, self._follow, needed)

    async def _follow(self, broker: Broker) -> None:
        """Follow the results and the installation, until either fails."""
        web = self._given.web
        topics: set[Topic] = {"current", "tastes"} if web.only_current else set(RESULTS)
        duties = []
        if web.only_current and web.ranking != "never" and not await self._may_rank(broker):
            log.warning("Only look-ups are answered", extra=fields(cause=self.why_no_ranking))
            duties.append(self._reconnect_once_it_may_rank(broker))
        if self.why_no_ranking:
            topics.discard("tastes")
        if "tastes" in topics or not web.only_current:
            duties.append(self._follow_installation(broker))
        duties.append(self._writer.follow(broker, topics))
        if not web.only_current:
            duties += [follow(broker) for follow in self.followers]
        self.broker = broker
        tasks = list(map(asyncio.create_task, duties))
        try:
            await asyncio.gather(*tasks)
        finally:
            self.broker = None
            for task in tasks:
                task.cancel()

    async def _may_rank(self, broker: Broker) -> bool:
        """Tell whether the broker shows an `only_current` service all that a ranking needs.

        One that was set up for look-ups alone may have no right to those topics.
        """
        hidden = set(map(broker.name, _RANKING_TOPICS)) - set(await broker.admin.list_topics())
        cause = f"this service finds no topic {', '.join(sorted(hidden))}, or may not read it"
        self.why_no_ranking = cause if hidden else ""
        return not hidden

    async def _reconnect_once_it_may_rank(self, broker: Broker) -> None:
        while not await self._may_rank(broker):
            await asyncio.sleep(_RIGHTS_SECONDS)
        raise BrokerError("the topics for rankings have appeared, and are followed from now on")

    async def _follow_installation(self, broker: Broker) -> None:
        """Read the logouts, settings, catalog and rules every second.

        The dates in a catalog's file need the time zone, so that file waits for the settings.
        """
        installation, catalog, revision = Installation(broker), None, None
        logouts = None if self._given.web.only_current else Logouts(broker)
        self.rules_topic = RulesTopic(broker)
        while True:
            if logouts:
                await logouts.refresh()
                self.logouts = logouts
            if (recorded := await installation.read()) and recorded.revision != revision:
                self._values, revision = recorded.values, recorded.revision
                self.settings = recorded.settings(self._given)
                self._writer.retention_days = self.settings.retention_days
                catalog = CatalogWatch(broker, self.settings, self._take_catalog)
            if catalog:
                await catalog.look()
            self._writer.rules = await self.rules_topic.refresh()
            self.has_read_installation = True
            await asyncio.sleep(1)

    def _take_catalog(self, catalog: Catalog) -> None:
        self._writer.catalog = catalog
