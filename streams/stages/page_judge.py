"""Gathers the evidence on single pages, and judges each by it."""

from collections.abc import Iterator, Sequence

from clustering.meaning.gists import GistWriter
from clustering.meaning.model import Model, without_generic_words
from clustering.privacy.evidence import Evidence
from clustering.privacy.first_stage import is_cleared
from clustering.privacy.headings import heading_mentions, title_sentences
from clustering.privacy.other_senses import (
    everyday_titles,
    lone_hint,
    sense_features,
    shipped_probe,
)
from clustering.privacy.scores import shipped_scores
from clustering.privacy.sensitive import PageVerdict, judge_page, strictest
from clustering.privacy.sensitive_words import sensitive_entries
from clustering.shared_cache import fingerprint
from clustering.text.analyser import Analyser
from clustering.text.lexicon import Sense
from clustering.text.memo import Memo
from clustering.text.reading import SEPARATOR
from clustering.vectors.term_table import TermTable
from streams.model.loading import load_model
from streams.records.page import Page
from streams.stages import recent
from streams.stages.masking import masked
from streams.stages.page_reader import PageReader


class PageJudge:
    """Judges each of these pages by itself, and only once. None of them may be skipped."""

    def __init__(self, reader: PageReader, pages: Sequence[Page]) -> None:
        self._reader, self._meaning = reader, reader.settings.meaning
        entries = sensitive_entries(reader.sensitive_words)
        self._own_entries = {entry.text for entry in entries if entry.sense is Sense.SENSITIVE}
        self._keys = {
            page.event_id: fingerprint(
                (reader.name, page.url, page.title, page.language, page.reading)
            )
            for page in pages
        }
        evidence = recent.DAYS.recall(
            [("evidence", self._keys[page.event_id]) for page in pages],
            lambda numbers: self._gathered([pages[number] for number in numbers]),
        )
        self._evidence = dict(zip((page.event_id for page in pages), evidence, strict=True))
        self._by_lists = Memo[str, PageVerdict](self._verdict_by_lists)
        self._by_model: dict[str, PageVerdict] = {}

    def lists_suffice(self, page: Page) -> bool:
        """Tell whether the cascade's first stage clears a page."""
        return is_cleared(self._evidence[page.event_id], self._by_lists[page.event_id])

    def verdicts(self, pages: Sequence[Page]) -> list[PageVerdict]:
        if not (pages and (model := load_model(self._meaning))):
            return [self._by_lists[page.event_id] for page in pages]
        new = [page for page in pages if page.event_id not in self._by_model]
        verdicts = recent.DAYS.recall(
            [("by model", self._keys[page.event_id], page.subject_odds) for page in new],
            lambda numbers: self._verdicts_by(model, [new[number] for number in numbers]),
        )
        self._by_model.update(zip((page.event_id for page in new), verdicts, strict=True))
        return [self._by_model[page.event_id] for page in pages]

    def hint_in(self, page: Page) -> str | None:
        """Return the page's `lone_hint`."""
        return lone_hint(self._evidence[page.event_id][0])

    def everyday_uses(self, hint: str, pages: Sequence[Page]) -> list[bool]:
        """Say which of a cluster's titles with this hint use it in an everyday sense."""
        score = shipped_scores(with_model=self._meaning.is_used).everyday_sense
        if not (score and (model := load_model(self._meaning))):
            return [False] * len(pages)
        texts = [
            masked(self._reader, page, self._evidence[page.event_id][0].gist, hint)
            for page in pages
        ]
        contexts = shipped_probe().odds(model.states(list(map(without_generic_words, texts))))
        scores = [verdict.score for verdict in self.verdicts(pages)]
        return everyday_titles(score, sense_features(scores, contexts))

    def _gathered(self, pages: Sequence[Page]) -> Iterator[list[Evidence]]:
        """Yield the evidence on each whole page, with that on its title if there is any."""
        for page, whole in zip(pages, list_evidence(self._reader.analyser, pages), strict=True):
            title = title_evidence(page, whole)
            yield [whole, title] if title else [whole]

    def _verdict_by_lists(self, id: str) -> PageVerdict:
        key = "by lists", self._keys[id]
        return recent.DAYS.recall([key], lambda _: [self._verdict(self._evidence[id])])[0]

    def _verdicts_by(self, model: Model, pages: Sequence[Page]) -> Iterator[PageVerdict]:
        # The model remembers these gists, most of which also give the clusters their meaning.
        gists = (each.gist for page in pages for each in self._evidence[page.event_id])
        odds = iter(model.subject_odds(gists))
        for page in pages:
            whole, *title = [
                e._replace(gist_odds=next(odds)) for e in self._evidence[page.event_id]
            ]
            yield self._verdict([whole._replace(text_odds=page.subject_odds), *title])

    def _verdict(self, evidence: Sequence[Evidence]) -> PageVerdict:
        scores = shipped_scores(with_model=bool(evidence[0].gist_odds))
        return strictest(judge_page(scores, each, self._own_entries) for each in evidence)


def judge_pages(reader: PageReader, pages: Sequence[Page]) -> list[PageVerdict]:
    """Judge each page as a day of its own. None may be skipped, but their ids may repeat."""
    pages = [page.model_copy(update={"event_id": str(n)}) for n, page in enumerate(pages)]
    return PageJudge(reader, pages).verdicts(pages)


def list_evidence(analyser: Analyser, pages: Sequence[Page]) -> list[Evidence]:
    """Return the evidence on each page, still without the model's reading."""
    if not pages:
        return []
    table = TermTable.of([page.reading for page in pages])
    titles = [title_sentences(page.title) for page in pages]
    writer = GistWriter(table, titles, sensitive_too=True)
    words = table.sum_by_page(table.times * table.is_word).astype(int).tolist()
    headings = heading_mentions(analyser, pages)
    return [
        Evidence(
            mentions=page.reading.mentions,
            headings=headings[number],
            words=words[number],
            is_only_title=page.reading.headline_terms == len(page.reading.traits),
            language=page.language,
            gist=writer.gist(number),
            gist_odds={},
            text_odds={},
        )
        for number, page in enumerate(pages)
    ]


def title_evidence(page: Page, whole: Evidence) -> Evidence | None:
    """Return the evidence on a title that has a listed word, as if it were a page of its own.

    A profile would show the title, so a harmless text below it must not clear it.
    """
    in_page = {mention.entry for mention in whole.mentions if not mention.is_hint}
    if whole.is_only_title or in_page.isdisjoint(mention.entry for mention in whole.headings):
        return None
    terms = page.reading.keys.split(SEPARATOR)[: page.reading.headline_terms]
    return whole._replace(
        mentions=whole.headings,
        words=sum(" " not in term for term in terms),
        is_only_title=True,
        gist=" ".join(title_sentences(page.title).values()),
    )
