"""Judges whether a page, by itself, must not reach ad delivery."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from clustering.meaning.subjects import TRAGEDY
from clustering.privacy.evidence import Evidence, densities, features
from clustering.privacy.scores import Scores
from clustering.text.languages.choice import LANGUAGES
from clustering.text.reading import Mention

Reason = Literal["meaning", "meaning_and_words", "words", "own_word", "site_or_url", "no_list"]


class PageVerdict(NamedTuple):
    """Whether a page is withheld, for which subject, and why."""

    score: float
    """Above 0 if the page is to be withheld by its evidence."""
    subject: str
    """The likeliest subject other than an ordinary one. Empty if nothing points to any."""
    reason: Reason | None
    """Why the page is withheld, or None if it is not."""

    @property
    def is_tragic(self) -> bool:
        return self.reason is not None and self.subject == TRAGEDY

    @property
    def is_sensitive(self) -> bool:
        return self.reason is not None and self.subject != TRAGEDY


def judge_page(scores: Scores, evidence: Evidence, own_entries: Collection[str]) -> PageVerdict:
    """Judge a page. `own_entries` are the operator's sensitive words, which nothing clears."""
    measured = features(evidence)
    score = round(scores.page.log_odds(measured), 3)
    for mention in evidence.listed_mentions():
        if not mention.is_hint and mention.entry in own_entries:
            return PageVerdict(score, mention.subject, "own_word")
    # A word can only be found harmless by the text around it, and these have none.
    if mentions := _only_in_site_or_url(evidence):
        return PageVerdict(score, mentions[0].subject, "site_or_url")
    if not evidence.gist_odds and evidence.language not in LANGUAGES:
        return PageVerdict(score, "", "no_list")  # Nothing could have found a subject in it.
    subject = TRAGEDY if scores.tragic.log_odds(measured) > 0 else _sensitive_subject(evidence)
    return PageVerdict(score, subject, _grounds(evidence) if score > 0 else None)


def strictest(verdicts: Iterable[PageVerdict]) -> PageVerdict:
    """Return the verdict that withholds most: sensitive before tragic, and then by score."""
    return max(verdicts, key=lambda each: (each.is_sensitive, each.is_tragic, each.score))


def _grounds(evidence: Evidence) -> Reason:
    if not evidence.gist_odds:
        return "words"
    return "meaning_and_words" if evidence.listed_mentions() else "meaning"


def _only_in_site_or_url(evidence: Evidence) -> list[Mention]:
    """Return the sensitive words that the page's headings have, and its reading has not."""
    in_page = {mention.entry for mention in evidence.mentions}
    return [each for each in evidence.headings if not each.is_hint and each.entry not in in_page]


def _sensitive_subject(evidence: Evidence) -> str:
    strengths = evidence.odds or densities(evidence.listed_mentions(), evidence.words)
    subjects = (subject for subject in strengths if subject != TRAGEDY)
    return max(subjects, key=strengths.__getitem__, default="")
