"""Learns the kinds of goods, services and subjects from the examples in kinds/."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from clustering.arrays import Flags, Floats, Integers
from clustering.matching import interest_table, item_tags
from clustering.matching.item_tags import ItemText, stem_finder
from clustering.matching.kind_names import name_tag
from clustering.matching.kinds import DIRECTION_LENGTH, Kinds
from clustering.matching.tags import named_tag, word_tag
from clustering.meaning.encoder import scaled
from fitting.relevance.judged import Judged, item_numbers
from fitting.relevance.sources import Sources, named_lines

# The department of reading for which nobody advertises.
_UNSOLD = "news"
# The department in which a place is what is sold.
_TRAVEL = "travel-leisure"
# The projection keeps this many directions. More would gain next to nothing.
_DIMENSIONS = 160
# What is added to each variance within kinds, as a share of their mean, so that none is near 0.
_SHRINKAGE = 0.3
# A word's weight for a kind falls with the number of kinds that have it, and this many more.
_PRIOR_KINDS = 3
# A word in a kind's list counts as this many uses.
_LISTED_USES = 2
# A kind has only a dozen examples, so this share of its direction is that of its whole market.
_SAY_OF_MARKET = 0.4

Name = TypeVar("Name")


class Kind(NamedTuple):
    department: str
    market: str
    name: str


class Example(NamedTuple):
    kind: Kind
    sort: str
    """It is "page" or "item", or "words" or "names" for a list, which the model does not read."""
    text: str


def examples() -> list[Example]:
    """Return all examples, in the order of their kinds. A kind's name counts as an item."""
    found = []
    for file in (files("fitting.relevance") / "kinds").iterdir():
        kind = Kind(file.name.removesuffix(".txt"), "", "")
        for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
            if line.startswith("="):
                kind = kind._replace(market=line.removeprefix("= "))
            elif line.startswith("["):
                kind = kind._replace(name=line.strip("[]"))
                found.append(Example(kind, "item", kind.name))
            else:
                found.append(Example(kind, *line.split(" ", 2)[1:]))
    return sorted(found)


def fit_kinds(sources: Sources) -> Kinds:
    """Return the classifier, with a sharpness that is still to be fitted."""
    known = examples()
    numbers = {kind: n for n, kind in enumerate(dict.fromkeys(each.kind for each in known))}
    markets = _starts([(kind.department, kind.market) for kind in numbers])
    departments = _starts([department for department, _ in markets])

    texts = [each for each in known if each.sort in ("page", "item")]
    vectors = sources.vectors([e.text for e in texts], [e.sort == "page" for e in texts])
    owners = np.array([numbers[each.kind] for each in texts])
    projection = _projection(vectors.astype(float), owners)

    stems = stem_finder(sources.pipeline.reader.analyser)
    uses = Counter[tuple[int, int]]()
    for kind, sort, text in (each for each in known if each.sort != "names"):
        for stem in item_tags.words_of(ItemText(text), stems).weights:
            uses[word_tag(stem), numbers[kind]] += _LISTED_USES if sort == "words" else 1

    names = {
        (name_tag(" ".join(reading)), numbers[kind])
        for kind, sort, text in known
        for name in (text.split() if sort == "names" else ())
        for reading in stems(name.replace("+", " "))
    }

    kinds = Kinds(
        kind_tags=np.array([named_tag("kind", "/".join(kind)) for kind in numbers]),
        market_tags=np.array([named_tag("market", "/".join(market)) for market in markets]),
        market_starts=np.array([*markets.values()]),
        department_tags=np.array([named_tag("department", name) for name in departments]),
        department_starts=np.array([*departments.values()]),
        goes_with=_related([market for _, market in markets]),
        is_staple_of=_staples([kind.name for kind in numbers], [market for _, market in markets]),
        is_unsold=np.array([kind.department == _UNSOLD for kind in numbers]),
        is_travel=np.array([kind.department == _TRAVEL for kind in numbers]),
        mean=np.rint(vectors.mean(axis=0)).astype(np.int8),
        projection=np.rint(projection * 127 / np.abs(projection).max()).astype(np.int8),
        directions=np.empty((0, 0), np.int16),
        **_word_entries(uses),
        names=np.array(sorted(names)),
        sharpness=np.full(2, 10.0),
    )
    own = scaled(_means(kinds.projected(vectors).astype(float), owners), DIRECTION_LENGTH)
    market_of = np.searchsorted(kinds.market_starts, range(len(numbers)), "right") - 1
    of_markets = scaled(_means(own, market_of), DIRECTION_LENGTH)
    directions = np.rint((1 - _SAY_OF_MARKET) * own + _SAY_OF_MARKET * of_markets[market_of])
    return replace(kinds, directions=directions.T.astype(np.int16))


