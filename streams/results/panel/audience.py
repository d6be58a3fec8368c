"""Defines an audience: the conditions that some users meet, and others that they do not."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, get_args

from clustering.interests.interest import Intent
from clustering.interests.keyword_keys import loosely
from clustering.meaning import taxonomy
from streams.errors import AshiatoError
from streams.records.segment import MAX_VALUE_CHARS, MAX_VALUES, UNWANTED, WANTED, Segment
from streams.results.panel.panel import Panel

CONDITIONS = (*WANTED, "item", "interest", "unmatched")
"""An interest meets each of these."""
EXCLUSIONS = (*UNWANTED, "not_item")
NARROWINGS = ("on", "via", "with_interest", "with_category")
"""The dashboard's links add these, and every value must hold.

A member must have fitted `on` that day, or `via` that theme. `with_interest` and `with_category`
ask for any interest in that theme or category.
"""
NAMES = (*CONDITIONS, "segment", "intent", *EXCLUSIONS, *NARROWINGS)
# The number of a theme has at most this many digits.
_THEME_DIGITS = 16
_NAMES_WITH_THEMES = ("interest", "unmatched", "via", "with_interest")

_TEXTS = {
    "too_many": f"an audience takes at most {MAX_VALUES} values, "
    f"of {MAX_VALUE_CHARS} characters each",
    "empty": "{value} is empty: give it a value, or leave it out",
    "no_category": "{value!r} is no id or name of the IAB Content Taxonomy 3.1",
    "no_theme": "{value!r} is not the number of an interest",
    "no_intent": "the intent {value!r} is neither shopping nor reading",
    "no_segment": "there is no segment {value!r}",
    "two_items": "several items have the title {value!r}: give the id of one",
    "special": "the category {value} is special, and no interest ever has it",
    "wordless": "the keyword {value!r} holds no word, so it matches only as it is spelled",
    "no_item": "the catalog has no item or group {value!r}, and nobody was recommended one",
}


class Caution(NamedTuple):
    """A remark on one value of an audience. `kind` names its text, here and in the dashboard."""

    kind: str
    value: str = ""

    def __str__(self) -> str:
        return _TEXTS[self.kind].format(value=self.value)


class AudienceError(AshiatoError):
    """An audience was given a value that cannot be used."""

    def __init__(self, kind: str, value: str = "") -> None:
        self.caution = Caution(kind, value)
        super().__init__(str(self.caution))


class Audience(NamedTuple):
    """The conditions that choose some users."""

    values: dict[str, list[str]]
    """The values under each name. A condition's are alternatives, and each name must hold."""
    min_days: int = 1
    """On how many days each condition must have held."""
    min_pages: int = 1
    """With how many pages in all each condition must have held."""

    @classmethod
    def of(
        cls, given: Mapping[str, Iterable[str]], min_days: int = 1, min_pages: int = 1
    ) -> "Audience":
        """Check the given values, and return their audience. A category may be given by name.

        Raises AudienceError, also for a blank value.
        """
        values = {
            name: list(dict.fromkeys(_checked(name, each) for each in stripped))
            for name in NAMES
            if (stripped := list(map(str.strip, given.get(name, ()))))
        }
        if sum(map(len, values.values())) > MAX_VALUES:
            raise AudienceError("too_many")
        return cls(values, min_days, min_pages)

    @classmethod
    def of_segment(cls, segment: Segment) -> "Audience":
        """Return the audience that has a segment's members."""
        values = {name: list(getattr(segment, name)) for name in (*WANTED, *UNWANTED)}
        # Either intent will do, but a member needs an interest even if nothing else is asked.
        values["intent"] = [segment.intent] if segment.intent else list(get_args(Intent))
        given = {name: each for name, each in values.items() if each}
        return cls(given, segment.min_days, segment.min_pages)

    def settled(self, panel: Panel) -> "Audience":
        """Return the audience with ids for the items and segments that were given by name.

        Raises AudienceError for an unknown segment, and for a title of several products.
        """
        finders = {"item": _item_id, "not_item": _item_id, "segment": _segment_id}
        ids = {
            name: list(dict.fromkeys(find(panel, value) for value in self.values[name]))
            for name, find in finders.items()
            if name in self.values
        }
        return self._replace(values=self.values | ids)

    def segments(self, panel: Panel) -> dict[str, "Audience"]:
        """Return the audience of each segment that this one names, by the segment's id."""
        ids = (_segment_id(panel, value) for value in self.values.get("segment", ()))
        return {id: Audience.of_segment(panel.segments[id]) for id in ids}

    def descriptions(self, panel: Panel) -> list[str]:
        """Return the texts of `about`, with those of its segments."""
        audiences = self, *self.segments(panel).values()
        return sorted({text for each in audiences for text in each.values.get("about", ())})

    def __str__(self) -> str:
        parts = (f"{name} {' '.join(given)}" for name, given in self.values.items())
        return " ".join(parts) or "of all"

    def pairs(self) -> list[tuple[str, str]]:
        return [(name, value) for name, given in self.values.items() for value in given]

    def cautions(self, panel: Panel) -> Iterator[Caution]:
        """Yield a caution for each value that is valid, but surely not meant."""
        for name, value in self.pairs():
            if name.endswith("category") and taxonomy.is_special(value):
                yield Caution("special", value)
            if name.endswith("keyword") and not panel.word_keys(value):
                yield Caution("wordless", value)
            if name.endswith("item") and not panel.item_title(_item_id(panel, value)):
                yield Caution("no_item", value)


def _item_id(panel: Panel, given: str) -> str:
    """Return the id or group of the product with this title, unless `given` is an id itself."""
    if panel.item_title(given):
        return given
    title = loosely(given)
    named = {item.group or item.id for item in panel.catalog.items if loosely(item.title) == title}
    if len(named) > 1:
        raise AudienceError("two_items", given)
    return next(iter(named), given)


def _segment_id(panel: Panel, given: str) -> str:
    """Return the id of the segment with this id, or of the only one with this name."""
    if given in panel.segments:
        return given
    named = [id for id, each in panel.segments.items() if loosely(each.name) == loosely(given)]
    if len(named) != 1:
        raise AudienceError("no_segment", given)
    return named[0]


def _checked(name: str, value: str) -> str:
    """Return a value in the form that conditions use. Raises AudienceError."""
    if not value:
        raise AudienceError("empty", name)
    if len(value) > MAX_VALUE_CHARS:
        raise AudienceError("too_many")
    if name.endswith("category"):
        if id := taxonomy.find(value):
            return id
        raise AudienceError("no_category", value)
    if name == "intent":
        if value.lower() in get_args(Intent):
            return value.lower()
        raise AudienceError("no_intent", value)
    is_number = value.isascii() and value.isdigit() and len(value) <= _THEME_DIGITS
    if name in _NAMES_WITH_THEMES and not is_number:
        raise AudienceError("no_theme", value)
    return value
