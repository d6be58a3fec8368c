"""What a real day repeats: a site's furniture on each of its pages, and copies of one page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from clustering.arrays import blocks
from clustering.vectors.term_table import TermTable

# Shares of the words that two pages have between them.
_COPY = 0.8
_RELOAD = 0.5
# Two short titles may have all their words in common, and be different pages.
_MIN_COPY_WORDS = 10
# A sentence is furniture if this share of a site's pages has it, or this many.
_FURNITURE_SHARE = 0.6
_FURNITURE_PAGES = 20
_MIN_WORDS_LEFT = 2


class Provenance(NamedTuple):
    site: str
    url: str
    title: str
    text: str
    """A digest of the page's text, without its title."""


def without_furniture(table: TermTable, sources: Sequence[Provenance]) -> TermTable:
    """A page that would be left with next to nothing stays whole."""

    def is_version(one: int, other: int, shared: float, _: float) -> bool:
        short, long = sorted((sources[one].title, sources[other].title), key=len)
        is_akin = sources[one].site == sources[other].site and short in long
        return _is_reload(sources[one], sources[other]) or (is_akin and shared >= _COPY)

    if not any(_furniture(table, sources, range(len(table)))):
        return table
    # What the versions of one article share is the article, not furniture.
    furniture = _furniture(table, sources, _originals(table, is_version))
    bare = table.without(furniture)
    left = bare.sum_by_page(bare.is_word) >= _MIN_WORDS_LEFT
    kept = [sentences if left[page] else () for page, sentences in enumerate(furniture)]
    return bare if left.all() else table.without(kept)


def without_copies(table: TermTable, sources: Sequence[Provenance]) -> tuple[TermTable, list[int]]:
    """The distinct pages, and which of them stands for each page given."""

    def is_copy(one: int, other: int, shared: float, words: float) -> bool:
        is_alike = shared >= _COPY and words >= _MIN_COPY_WORDS
        return is_alike or _is_reload(sources[one], sources[other])

    originals = _originals(table, is_copy)
    numbers = {page: number for number, page in enumerate(dict.fromkeys(originals))}
    return table.only(list(numbers)), [numbers[page] for page in originals]


def _is_reload(one: Provenance, other: Provenance) -> bool:
    return bool(one.title) and (one.url, one.title) == (other.url, other.title)


def _furniture(
    table: TermTable, sources: Sequence[Provenance], originals: Sequence[int]
) -> list[set[int]]:
    """What most of a site's pages have, and a whole text that it shows under several titles."""
    of_sites = _common(table, [source.site for source in sources], originals)
    of_texts = _common(table, [(source.site, source.text) for source in sources], originals)
    return [site | text if text else site for site, text in zip(of_sites, of_texts, strict=True)]


def _common(
    table: TermTable, groups: Sequence[Hashable], originals: Sequence[int]
) -> list[set[int]]:
    """For each page, the sentences that are common among the articles of its group."""
    articles: defaultdict[Hashable, dict[int, list[int]]] = defaultdict(dict)
    for reading, group, original in zip(table.readings, groups, originals, strict=True):
        articles[group].setdefault(original, []).extend(reading.sentences)
    common: defaultdict[Hashable, set[int]] = defaultdict(set)
    for group, own in articles.items():
        if len(own) > 1:
            least = max(2, min(_FURNITURE_PAGES, _FURNITURE_SHARE * len(own)))
            counts = Counter(sentence for sentences in own.values() for sentence in set(sentences))
            common[group] = {sentence for sentence, count in counts.items() if count >= least}
    return [common[group] for group in groups]


def _originals(table: TermTable, is_same: Callable[[int, int, float, float], bool]) -> list[int]:
    """For each page the first one that is the same, and not itself a copy."""
    if len(table) == 1:
        return [0]
    words = table.matrix(table.is_word.astype(np.float32))
    counts, columns = table.sum_by_page(table.is_word), words.T.tocsr()
    originals, is_original = list(range(len(table))), np.ones(len(table), dtype=bool)
    for block in blocks(len(table)):
        start, common = block.start, (words[block] @ columns).toarray()
        shares = np.tril(common / np.maximum(counts[block, None] + counts - common, 1), start - 1)
        for row in np.flatnonzero(shares.max(axis=1) >= _RELOAD).tolist():
            page = start + row
            for other in np.flatnonzero((shares[row] >= _RELOAD) & is_original).tolist():
                if is_same(page, other, shares[row, other], counts[page]):
                    originals[page], is_original[page] = other, False
                    break
    return originals
