"""The evidence by which a page is judged: what the lists found in it, and what the model read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import exp, log, log1p, sqrt
from typing import NamedTuple

from clustering.meaning.listed import listed
from clustering.meaning.subjects import TRAGEDY, SubjectOdds
from clustering.privacy.scores import Features
from clustering.text.languages.choice import LANGUAGES
from clustering.text.reading import Mention

# The model reads no more of a longer page, so its length tells no more about that reading.
LONG_PAGE_WORDS = 100


class Evidence(NamedTuple):
    """What is known of one page. None of it comes from the other pages of its day."""

    mentions: Sequence[Mention]
    """The listed words in its headline and text, once for each use."""
    headings: Sequence[Mention]
    """The listed words in its whole title and its URL."""
    words: int
    is_only_title: bool
    """Whether all its words are in its headline, as those of a search or a question are."""
    language: str
    gist: str
    gist_odds: SubjectOdds
    """Empty if the model is not used."""
    text_odds: SubjectOdds
    """From its running text. Empty unless the page is short, and its gist leaves some doubt."""

    @property
    def odds(self) -> SubjectOdds:
        return self.text_odds or self.gist_odds

    def listed_mentions(self) -> list[Mention]:
        """Return the mentions in the page, and those that only its headings have."""
        entries = {mention.entry for mention in self.mentions}
        return [*self.mentions, *(each for each in self.headings if each.entry not in entries)]


def list_features(evidence: Evidence) -> Features:
    """Return the features that need no model."""
    mentions = evidence.listed_mentions()
    words = [mention for mention in mentions if not mention.is_hint]
    hints = [mention for mention in mentions if mention.is_hint]
    density = max(densities(words, evidence.words).values(), default=0)
    return {
        "density of listed words": sqrt(density),
        "density of hints": sqrt(max(densities(hints, evidence.words).values(), default=0)),
        "words of tragedy": log1p(listed("tragic-words").count_in(evidence.gist)),
        "only a title": evidence.is_only_title,
        "length": _length(evidence),
    }


def model_features(evidence: Evidence) -> Features:
    """Return the features that the model's reading adds."""
    odds, of_gist = _log_total(evidence.odds.values()), _log_total(evidence.gist_odds.values())
    listed_subjects = densities(evidence.listed_mentions(), evidence.words)
    shares = {subject: exp(each - odds) for subject, each in evidence.odds.items()}
    agreement = sum(shares.get(subject, 0) * each for subject, each in listed_subjects.items())
    sensitive = _log_total(each for subject, each in evidence.odds.items() if subject != TRAGEDY)
    return {
        "meaning": odds,
        "meaning of gist": of_gist,
        "meaning times length": odds * _length(evidence),
        "language without lists": evidence.language not in LANGUAGES,
        "lists agree with meaning": sqrt(agreement),
        "share of tragedy in meaning": 1 - exp(sensitive - odds),
    }


def features(evidence: Evidence) -> Features:
    """Return a page's features: those of the lists and, if it was used, those of the model."""
    return list_features(evidence) | (model_features(evidence) if evidence.gist_odds else {})


def densities(mentions: Iterable[Mention], words: int) -> dict[str, float]:
    """Return how thickly each subject's words stand. Repeats count less and less."""
    totals: defaultdict[str, float] = defaultdict(float)
    for (subject, _), times in Counter((each.subject, each.entry) for each in mentions).items():
        totals[subject] += (1 + log(times)) / sqrt(1 + words)
    return totals


def _length(evidence: Evidence) -> float:
    return log1p(min(evidence.words, LONG_PAGE_WORDS))


def _log_total(log_odds: Iterable[float]) -> float:
    """Return the log-odds of any of these subjects."""
    return log(sum(map(exp, log_odds)))
