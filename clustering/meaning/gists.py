"""What a day's pages are about. Their text is not kept, so the model reads a gist of each."""

from collections.abc import Iterable, Sequence
from heapq import nlargest

import numpy as np

from clustering.arrays import Integers, Matrix
from clustering.meaning.model import Model
from clustering.meaning.spaces import Topics, blend
from clustering.text.memo import Memo
from clustering.text.rarity import RARE_ENOUGH
from clustering.text.reading import SENSITIVE, SEPARATOR
from clustering.vectors.term_table import TermTable

_SAMPLE_PAGES = 2
# A page is typical by its likeness to these first pages, so a growing cluster keeps its sample.
_FIRST_PAGES = 16
_HEADLINE_CHARS, _GIST_WORDS = 80, 25


class Gists:
    """Pages are numbered as in the table. Each is encoded only when it is asked about."""

    def __init__(
        self,
        model: Model,
        table: TermTable,
        titles: Sequence[dict[int, str]],
        clusters: Sequence[Sequence[int]],
        similarity: Matrix,
    ) -> None:
        """A title comes as its sentences, by their hashes."""
        self.model, self.table, self._titles = model, table, titles
        self.rarity = np.minimum(table.rarity, RARE_ENOUGH)
        self._starts = np.searchsorted(table.page, range(len(table) + 1))
        self._is_sensitive = table.traits & SENSITIVE > 0
        self._spellings = Memo[int, list[str]](
            lambda page: table.readings[page].spellings.split(SEPARATOR)
        )
        self.texts = Memo[tuple[int, bool], str](lambda key: self._gist(*key))
        """By page, and by whether they may hold its sensitive words."""
        self.topics = Memo[str, Topics](lambda text: model.topics([text])[text])
        self._typicality = np.zeros(len(table))
        for pages in clusters:
            if len(pages) > _SAMPLE_PAGES:
                first = pages[:_FIRST_PAGES]
                self._typicality[first] = similarity[np.ix_(first, first)].sum(axis=1)

    def sample(self, pages: Sequence[int]) -> tuple[int, ...]:
        """The pages of a cluster that stand for it."""
        return tuple(nlargest(_SAMPLE_PAGES, pages, key=self._typicality.item))

    def prepare(
        self, pages: Iterable[int], others: Iterable[str] = (), *, sensitive_too: bool
    ) -> None:
        """Encode together the pages and other texts that will be asked about, which is quicker."""
        texts = [*(self.texts[page, sensitive_too] for page in pages), *others]
        self.topics.update(self.model.topics(text for text in texts if text not in self.topics))

    def topic(self, pages: Sequence[int], *, sensitive_too: bool) -> Topics:
        return blend([self.topics[self.texts[page, sensitive_too]] for page in pages])

    def word_rows(self, page: int, *, sensitive_too: bool = False) -> Integers:
        """The table's rows with the page's single words."""
        rows = np.arange(self._starts[page], self._starts[page + 1])
        return rows[self.table.is_word[rows] & (sensitive_too | ~self._is_sensitive[rows])]

    def spellings(self, rows: Integers) -> list[str]:
        places = zip(
            self.table.page[rows].tolist(), self.table.position[rows].tolist(), strict=True
        )
        return [self._spellings[page][position] for page, position in places]

    def _gist(self, page: int, sensitive_too: bool) -> str:
        """The headline, and then the page's other main words in their order."""
        headline = self._headline(page, sensitive_too)
        rows = self.word_rows(page, sensitive_too=sensitive_too)
        rows = rows[np.argsort(-self.table.times[rows] * self.rarity[rows], kind="stable")]
        rows = rows[: _GIST_WORDS + _HEADLINE_CHARS]
        words = zip(rows.tolist(), self.spellings(rows), strict=True)
        main = [(row, word) for row, word in words if word not in headline][:_GIST_WORDS]
        return " ".join([headline, *(word for _, word in sorted(main))]).strip()

    def _headline(self, page: int, sensitive_too: bool) -> str:
        """The title as it was read: without the site's name, and without furniture."""
        reading = self.table.readings[page]
        barred = set(self.table.left_out[page])
        if not sensitive_too:
            barred |= {mention.sentence for mention in reading.mentions if not mention.is_hint}
        kept = (
            sentence
            for key, sentence in self._titles[page].items()
            if key in reading.sentences and key not in barred
        )
        return " ".join(kept)[:_HEADLINE_CHARS]
