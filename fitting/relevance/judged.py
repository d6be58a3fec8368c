"""Reads the judged pairs of readers and items: our verdicts, and the public sets' own labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from csv import DictReader
from importlib.resources import files
from itertools import islice
from typing import NamedTuple

import numpy as np

from clustering.interests.interest import Interest
from clustering.interests.merging import MergedInterest
from clustering.matching.interest_table import InterestTable
from clustering.matching.item_tags import ItemText
from clustering.matching.scores import Scores
from clustering.matching.strength import strengths
from fitting.corpora import Row
from fitting.relevance.sources import PAIRS, SCENARIOS, WEEK, Read, Sources

ANSWERS = ("accept", "arguable", "reject")
# The verdicts on a catalog include those on a part of it, which is a catalog too.
_PARTS = {"week/3000": "week/300"}
# A day's verdicts hold for an interest that has at least this share of it.
_MIN_WEIGHT = 0.5
# A pair with a set's own label counts as this many with a verdict, of which there are far more.
_LABEL_WEIGHT = 2
# The sets whose own labels say which items are right, with how many of an interest's best are used.
_LABELLED_SETS = {
    "ads/articles-en": 2,
    "ads/copy-ja": 2,
    "ads/ja-to-en": 2,
    "ads/reviews-en": 2,
    "ads/shop-ja": 2,
    "shelves/goods-en": 8,
    "shelves/goods-ja": 8,
}

_PAIRED_SETS = (f"shelves/goods-en{PAIRS}", f"shelves/goods-ja{PAIRS}")
# So many of an interest's best items are rivals for its places.
_RIVALS = 12


class Verdict(NamedTuple):
    item: ItemText
    catalog_size: int
    is_accepted: bool


class Judged(NamedTuple):
    """An interest with the items that were judged for it."""

    person: str
    interest: Interest
    verdicts: list[Verdict]
    weight: float
    """Interests that share their verdicts are not independent, so each counts for less."""


def verdicts(sources: Sources) -> Iterator[Judged]:
    """Yield the pairs of verdicts.tsv.

    Few real items have keywords. So those in keywords.tsv stand once more, with these.
    """
    keywords = {(row["catalog"], row["item"]): row["keywords"] for row in table("keywords.tsv")}
    pairs: defaultdict[tuple[str, str], list[Verdict]] = defaultdict(list)
    for row in table("verdicts.tsv"):
        name, own = row["catalog"], pairs[row["readers"], row["subject"]]
        for answer in ANSWERS:
            for id in row[answer].split():
                is_in_part = name in _PARTS and id in sources.items(_PARTS[name])
                catalog = sources.items(_PARTS[name] if is_in_part else name)
                own.append(Verdict(catalog[id], len(catalog), answer == "accept"))
                if chosen := keywords.get((name, id)):
                    item = catalog[id]._replace(keywords=tuple(chosen.split(";")))
                    own.append(own[-1]._replace(item=item))
    for readers in sorted({readers for readers, _ in pairs}):
        interests = [each for each in sources.interests(readers) if _counts(readers, each)]
        sharing = Counter(each.subject for each in interests)
        for person, subject, interest in interests:
            if pairs.get((readers, subject)):
                yield Judged(person, interest, pairs[readers, subject], sharing[subject] ** -0.5)


def scenarios(sources: Sources) -> Iterator[Judged]:
    """Yield the pairs of our made-up days, whose items are the ones that are easy to get wrong."""
    rows = sources.rows(SCENARIOS)
    for person, _, interest in sources.interests(SCENARIOS):
        if isinstance(interest, MergedInterest):
            items = rows[int(person)]["items"]
            own = [Verdict(ItemText(title), len(items), items[title]) for title in items]
            yield Judged(person, interest, own, _LABEL_WEIGHT)


def labelled(sources: Sources, scores: Scores) -> Iterator[Judged]:
    """Yield the pairs that these scores like best in the sets that have labels of their own."""
    for name, most in _LABELLED_SETS.items():
        days, items = sources.rows(name), sources.items(name)
        interests = [each for each in sources.interests(name) if _counts(name, each)]
        for (person, _, interest), rows in _best_first(sources, name, interests, scores):
            answers = ((items[r["id"]], _is_right(days[int(person)], r)) for r in rows[:most])
            if own := [Verdict(item, len(items), a) for item, a in answers if a is not None]:
                yield Judged(person, interest, own, _LABEL_WEIGHT)


def rivals(sources: Sources, scores: Scores) -> Iterator[Judged]:
    """Yield the best items for one who looks at two of a shelf, with those of it as accepted.

    Many of the others would be accepted too. So these say only which items should come first.
    """
    for name in _PAIRED_SETS:
        days, items = sources.rows(name), sources.items(name)
        interests = [e for e in sources.interests(name) if type(e.interest) is Interest]
        for (person, _, interest), rows in _best_first(sources, name, interests, scores):
            day = days[int(person)]
            seen = {page["id"] for page in day["pages"]}
            best = islice((row for row in rows if row["id"] not in seen), _RIVALS)
            own = [Verdict(items[r["id"]], len(items), r["shelf"] == day["shelf"]) for r in best]
            yield Judged(day["shelf"], interest, own, 0)


def _best_first(
    sources: Sources, name: str, interests: Iterable[Read], scores: Scores
) -> Iterator[tuple[Read, list[Row]]]:
    """Yield each interest with the rows of a set's items, in the order of their strength."""
    rows, matcher = sources.item_rows(name), sources.catalog_matcher(name.removesuffix(PAIRS))
    for read in interests:
        evidence = matcher.evidence(InterestTable.of([read.interest]), np.arange(len(rows)))
        order = np.argsort(-strengths(evidence, scores)[0], kind="stable")
        yield read, [rows[number] for number in order.tolist()]


def item_numbers(judged: Iterable[Judged]) -> dict[ItemText, int]:
    """Number the distinct items of these pairs."""
    items = dict.fromkeys(verdict.item for each in judged for verdict in each.verdicts)
    return {item: number for number, item in enumerate(items)}


def _is_right(day: Row, item: Row) -> bool | None:
    """Tell whether an item has a day's label. For one of a nearby shelf, return None."""
    if "label" in item:
        return bool(item["label"] == day["label"])
    if item["shelf"] in day["right"]:
        return True
    return None if item["shelf"] in day["near"] else False


def _counts(readers: str, read: Read) -> bool:
    """Tell whether an interest is used. A merged one of a single day would stand twice."""
    days = read.interest.days if isinstance(read.interest, MergedInterest) else None
    if not read.interest.vector:
        return False
    return days != 1 if readers == WEEK else days is None and read.interest.weight >= _MIN_WEIGHT


def table(name: str) -> list[dict[str, str]]:
    """Return the rows of one of our own tab-separated files."""
    lines = (files("fitting.relevance") / name).read_text(encoding="utf-8").splitlines()
    return list(DictReader(lines, delimiter="\t", restval=""))
