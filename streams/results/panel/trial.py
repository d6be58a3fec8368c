"""Finds whom a draft of an item would reach.

The real matcher reads every interest in the range, so a trial takes time and runs in the pool.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from clustering.interests.theme_keys import theme_key
from streams.catalog.catalog import Catalog
from streams.catalog.items import Item
from streams.catalog.reading import items_of
from streams.catalog.remarks import CatalogError, Remark
from streams.records.results import DayInterests, RecommendedItem
from streams.results.counting import ground_bits
from streams.results.database import ResultsDatabase
from streams.results.panel.audience import Audience
from streams.results.panel.matches import FLOORS, reaching, users_reached
from streams.results.panel.panel import Panel
from streams.results.panel.scan import Finding, Scan, Scans
from streams.settings import Settings
from streams.stages.pipeline import Pipeline
from streams.stages.recommend import has_room, rivals_without

DRAFT_FIELDS = (
    "title",
    "description",
    "keywords",
    "negative_keywords",
    "categories",
    "negative_categories",
    "match",
    "min_strength",
    "replaces",
)
"""The cells of a catalog's row that a draft may have, and the id of the item that it replaces."""
# A draft is named in remarks by this much of its title.
_NAME_CHARS = 30


class Draft(NamedTuple):
    """An item that is not in the catalog yet."""

    item: Item
    floor: float
    """The least strength at which it is recommended."""
    original: Item | None
    """The catalog's item whose product it would replace, and so does not compete with."""

    @classmethod
    def of(cls, cells: Mapping[str, str], settings: Settings, catalog: Catalog) -> "Draft":
        """Read the cells as those of a catalog's row. Raises CatalogError."""
        row = {name: cells.get(name, "").strip() for name in DRAFT_FIELDS}
        original = catalog.by_id.get(replaces := row.pop("replaces"))
        row["id"] = " ".join(row["title"].split())[:_NAME_CHARS] or "draft"
        items, mistakes = items_of([(0, row)], {name: name for name in row}, settings)
        if replaces and original is None:
            mistakes.append(Remark("no_original", {"id": replaces}, column="replaces"))
        if mistakes:
            raise CatalogError("the draft", mistakes)
        return cls(items[0], items[0].floor(settings.matching.min_strength), original)

    def at_lowest_floor(self) -> "Draft":
        """Return the draft that is matched for this one. Its matches serve every higher floor."""
        item = self.item.model_copy(update={"min_strength": None})
        return Draft(item, min(self.floor, *FLOORS), self.original)


async def trial_of(scans: Scans, draft: Draft, panel: Panel) -> Scan:
    """Return the scan that matches a draft with the panel's days. It serves every floor."""
    return await scans.of(panel, _try, draft.at_lowest_floor(), panel.catalog.version)


class Tried:
    """What a draft's trial has found so far."""

    def __init__(self, panel: Panel, trial: Scan) -> None:
        self._panel, self._found = panel, trial.found(panel)

    def matches(self, floor: float, *, is_placed: bool) -> str:
        """Return the draft's matches that reach a floor.

        With `is_placed`, return only those by which it would have been recommended: for each user
        and day, the best that has room.
        """
        matches = reaching(self._found, floor)
        if not is_placed:
            return matches
        return f"""from ({matches}) where has_room
            qualify row_number() over (partition by day, user order by score desc, rank) = 1"""

    def reach_by_floor(
        self, audience: Audience, floor: float, *, is_placed: bool
    ) -> dict[float, int]:
        """Count the audience's users that the draft reaches at each of `FLOORS`, and at `floor`."""
        return {
            each: users_reached(self._panel, audience, self.matches(each, is_placed=is_placed))
            for each in sorted({*FLOORS, floor})
        }


def _try(
    pipeline: Pipeline, draft: Draft, path: Path, user_ids: Sequence[str], days: Sequence[str]
) -> list[Finding]:
    """Match a draft with these users' days. This is a pool's job."""
    matcher = Catalog([draft.item]).matcher(pipeline.reader.analyser, pipeline.settings)
    matches = []
    with closing(ResultsDatabase.reopen(path)) as database:
        for reader, user_id in enumerate(user_ids):
            stored = database.day_interests(user_id, days[0], days[-1])
            # One call for all of a user's days takes hardly longer than one for an interest.
            interests = [each for day in stored for each in day.interests]
            weighed = iter(matcher.weigh(interests, 0, len(pipeline.catalog.items)))
            for day in stored:
                suited = [
                    (interest, match)
                    for interest in day.interests
                    if (match := next(weighed)) and match.strength >= draft.floor
                ]
                if not suited:
                    continue
                rivals = _rivals(pipeline, database, day, draft.original)
                for interest, match in suited:
                    score = round(interest.weight * match.strength, 6)
                    found = Finding(
                        reader=reader,
                        day=str(day.day),
                        rank=interest.id,
                        key=theme_key(interest),
                        score=score,
                        strength=match.strength,
                        grounds=ground_bits(match.by),
                        has_room=has_room(rivals, interest.label, score),
                    )
                    matches.append(found)
    return matches


def _rivals(
    pipeline: Pipeline, database: ResultsDatabase, day: DayInterests, original: Item | None
) -> list[RecommendedItem]:
    """Return the items of a day's recommendation, as they would be without a draft's original."""
    ids = {each.id for each in pipeline.catalog.variants[original.product]} if original else set()
    for stored in database.recommendations(day.user_id, str(day.day), str(day.day)):
        if original and any(item.id in ids for item in stored.items):
            return rivals_without(pipeline, stored, day.interests, original)
        return stored.items
    return []
