"""What the topics' configuration must be, and what it should be if the broker allows."""

from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple, get_args

from streams.kafka.broker import MAX_RECORD_BYTES, TableTopic, Topic
from streams.records.event import MAX_EVENT_BYTES
from streams.records.kinds import DAY_KINDS, RESULT_KINDS, USER_KINDS
from streams.settings import Settings

DAY_TOPICS: tuple[Topic, ...] = tuple(kind.topic for kind in DAY_KINDS)
"""The topics of the results that are keyed by user and day."""
USER_TOPICS: tuple[Topic, ...] = tuple(kind.topic for kind in USER_KINDS)
"""The topics of the results that are keyed by user, and partitioned as `pages` is."""
TABLES: tuple[Topic, ...] = get_args(TableTopic)
"""The topics that are compacted, and whose records never expire."""
RESULTS: tuple[Topic, ...] = tuple(kind.topic for kind in RESULT_KINDS)
"""The topics of all results, which are compacted and also expire."""
LEAST_RECORD_BYTES = 10**6
"""Every topic must take records of this size, which is just below Kafka's default limit."""
_HOUR_MS = 3_600_000
_DAY_MS = 86_400_000
TOMBSTONE_MS = _DAY_MS
"""Compacted topics keep a tombstone at least this long. It is Kafka's own default."""
MAX_ABSENCE_SECONDS = 20 * 3600
"""A reader that was away for longer may have missed a tombstone, and reads from the start."""
# Managed services often limit a record to one of these sizes, which are tried in turn.
_USUAL_RECORD_BYTES = (8 * 2**20, 2 * 2**20)
# They also have a shortest time for a segment or for compaction's lag, often one of these.
_USUAL_SPANS_MS = (4 * _HOUR_MS, 6 * _HOUR_MS, _DAY_MS)

Values = dict[str, str]
IsTaken = Callable[[Values], Awaitable[bool]]


class Wanted(NamedTuple):
    """The configuration that a topic should have: `needs` are required, `wishes` are not."""

    topic: Topic
    needs: Values
    wishes: dict[str, list[str]]
    """The values to try for each name, the best first."""

    @property
    def ideal(self) -> Values:
        return self.needs | {name: values[0] for name, values in self.wishes.items() if values}

    async def negotiate(self, base: Values, is_taken: IsTaken) -> Values:
        """Return `base` with all the values that the broker accepts, as `is_taken` tells.

        If it refuses the ideal configuration, the values are tried one at a time, the needs first.
        """
        if await is_taken(base | self.ideal):
            return base | self.ideal
        for name, values in ({n: [v] for n, v in self.needs.items()} | self.wishes).items():
            for value in values:
                if base.get(name) == value or await is_taken(base | {name: value}):
                    base = base | {name: value}
                    break
        return base

    def unmet_needs(self, effective: Values) -> Iterator[str]:
        """Yield `name=value` for each need that the topic's configuration does not meet.

        With any of them unmet, data would be lost or kept too long.
        """
        for name, value in self.needs.items():
            is_met = {*effective.get(name, value).split(",")} == {*value.split(",")}
            # The broker's clock is needed only for what others produce, and for the log.
            needs_clock = self.topic in ("browse", "outcomes", "pages")
            is_met |= name == "message.timestamp.type" and not needs_clock
            if not is_met:
                yield f"{name}={value}"
        if int(effective.get("max.message.bytes", LEAST_RECORD_BYTES)) < LEAST_RECORD_BYTES:
            yield f"max.message.bytes={_USUAL_RECORD_BYTES[0]}"
        # A broker may refuse to have this set, as long as its own value is enough.
        tombstones = "delete.retention.ms"
        if (
            self.topic in (*RESULTS, *TABLES)
            and int(effective.get(tombstones, TOMBSTONE_MS)) < TOMBSTONE_MS
        ):
            yield f"{tombstones}={TOMBSTONE_MS}"

    def costs(self, effective: Values) -> Iterator[str]:
        """Yield a sentence on the effect of each wish that the broker has not granted."""
        ideal = self.ideal

        def actual(name: str) -> int:
            return int(effective.get(name, ideal.get(name, 0)))

        if self.topic == "browse" and actual("max.message.bytes") < MAX_EVENT_BYTES:
            yield f"events of over {_mib(actual('max.message.bytes'))}, compressed, are refused"
        if self.topic == "profiles" and actual("max.message.bytes") < _USUAL_RECORD_BYTES[0]:
            limit = _mib(actual("max.message.bytes"))
            yield f"a day whose results pass {limit}, compressed, stays open"
        if self.topic not in TABLES and actual("segment.ms") > int(ideal["segment.ms"]):
            hours = _hours(actual("segment.ms"))
            yield f"expired records stay on the broker's disk, unreadable, for up to {hours}"
        lag = "max.compaction.lag.ms"
        if self.topic in RESULTS and actual(lag) > int(ideal[lag]):
            is_for_good = actual(lag) >= actual("retention.ms")
            hours = "until they expire" if is_for_good else f"for {_hours(actual(lag))}"
            yield f"erased results stay in their topics, behind their tombstones, {hours}"
        if "retention.bytes" in ideal and actual("retention.bytes") > 0:
            yield f"records are lost once a partition holds {_mib(actual('retention.bytes'))}"
        is_unclean = effective.get("unclean.leader.election.enable") == "true"
        if actual("min.insync.replicas") < int(ideal.get("min.insync.replicas", 0)) or is_unclean:
            yield "the failure of one broker may lose records that were acknowledged"


