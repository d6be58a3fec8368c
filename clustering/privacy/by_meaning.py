"""Judges pages by what they mean, with what the lists found in them as further evidence."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from clustering.meaning.gists import Gists
from clustering.meaning.subjects import LOOK_ALIKE, is_sensitive
from clustering.text.memo import Memo
from clustering.text.reading import Mention

# Leads over the ordinary examples. Listed words add to them, up to a level of 1.
_SENSITIVE_LEAD, _ORDINARY_LEAD, _FROM_LISTS = 0.035, -0.08, 0.25
# A look-alike must not trail the ordinary examples by more, and must beat every subject by this.
_LOOK_ALIKE_LEAD, _CLEAR_BY = -0.1, 0.1
# Besides hints, only these listed words have a harmless sense that meaning may vouch for.
_AMBIGUOUS = {"cancer", "depression"}


class MeaningJudge:
    def __init__(
        self,
        gists: Gists,
        levels: Sequence[dict[str, float]],
        clusters: Sequence[Sequence[int]],
        mentions: Sequence[Collection[Mention]],
        own_entries: Collection[str],
    ) -> None:
        """`own_entries` are the operator's sensitive words, which are never taken for harmless."""
        self._gists = gists
        self._leads = Memo[tuple[int, ...], dict[str, float]](
            lambda pages: gists.model.subjects.leads(gists.topic(pages, sensitive_too=True))
        )
        self.levels = list(levels)
        """The pages' levels, less those of a horoscope for Cancer or of a tomato's disease."""
        ambiguous = [
            {each for each in own if LOOK_ALIKE + each in gists.model.subjects.labels}
            - _certain(found, own_entries)
            for own, found in zip(levels, mentions, strict=True)
        ]
        self.prepare(pages for pages in clusters if any(ambiguous[page] for page in pages))
        for pages in clusters:
            for page in pages:
                self.levels[page] = {
                    subject: level
                    for subject, level in levels[page].items()
                    if subject not in ambiguous[page]
                    or not self._is_false_alarm(page, pages, subject)
                }

    def prepare(self, clusters: Iterable[Sequence[int]]) -> None:
        """It is quicker to say beforehand which clusters will be judged."""
        samples = chain.from_iterable(map(self._gists.sample, clusters))
        self._gists.prepare(samples, sensitive_too=True)

    def is_sensitive(self, pages: Sequence[int]) -> bool:
        """Whether these pages, taken together, are on a sensitive subject."""
        return self._lead(self._gists.sample(pages)) >= _SENSITIVE_LEAD

    def is_ordinary(self, page: int) -> bool:
        """Whether it is so far from any that the rest of the day casts no doubt on it."""
        return self._lead((page,)) <= _ORDINARY_LEAD

    def sensitive_pages(self, pages: Sequence[int]) -> list[int]:
        """Those of a cluster's sample that are on such a subject by themselves."""
        return [page for page in self._gists.sample(pages) if self.is_sensitive([page])]

    def _lead(self, sample: tuple[int, ...]) -> float:
        """That of the likeliest sensitive subject."""

        def listed(subject: str) -> float:
            return sum(min(1, self.levels[page].get(subject, 0)) for page in sample) / len(sample)

        leads = self._leads[sample]
        return max(leads[each] + _FROM_LISTS * listed(each) for each in filter(is_sensitive, leads))

    def _is_false_alarm(self, page: int, cluster: Sequence[int], subject: str) -> bool:
        """Both the page and its cluster must be plainly about something harmless."""
        samples = self._gists.sample(cluster), (page,)
        return all(_is_look_alike(self._leads[sample], subject) for sample in samples)


def _certain(mentions: Iterable[Mention], own_entries: Collection[str]) -> set[str]:
    """The subjects of those that have no harmless sense."""
    return {
        each.subject
        for each in mentions
        if each.entry in own_entries or not (each.is_hint or each.entry in _AMBIGUOUS)
    }


def _is_look_alike(leads: dict[str, float], subject: str) -> bool:
    sensitive = max(leads[each] for each in leads if is_sensitive(each))
    return leads[LOOK_ALIKE + subject] >= max(_LOOK_ALIKE_LEAD, sensitive + _CLEAR_BY)
