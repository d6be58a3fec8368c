"""The words that describe a cluster: its keywords, and the label among them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from math import hypot, sqrt
from typing import NamedTuple

from clustering.text.terms import Form, Term, commonest

MAX_KEYWORDS = 10
# Past this rarity a word is no better a name for being more obscure.
_RARE_ENOUGH = 3.8

Page = Sequence[Term]


class Keyword(NamedTuple):
    key: str
    spelling: str
    weight: float
    """1 for the cluster's first keyword."""


class Description(NamedTuple):
    label: str
    keywords: list[Keyword]


@dataclass(slots=True)
class _Usage:
    """One term over all pages of a cluster."""

    score: float = 0
    times: int = 0
    pages: int = 0
    form: Form = Form.VERB
    spellings: Counter[str] = field(default_factory=Counter)

    @property
    def is_name(self) -> bool:
        return self.form >= Form.NAME or (self.form == Form.NEIGHBOURS and self.times > 1)


def describe(clusters: Sequence[Sequence[Page]]) -> list[Description]:
    """Describe a day's clusters. Labels differ, and earlier clusters choose first."""
    spread = Counter(term.key for pages in clusters for page in pages for term in page)
    taken: set[str] = set()
    descriptions = []
    for pages in clusters:
        keywords = _keywords(_usages(pages, spread))
        label = _label([keyword.spelling for keyword in keywords], taken)
        taken.add(label.casefold())
        descriptions.append(Description(label, keywords))
    return descriptions


def _usages(pages: Sequence[Page], spread: Counter[str]) -> dict[str, _Usage]:
    """A term scores by weighing much, on many of the pages, and little elsewhere in the day."""
    usages: defaultdict[str, _Usage] = defaultdict(_Usage)
    for page in pages:
        length = hypot(*(term.salience for term in page))
        for term in page:
            usage = usages[term.key]
            usage.score += term.salience / length * _fitness(term)
            usage.times += term.times
            usage.pages += 1
            usage.form = max(usage.form, term.form)
            usage.spellings[term.spelling] += 0 if term.form == Form.VERB else term.times
    for key, usage in usages.items():
        usage.score *= sqrt(usage.pages / spread[key])
    return usages


def _fitness(term: Term) -> float:
    """How much better or worse than its weight a term is as a name for the page."""
    return (
        min(1, _RARE_ENOUGH / term.rarity)
        * (1.5 if term.in_headline else 1)
        * (1.25 if term.size > 1 and term.times > 1 else 1)
        * (0.6 if len(term.spelling) == 1 else 1)
        * (0.3 if term.form == Form.VERB else 1)
    )


def _keywords(usages: dict[str, _Usage]) -> list[Keyword]:
    ranked = sorted(usages, key=lambda key: (-round(usages[key].score, 9), -len(key), key))
    names = [key for key in ranked if usages[key].is_name] or ranked
    compounds = [key for key in names if " " in key]
    keywords: list[Keyword] = []
    for key in names:
        name = _full_name(key, compounds, usages)
        if any(_within(name, other.key) or _within(other.key, name) for other in keywords):
            continue
        weight = round(usages[key].score / usages[names[0]].score, 3)
        keywords.append(Keyword(name, commonest(usages[name].spellings), weight))
        if len(keywords) == MAX_KEYWORDS:
            break
    return keywords


def _full_name(key: str, compounds: list[str], usages: dict[str, _Usage]) -> str:
    """機械学習 for 機械, if the pages mostly use the word so, and 芥川龍之介 for 芥川."""
    longer = [other for other in compounds if other != key and _within(key, other)]
    word = usages[key]
    if word.form == Form.PERSON:
        # People are named in full once and in short after that, so only full names compete.
        people = {name: usages[name].times for name in longer if usages[name].form == Form.PERSON}
        if people:
            return next((name for name in people if people[name] * 2 > sum(people.values())), key)
    usual = (
        name
        for name in longer
        if usages[name].times * 2 > word.times and usages[name].pages * 2 > word.pages
    )
    return max(usual, key=len, default=key)


def _within(key: str, other: str) -> bool:
    return f" {key} " in f" {other} "


def _label(spellings: list[str], taken: set[str]) -> str:
    for spelling in spellings:
        if spelling.casefold() not in taken:
            return spelling
    numbered = (f"{spellings[0]} ({number})" for number in count(2))
    return next(label for label in numbered if label.casefold() not in taken)