def segment_seconds(settings: Settings) -> float:
    """Return how long a segment should last: an hour, or less if retention is under a day.

    Kafka expires and compacts whole segments, so a record may stay this much longer.
    """
    return max(1, min(3600, min(settings.retention_days, settings.raw_retention_days) * 3600))


def retention_days(config: Values) -> float:
    """Return a topic's retention in days, which is infinite if it has no limit."""
    milliseconds = int(config["retention.ms"])
    return milliseconds / _DAY_MS if milliseconds >= 0 else float("inf")


def wanted_config(settings: Settings, topic: Topic, replicas: int = 1) -> Wanted:
    """Return the configuration that a topic with this many replicas should have."""
    days = settings.raw_retention_days if topic == "browse" else settings.retention_days
    policy = "compact" if topic in TABLES else "compact,delete" if topic in RESULTS else "delete"
    # A producer's clock must not decide when a record arrived or when it expires.
    needs = {"cleanup.policy": policy, "message.timestamp.type": "LogAppendTime"}
    spans = [round(segment_seconds(settings) * 1000), *_USUAL_SPANS_MS]
    wishes: dict[str, list[object]] = {"segment.ms": [*spans]}
    if topic not in TABLES:
        needs["retention.ms"] = str(round(days * _DAY_MS))
        wishes["retention.bytes"] = [-1]
    if policy != "delete":
        wishes["max.compaction.lag.ms"] = [*spans]
        wishes["delete.retention.ms"] = [TOMBSTONE_MS]
    if topic == "browse" or policy != "delete":
        # Room above an event's limit, so that an oversized one is named in `failed`.
        max_bytes = 2 * MAX_EVENT_BYTES if topic == "browse" else MAX_RECORD_BYTES
        wishes["max.message.bytes"] = [max_bytes, *_USUAL_RECORD_BYTES]
    if replicas >= 3:
        wishes["min.insync.replicas"] = [2]
    if replicas > 1:
        wishes["unclean.leader.election.enable"] = ["false"]
    return Wanted(topic, needs, {name: list(map(str, values)) for name, values in wishes.items()})


def _mib(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


def _hours(milliseconds: int) -> str:
    return f"{milliseconds / _HOUR_MS:,.0f} hours"
