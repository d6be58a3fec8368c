"""Gives a starting worker the installation's settings, or records its own if it is the first."""

import logging

from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError
from streams.installation.catalog import CatalogTopic
from streams.installation.layout import check_layout, last_censuses
from streams.installation.ledger import Ledger
from streams.installation.retention import doomed_records, topics_retentions
from streams.installation.settings import Installation, Recorded
from streams.kafka.broker import Broker
from streams.kafka.topics import configure_topics, create_topics
from streams.logs import fields
from streams.settings import Settings
from streams.shared_settings import Values, given_values, shared_values, with_values

log = logging.getLogger(__name__)

# If all topics are lost, new ones take these settings from this machine's ledger.
_FILTERS = ("privacy.private_hosts", "privacy.sensitive_words")


async def enrol(broker: Broker, given: Settings, *, is_restart: bool = False) -> Recorded:
    """Check a worker's settings, prepare the topics, and return the installation's settings.

    On a restart, `given` may be older than the last `apply`, so other values are not refused.
    """
    # 1. Every refusal comes before the first write.
    installation = Installation(broker)
    recorded = await installation.read()
    if recorded and not is_restart:
        recorded.refuse_other(given)
    values = recorded.values if recorded else await _first_values(broker, given)
    settings = with_values(given, values)
    await check_layout(broker, settings)
    if given.catalog and not is_restart and not (await CatalogTopic(broker).refresh()).version:
        Catalog.read(given.catalog, settings)  # There is no last good one yet.
    # 2. Of two first workers, one finds the other's settings here.
    await create_topics(broker, settings)
    is_first = recorded is None
    if recorded is None:
        recorded = await installation.record_first(values)
        if recorded.values != values and not is_restart:
            recorded.refuse_other(given)
    # 3. The first worker's retention is known to delete nothing. A later one never shortens it.
    costs = await configure_topics(broker, recorded.settings(given), may_shorten=is_first)
    if costs and not is_restart:
        log.warning("Within the broker's limits, %s", "; ".join(costs))
    return recorded


async def unrecorded_values(broker: Broker) -> Values:
    """Return the defaults, with the time zone and the retentions that existing topics show."""
    values = shared_values(Settings())
    for census, _ in (await last_censuses(broker)).values():
        values["day.timezone"] = census.timezone
    return values | await topics_retentions(broker)


def _remembered_filters(given: Settings) -> Values:
    """Return the private hosts and sensitive words that this machine knows from lost topics."""
    if not (states := Ledger.of(given).read().installations):
        return {}
    last = max(states, key=lambda state: state.written_at).values
    unset = (key for key in _FILTERS if not given.was_given(key) and key not in given.emptied)
    if kept := {key: last[key] for key in unset if last.get(key)}:
        log.warning("The new topics keep the lost ones' filters", extra=fields(settings=[*kept]))
    return kept


async def _first_values(broker: Broker, given: Settings) -> Values:
    """Return the settings that the first worker is to record. Refuse if earlier ones were lost."""
    censuses = [census for census, _ in (await last_censuses(broker)).values()]
    if any(census.has_settings for census in censuses):
        raise AshiatoError(
            f"the topic {broker.name('settings')} has been lost, and the privacy settings with it: "
            "run `ashiato apply` with all of the installation's settings"
        )
    from_topics = await unrecorded_values(broker)
    values = from_topics | _remembered_filters(given) | given_values(given)
    # Topics that were only waiting for a worker may be given any retention that deletes nothing.
    if censuses or await doomed_records(broker, with_values(given, values)):
        for key, days in (await topics_retentions(broker, broker_defaults=True)).items():
            if values[key] < days:
                log.warning(
                    "The topics keep their longer retention: `ashiato apply` shortens it",
                    extra=fields(setting=key, days=days),
                )
                values[key] = days
    return values
