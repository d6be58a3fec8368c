"""Chooses the keywords and phrases that describe a cluster. `naming` picks its label among them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.interests.interest import Keyword
from clustering.text.rarity import RARE_ENOUGH
from clustering.text.reading import FORM, INFLECTED, SENSITIVE, SEPARATOR, Form
from clustering.text.scripts import ANY_HAN, ANY_HANGUL, CJK
from clustering.text.terms.counts import best_spelling
from clustering.vectors.term_table import TermTable

MAX_KEYWORDS = 10
MAX_PHRASES = 3
# Keywords are chosen among this many of the best names.
_CANDIDATES = 60
# The power to which a page's weight for a term is taken, so that no one page decides.
_PER_PAGE = 0.55
# This many of the best names also get the scores of the words that contain them.
_POOLED = 20
# A page names what matters to it in its headline, or among this many first terms.
_FIRST_TERMS = 10
# What a term gains by standing early on its page falls to 1/e over this many terms.
_EARLY_TERMS = 5
# A phrase repeats another if they have this share of the shorter one's words in common.
_SAME_PHRASE = 0.7

# These are the factors by which a term is a better or a worse name than its weight says.
_IN_HEADLINE = 2.5
# On a page without a headline, the first term gains this much.
_EARLY_BONUS = 4
_REPEATED_COMPOUND = 1.4
_ONE_LETTER = 0.5
_VERB = 0.3
_PIECE_OF_A_NAME = 0.75
_ONLY_INFLECTED = 0.6
# A name gains with the root of its length, up to this many letters.
_FULL_LETTERS = 5


class Description(NamedTuple):
    """The words for a cluster of documents, whose label is its first free keyword."""

    label: str
    keywords: list[Keyword]
    phrases: list[str]


class Usages:
    """Each term over all pages of each cluster, as arrays in order of cluster and term.

    An index into these arrays is a place. A term scores by weighing much,
    and above all by doing so on many of the pages.
    """

    def __init__(self, table: TermTable, clusters: Sequence[Sequence[int]]) -> None:
        cluster_of = np.full(len(table), len(clusters))
        for number, pages in enumerate(clusters):
            cluster_of[pages] = number
        codes = cluster_of[table.page] * len(table.keys) + table.column
        self.table, self._rows = table, np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[self._rows], prepend=-1))
        self.first_rows = first_rows = self._rows[starts]

        def gather(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
            return np.asarray(combine.reduceat(values[self._rows], starts))

        self.cluster_sizes = list(map(len, clusters))
        self._edges = np.append(starts, len(codes))
        self.column, self.pages = table.column[first_rows], np.diff(self._edges)
        self.times, self.form = gather(np.add, table.times), gather(np.maximum, table.traits & FORM)
        lengths = np.sqrt(table.sum_by_page(table.salience**2))
        self._weights = table.salience / lengths[table.page] * _fitness(table)
        score = gather(np.add, self._weights**_PER_PAGE) ** (1 / _PER_PAGE)
        score *= np.where(gather(np.minimum, table.traits & INFLECTED), _ONLY_INFLECTED, 1)
        self.score = score.round(9)
        self.is_allowed = gather(np.maximum, table.traits & SENSITIVE) == 0
        self.is_avoided = 2 * gather(np.add, table.is_avoided.astype(np.int32)) >= self.pages
        self.in_headline = gather(np.maximum, table.in_headline)
        self.is_prominent = self.in_headline | (gather(np.minimum, table.position) < _FIRST_TERMS)
        self.is_name = (self.form >= Form.NAME) | (self.form == Form.NEIGHBOURS) & (self.times > 1)
        self.bounds = np.searchsorted(cluster_of[table.page[first_rows]], range(len(clusters) + 1))

    def pooled_scores(self, best: Integers, words: Integers) -> Floats:
        """Return the scores of the `best` terms, each with those of the `words` that contain it.

        A dictionary has 印度人 and 러시아군 as whole words, but they speak for 印度 and 러시아.
        """
        table, scores = self.table, self.score[best]
        keys = list(map(table.keys.__getitem__, self.column[words].tolist()))
        every = SEPARATOR.join(keys)
        for number, column in enumerate(self.column[best].tolist()):
            key = table.keys[column]
            is_root = len(key) > 1 and (ANY_HAN.match(key) or ANY_HANGUL.match(key))
            if is_root and every.count(key) > 1:
                family = words[[key in other for other in keys]].tolist()
                rows = np.concatenate(list(map(self.rows, family)))
                by_page = np.bincount(table.page[rows], self._weights[rows])
                by_page = by_page[by_page > 0]
                scores[number] = round((by_page**_PER_PAGE).sum() ** (1 / _PER_PAGE), 9)
        return np.asarray(scores)

    def rows(self, place: int) -> Integers:
        """Return the table's rows of a term, one for each page of the cluster that has it."""
        return self._rows[self._edges.item(place) : self._edges.item(place + 1)]

    def spelling(self, place: int) -> str:
        """Return the spelling by which the cluster's pages show a term best."""
        table, rows = self.table, self.rows(place)
        uses = table.spellings(rows), table.traits[rows].tolist(), table.times[rows].tolist()
        return best_spelling(zip(*uses, strict=True))


