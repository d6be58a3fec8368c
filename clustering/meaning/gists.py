"""Writes a gist of each of a day's pages, which the model reads since their text is not kept."""

from collections.abc import Collection, Iterable, Sequence
from heapq import nlargest

import numpy as np

from clustering.arrays import Integers, Matrix
from clustering.meaning.model import Model
from clustering.meaning.spaces import Latents, blend
from clustering.text.memo import Memo
from clustering.text.rarity import RARE_ENOUGH
from clustering.text.reading import AVOIDED, SENSITIVE
from clustering.text.terms.avoided import without_avoided
from clustering.vectors.term_table import TermTable

# So many of its most typical pages stand for a cluster.
_SAMPLE_PAGES = 2
# A page is typical by its likeness to these first pages, so a growing cluster keeps its sample.
_FIRST_PAGES = 16
# In UTF-8, this is 80 characters of Japanese, or a whole title in English.
_HEADLINE_BYTES = 240
# A gist has at most this many words after its headline.
_GIST_WORDS = 25
# A gist's words are taken from this many of the best, since some stand in its headline already.
_CANDIDATE_WORDS = 105


class GistWriter:
    """Writes the gists of a table's pages: a page's headline, and then its other main words."""

    def __init__(
        self, table: TermTable, titles: Sequence[dict[int, str]], *, sensitive_too: bool
    ) -> None:
        """Take the pages' terms, and each page's title as its sentences by their hashes."""
        self.table, self._titles, self._sensitive_too = table, titles, sensitive_too
        self.rarity = np.minimum(table.rarity, RARE_ENOUGH)
        # The judge of sensitive pages reads every word. No other gist has those that are avoided.
        self._is_usable = table.is_word & (
            sensitive_too | (table.traits & (SENSITIVE | AVOIDED) == 0)
        )

    def gist(self, page: int) -> str:
        headline, rows = self.headline(page), self.word_rows(page)
        rows = rows[np.argsort(-self.table.times[rows] * self.rarity[rows], kind="stable")]
        rows = rows[:_CANDIDATE_WORDS]
        words = zip(rows.tolist(), self.table.spellings(rows), strict=True)
        main = [(row, word) for row, word in words if word not in headline][:_GIST_WORDS]
        return " ".join([headline, *(word for _, word in sorted(main))]).strip()

    def word_rows(self, page: int) -> Integers:
        """Return the table's rows with the single words that the page's gist may hold."""
        rows = self.table.rows_of(page)
        return np.asarray(rows.start + np.flatnonzero(self._is_usable[rows]))

    def headline(self, page: int) -> str:
        """Return the title as it was read: without the site's name, and without boilerplate."""
        table, reading = self.table, self.table.readings[page]
        barred: Collection[int] = table.left_out[page]
        if not self._sensitive_too:
            barred = {*barred, *(each.sentence for each in reading.mentions if not each.is_hint)}
        kept = (
            sentence
            for key, sentence in self._titles[page].items()
            if key in reading.sentences and key not in barred
        )
        headline, rows = " ".join(kept), table.rows_of(page)
        avoided = rows.start + np.flatnonzero(table.is_avoided[rows] & table.is_word[rows])
        if len(avoided) and not self._sensitive_too:
            headline = without_avoided(headline, table.spellings(avoided))
        return headline.encode(errors="replace")[:_HEADLINE_BYTES].decode(errors="ignore")


class Gists(GistWriter):
    """The gists by which clusters get their meaning. They hold no sensitive word."""

    def __init__(
        self,
        model: Model,
        table: TermTable,
        titles: Sequence[dict[int, str]],
        clusters: Sequence[Sequence[int]],
        similarity: Matrix,
    ) -> None:
        super().__init__(table, titles, sensitive_too=False)
        self.model = model
        self._texts = Memo[int, str](self.gist)
        self.latents = Memo[str, Latents](lambda text: model.latents([text])[text])
        self._typicality = np.zeros(len(table))
        for pages in clusters:
            if len(pages) > _SAMPLE_PAGES:
                first = pages[:_FIRST_PAGES]
                self._typicality[first] = similarity[np.ix_(first, first)].sum(axis=1)

    def sample(self, pages: Sequence[int]) -> tuple[int, ...]:
        """Return the pages that stand for a cluster: its most typical ones."""
        return tuple(nlargest(_SAMPLE_PAGES, pages, key=self._typicality.item))

    def prepare(self, pages: Iterable[int], others: Iterable[str]) -> None:
        """Encode together the pages and other texts that will be asked about, which is quicker."""
        texts = [*(self._texts[page] for page in pages), *others]
        self.latents.update(self.model.latents(text for text in texts if text not in self.latents))

    def latent(self, pages: Sequence[int]) -> Latents:
        """Return the mean latent of these pages' gists."""
        return blend([self.latents[self._texts[page]] for page in pages])