def _related(markets: Sequence[str]) -> Flags:
    """Tell for each pair of these markets whether they are one, or stand in one circle."""
    related = np.equal.outer(markets, markets)
    for _, circle in named_lines("circles.txt"):
        is_member = _are_listed(markets, circle)
        related |= np.outer(is_member, is_member)
    return np.asarray(related)


def _staples(kinds: Sequence[str], markets: Sequence[str]) -> Flags:
    """Tell for each of these kinds and markets whether the kind is one of the market's staples."""
    circles, staples = dict(named_lines("circles.txt")), np.zeros((len(kinds), len(markets)), bool)
    for people, needs in named_lines("staples.txt"):
        is_member = _are_listed(markets, circles.get(people, people))
        staples |= np.outer(_are_listed(kinds, needs), is_member)
    return staples


def _are_listed(names: Sequence[str], line: str) -> Flags:
    """Tell for each of these kinds or markets whether a line lists it."""
    if unknown := set(listed := line.split("; ")) - set(names):
        raise ValueError(f"kinds/ has no {unknown.pop()}, which a line lists: {line}")
    return np.isin(names, listed)


def _starts(names: Sequence[Name]) -> dict[Name, int]:
    """Return the position at which each name first stands."""
    return {name: names.index(name) for name in dict.fromkeys(names)}


def _projection(vectors: Floats, owners: Integers) -> Floats:
    """Return the projection of a linear discriminant analysis.

    Each direction is weighted by the share of its variance that lies between kinds.
    """
    means = _means(vectors, owners)
    residuals = vectors - means[owners]
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    whitening = axes / np.sqrt(variances / variances.mean() + _SHRINKAGE)
    between = (means - vectors.mean(axis=0)) @ whitening
    variances, axes = np.linalg.eigh(between.T @ between)
    weighted = whitening @ axes * (variances / (variances + variances.mean()))
    return np.asarray(weighted[:, -_DIMENSIONS:])


def _means(rows: Floats, owners: Integers) -> Floats:
    sums = np.zeros((owners.max() + 1, rows.shape[1]))
    np.add.at(sums, owners, rows)
    return np.asarray(sums / np.bincount(owners)[:, None])


def _word_entries(uses: Mapping[tuple[int, int], int]) -> dict[str, Any]:
    """Weigh each word for each kind, by its uses there. One that many kinds have says little."""
    tags, kinds, counts = np.array(sorted((*entry, count) for entry, count in uses.items())).T
    _, numbers = np.unique(tags, return_inverse=True)
    weights = np.sqrt(counts / (np.bincount(numbers, np.sqrt(counts))[numbers] + _PRIOR_KINDS))
    return {
        "word_tags": tags,
        "word_kinds": kinds.astype(np.int16),
        "word_weights": weights.astype(np.float16),
    }


def with_sharpness(kinds: Kinds, sources: Sources, judged: Sequence[Judged]) -> Kinds:
    """Fit the sharpness at which kinds and markets best tell accepted pairs from the others."""
    stems = stem_finder(sources.pipeline.reader.analyser)
    items = item_numbers(judged)
    sides = [
        (kinds.cosines(vectors), kinds.shared_words(words))
        for vectors, words in (
            (
                np.array([each.interest.vector for each in judged], np.int8),
                [interest_table.words_of(each.interest) for each in judged],
            ),
            (
                sources.vectors([item.gist for item in items], [False] * len(items)),
                [item_tags.words_of(item, stems) for item in items],
            ),
        )
    ]
    rows = [number for number, each in enumerate(judged) for _ in each.verdicts]
    columns = [items[verdict.item] for each in judged for verdict in each.verdicts]
    answers = [verdict.is_accepted for each in judged for verdict in each.verdicts]

    def loss(sharpness: Floats) -> float:
        tried = replace(kinds, sharpness=sharpness)
        theirs, ours = (tried.chances(*side) for side in sides)
        their_markets, our_markets = tried.by_market(theirs), tried.by_market(ours)
        overlaps = np.column_stack(
            [
                (np.sqrt(theirs) @ np.sqrt(ours).T)[rows, columns],
                np.sqrt(their_markets @ our_markets.T)[rows, columns],
                np.sqrt(their_markets @ kinds.goes_with @ our_markets.T)[rows, columns],
            ]
        )
        log_odds = LogisticRegression().fit(overlaps, answers).decision_function(overlaps)
        return -float(roc_auc_score(answers, log_odds))

    options = {"initial_simplex": [[6, 10], [5, 10], [6, 12]], "xatol": 0.5, "fatol": 0.001}
    fit = minimize(loss, kinds.sharpness, method="Nelder-Mead", options=options)
    print(f"Kinds and markets alone tell accepted pairs with an AUC of {-fit.fun:.3f}")
    return replace(kinds, sharpness=fit.x.round(1))