class Names:
    """The terms of one cluster that could be its keywords."""

    def __init__(self, usages: Usages, cluster: int, *, sensitive_too: bool = False) -> None:
        table = usages.table
        start, end = usages.bounds[cluster : cluster + 2]
        # Ties go to the term that the cluster uses first, so that other clusters have no say.
        places = start + np.argsort(usages.first_rows[start:end])
        places = places[usages.is_allowed[places] | sensitive_too]
        self.has_terms = len(places) > 0
        """Whether any term is allowed, even if only one that the pages avoid."""
        self.has_headline = bool(usages.in_headline[places].any())
        self.avoided = _avoided_stems(usages, places)
        places = places[~usages.is_avoided[places]]
        words = places[table.sizes[usages.column[places]] == 1]
        if usages.is_name[places].any():
            places = places[usages.is_name[places]]
        places = places[np.argsort(-usages.score[places], kind="stable")]
        scores = usages.score[places]
        scores[:_POOLED] = usages.pooled_scores(places[:_POOLED], words)
        keys = list(map(table.keys.__getitem__, usages.column[places].tolist()))
        self._usages, self._cluster = usages, cluster
        self._places = dict(zip(keys, places.tolist(), strict=True))
        self._scores = self._uncut(_best_first(dict(zip(keys, scores.tolist(), strict=True))))

    def keywords(self, is_allowed: Callable[[str], bool] | None = None) -> list[Keyword]:
        """Choose keywords that share no word, among all names or those whose key is allowed."""
        names, best = self._places, list(islice(filter(is_allowed, self._scores), _CANDIDATES))
        compounds = [f" {key} " for key in self._scores if " " in key]
        top = max(map(self._scores.__getitem__, best), default=0)
        keywords: list[Keyword] = []
        used: set[str] = set()
        for key in best:
            if not used.isdisjoint(key.split()):
                continue
            padded = f" {key} "
            longer = [other[1:-1] for other in compounds if padded in other and other != padded]
            longer = [
                other for other in filter(is_allowed, longer) if used.isdisjoint(other.split())
            ]
            name = _full_name(key, longer, names, self._usages) if longer else key
            spelling = self._usages.spelling(names[name])
            if not _repeats(spelling, keywords):
                used.update(name.split())
                weight = max(round(self._scores[key] / top, 3), 0.001)
                keywords.append(Keyword(term=spelling, weight=weight, stems=name))
            if len(keywords) == MAX_KEYWORDS:
                break
        return keywords

    def features(self, keywords: Sequence[Keyword]) -> dict[str, Floats]:
        """Return how the cluster's pages use each of some keywords."""
        table, places = self._usages.table, [self._places[each.stems] for each in keywords]
        rows, pages = list(map(self._usages.rows, places)), self._usages.pages[places]
        size = self._usages.cluster_sizes[self._cluster]
        earliness = [np.exp(-table.position[each] / _EARLY_TERMS).sum() for each in rows]
        return {
            "share of pages": pages / size,
            "uses on a page": np.log(self._usages.times[places] / pages),
            "earliness": np.array(earliness) / size,
        }

    def _uncut(self, scores: dict[str, float]) -> dict[str, float]:
        """Return the scores without names that are cut short, and with their starts halved.

        "Handmade Stoneware Coffee" is cut short if it always goes on to "Mug".
        """

        def times(key: str) -> int:
            return int(self._usages.times.item(self._places[key]))

        triples = [key for key in scores if key.count(" ") == 2 and key.isascii()]
        going_on = {key.rpartition(" ")[0]: times(key) for key in triples}
        cut = {key for key in triples if going_on.get(key.partition(" ")[2], 0) >= times(key)}
        if not cut or len(cut) == len(scores):
            return scores
        whole = {key: score for key, score in scores.items() if key not in cut}
        for key in cut:
            for start in (key.partition(" ")[0], key.rpartition(" ")[0]):
                if start in whole and times(start) == times(key):
                    whole[start] /= 2
        return _best_first(whole)


