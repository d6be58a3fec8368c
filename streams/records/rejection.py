"""Defines a rejection: an analyst's rule that people with a certain interest do not get an item.

It outlives users' data, so it names the interest by words alone. It holds no id, count or vector.
"""

import logging
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from clustering.text.clean import one_line
from streams.errors import AshiatoError
from streams.records.digest import digest
from streams.records.record import Record
from streams.records.rules import Rules

log = logging.getLogger(__name__)

Product = tuple[str, str]
"""An item's `product`, which all variants of a group have in common."""
Terms = tuple[str, ...]
"""The name and the keywords of a rejected interest, without repeats."""
# Each rejection adds to the cost of every current record.
MAX_REJECTIONS = 1000
# A day's interest has no more keywords either.
MAX_KEYWORDS = 10
MAX_TERM_CHARS = 100
_MAX_ID_CHARS = 500


def _term(given: str) -> str:
    if not any(map(str.isalnum, term := one_line(given))):
        raise ValueError("it has no word")
    return term


_Term = Annotated[str, Field(max_length=MAX_TERM_CHARS), AfterValidator(_term)]


class RejectedInterest(Record):
    """An item, and an interest whose holders are not to get it."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    item: str = Field(min_length=1, max_length=_MAX_ID_CHARS, description="An id of the catalog.")
    interest: _Term = Field(description="The interest's name.")
    keywords: tuple[_Term, ...] = Field(
        default=(), max_length=MAX_KEYWORDS, description="More words for it, the best first."
    )

    @property
    def terms(self) -> Terms:
        return tuple(dict.fromkeys([self.interest, *self.keywords]))


class Rejection(RejectedInterest):
    """A rejection as the installation keeps it."""

    group: str = ""
    """The group that the item had then. The rejection holds for all of its variants."""

    @property
    def product(self) -> Product:
        return self.group, "" if self.group else self.item

    @property
    def id(self) -> str:
        """The same rejection always gets the same id."""
        return digest(self.product, self.terms)

    def as_rule(self) -> str:
        """Return the text under which the installation's rules hold the rejection."""
        return self.model_dump_json()


def problem_of(errors: ValidationError) -> str:
    """Say what is wrong with a rejection that somebody has written."""
    error = errors.errors()[0]
    if not error["loc"]:
        return 'a rejection is a JSON object like {"item": "c17", "interest": "ballet"}'
    if error["type"] == "extra_forbidden":
        return f"there is no field {error['loc'][0]!r:.50}: use item, interest and keywords"
    return f"{error['loc'][0]}: {error['msg'].removeprefix('Value error, ')}"


def rejections_of(rules: Rules) -> list[Rejection]:
    """Return the rejections among the rules, by item. One that cannot be read is left out."""
    rejections = []
    for id, text in rules.of_kind("rejection").items():
        try:
            rejections.append(Rejection.model_validate_json(text))
        except ValidationError:
            log.warning("the rejection %s cannot be read, and has no effect", id)
    return sorted(rejections, key=lambda each: (each.item, each.terms))


def with_rejections(rules: Rules, rejections: Iterable[Rejection]) -> Rules:
    """Return the rules with these rejections added."""
    changed = rules.changed("rejection", {each.id: each.as_rule() for each in rejections})
    if len(changed.of_kind("rejection")) > MAX_REJECTIONS:
        raise AshiatoError(f"there can be at most {MAX_REJECTIONS:,} rejections")
    return changed
