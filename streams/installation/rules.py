"""Reads and writes the installation's rules on the topic `rules`.

Each rule is one record under the key `kind/id`, so that two writers who change different rules
never undo each other. Each change ends with a record under the bare kind, by which a restore tells
rules that were deleted from rules that were lost or only partly written.
"""

from streams.kafka.broker import Broker
from streams.kafka.table import Table
from streams.records.rules import NO_RULES, RULE_KINDS, Changes, RuleKind, Rules

_WRITTEN = b'{"schema":1}'


class RulesTopic:
    """A view of the topic `rules`, which is as fresh as the last call of `refresh`."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._table = Table(broker, "rules")
        self.rules = NO_RULES

    async def refresh(self) -> Rules:
        """Read the topic to its end. While nothing changes, the same object is returned."""
        if await self._table.refresh() and (rules := self._decoded()) != self.rules:
            self.rules = rules
        return self.rules

    async def change(self, kind: RuleKind, changes: Changes) -> Rules:
        """Write changes in their order, and return the rules that then hold."""
        self.rules.changed(kind, changes)  # It refuses a rule that is too large.
        records = {f"{kind}/{id}": text.encode() if text else None for id, text in changes.items()}
        records[kind] = _WRITTEN
        await self._broker.publish_all("rules", ((k.encode(), v) for k, v in records.items()), 0)
        return await self.refresh()

    def has_written(self, kind: RuleKind) -> bool:
        """Tell whether a change of this kind has ever been written to its end."""
        return kind.encode() in self._table.records

    def written_at(self, kind: RuleKind) -> float:
        """Return when the last change of this kind was written to its end, or 0 if none was."""
        record = self._table.records.get(kind.encode())
        return record.timestamp / 1000 if record else 0

    def _decoded(self) -> Rules:
        """Return the rules that the table holds. Records under other keys are passed over."""
        texts: dict[RuleKind, dict[str, str]] = {}
        for key, record in sorted(self._table.records.items()):
            kind, _, id = key.decode(errors="replace").partition("/")
            if kind in RULE_KINDS:
                of_kind = texts.setdefault(kind, {})
                if id:
                    of_kind[id] = record.value.decode(errors="replace")
        return Rules(texts)