def describe(table: TermTable, clusters: Sequence[Sequence[int]]) -> list[Description]:
    """Describe clusters of a table's pages. Labels differ, and earlier clusters choose first."""
    usages, taken, descriptions = Usages(table, clusters), set[str](), []
    for number, pages in enumerate(clusters):
        keywords = Names(usages, number).keywords()
        label = free_label([keyword.term for keyword in keywords], taken)
        taken.add(label.casefold())
        descriptions.append(Description(label, keywords, phrases(table, pages, keywords)))
    return descriptions


def free_label(
    names: list[str], taken: Collection[str], form: Callable[[str], str] = str.casefold
) -> str:
    """Return the first name whose `form` is not taken. Without names it is empty."""
    if not names:
        return ""
    numbered = (f"{names[0]} ({number})" for number in count(2))
    return next(label for label in chain(names, numbered) if form(label) not in taken)


def _avoided_stems(usages: Usages, places: Integers) -> list[str]:
    """Return the words that the pages do without, unless they say so only in passing."""
    places = places[usages.is_avoided[places]]
    columns = usages.column[places[usages.is_prominent[places] | (usages.times[places] > 1)]]
    return [usages.table.keys[column] for column in columns[usages.table.sizes[columns] == 1]]


def _best_first(scores: dict[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=itemgetter(1), reverse=True))


def _fitness(table: TermTable) -> np.ndarray:
    """Return how much better or worse than its weight each term is as a name for its page."""
    chars = np.fromiter(map(len, table.keys), np.int32)[table.column]
    earliness = np.exp(-table.position / _EARLY_TERMS)
    has_headline = (table.sum_by_page(table.in_headline) > 0)[table.page]
    return np.asarray(
        np.minimum(1, RARE_ENOUGH / table.rarity)
        # A page names its subject in its headline, or else in its first words.
        * np.where(
            has_headline, np.where(table.in_headline, _IN_HEADLINE, 1), 1 + _EARLY_BONUS * earliness
        )
        * np.minimum(chars, _FULL_LETTERS) ** 0.5
        * np.where(~table.is_word & (table.times > 1), _REPEATED_COMPOUND, 1)
        * np.where(chars == 1, _ONE_LETTER, 1)
        * np.where(table.traits & FORM == Form.VERB, _VERB, 1)
        * np.where(table.traits & FORM == Form.PIECE, _PIECE_OF_A_NAME, 1)
    )


def _repeats(spelling: str, keywords: list[Keyword]) -> bool:
    """Tell whether a name is part of a keyword or holds one, as アイスクリーム holds アイス."""
    others = (keyword.term for keyword in keywords if not keyword.term.isascii())
    return not spelling.isascii() and any(spelling in each or each in spelling for each in others)


def _full_name(key: str, longer: list[str], names: dict[str, int], usages: Usages) -> str:
    """Return the compound in which the pages mostly use a word: 機械学習 for 機械."""
    times, pages, form = usages.times.item, usages.pages.item, usages.form.item
    word, spelling = names[key], usages.spelling
    if form(word) == Form.PERSON:
        # People are named in full once and in short after that, so only full names compete.
        people = {name: times(names[name]) for name in longer if form(names[name]) == Form.PERSON}
        full = next((name for name in people if people[name] * 2 > sum(people.values())), key)
        if people and CJK.match(key):
            return full
        # A capital is a weaker sign than a tagger's word: Aceh is not short for Central Aceh.
        if pages(names[full]) * 2 > pages(word):
            key, word = full, names[full]
            longer = [name for name in longer if f" {key} " in f" {name} "]
        if key.isascii():  # San Diego Chargers, but not "Chargers receiver"
            longer = [n for n in longer if not any(map(str.islower, spelling(names[n]).split()))]
    usual = (
        name
        for name in longer
        if times(names[name]) * 2 > times(word) and pages(names[name]) * 2 > pages(word)
    )
    return max(usual, key=len, default=key)


def phrases(table: TermTable, pages: Sequence[int], keywords: list[Keyword]) -> list[str]:
    """Return the phrases that hold the best keywords, and that several pages have."""
    padded = [(f" {keyword.stems} ", keyword.weight) for keyword in keywords]
    scores: defaultdict[tuple[str, str], float] = defaultdict(float)
    for page in pages:
        for text, keys, sentence in table.readings[page].phrases:
            if sentence not in table.left_out[page]:
                spaced = f" {keys} "
                scores[text, keys] += sum([weight for key, weight in padded if key in spaced])
    chosen: dict[str, set[str]] = {}
    for (text, keys), score in sorted(scores.items(), key=lambda each: -each[1]):
        words = set(keys.split())
        if len(chosen) == MAX_PHRASES or not score:
            break
        if all(
            len(words & other) < min(len(words), len(other)) * _SAME_PHRASE
            for other in chosen.values()
        ):
            chosen[text] = words
    return list(chosen)
